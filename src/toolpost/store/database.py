"""The SQLite file: private to the user, safe with several processes, capped in size, and of a known format."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT_VERSION = 1
BUSY_SECONDS = 10
FAILURES = (OSError, ValueError, sqlite3.Error)

_SWEPT_AT_ONCE = 64

_APPLICATION_ID = int.from_bytes(b"TPST")
_SCHEMA = (
    """CREATE TABLE entries (
        server TEXT NOT NULL, key TEXT NOT NULL, expires REAL, spare INTEGER NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (server, key)
    )""",
    "CREATE INDEX entries_by_expiry ON entries (expires) WHERE expires IS NOT NULL",
    "CREATE INDEX spare_entries ON entries (expires) WHERE spare",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_state_path("toolpost", appauthor=False) / "store.sqlite3"


class Table:
    """One server's entries. What has expired is absent. Raises FAILURES."""

    def __init__(self, path: Path, server: str) -> None:
        self._max_bytes = float(os.environ.get("TOOLPOST_STORE_MAX_MB") or 2048) * 2**20
        self._connection = _connect(path)
        self._execute = self._connection.execute
        self._server = server
        self._is_durable: bool | None = None
        self._next_sweep = 0.0

    @contextmanager
    def transaction(self, durable: bool) -> Iterator[None]:
        if durable != self._is_durable:
            self._execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._is_durable = durable
        with self._connection:
            self._execute("BEGIN IMMEDIATE")
            if time.monotonic() >= self._next_sweep and not self.sweep():
                self._next_sweep = time.monotonic() + 1
            yield

    def get(self, key: str) -> bytes | None:
        query = "SELECT value FROM entries WHERE server = ? AND key = ? AND (expires IS NULL OR expires > ?)"
        rows = self._execute(query, (self._server, key, time.time())).fetchall()
        return bytes(rows[0][0]) if rows else None

    def expiry(self, key: str) -> float | None:
        rows = self._execute("SELECT expires FROM entries WHERE server = ? AND key = ?", (self._server, key)).fetchall()
        return rows[0][0] if rows else None

    def put(self, key: str, value: bytes, seconds: float | None, *, spare: bool = False) -> None:
        if spare:
            self._make_room(len(value))
        expires = None if seconds is None else time.time() + seconds
        self._execute(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", (self._server, key, expires, spare, value)
        )

    def delete(self, key: str) -> bytes | None:
        value = self.get(key)
        self._execute("DELETE FROM entries WHERE server = ? AND key = ?", (self._server, key))
        return value

    def renew(self, keys: Iterable[str], seconds: float) -> bool:
        """False if any has gone."""
        rows = [(time.time() + seconds, self._server, key) for key in keys]
        statement = "UPDATE entries SET expires = ? WHERE server = ? AND key = ?"
        return self._connection.executemany(statement, rows).rowcount == len(rows)

    def sweep(self) -> bool:
        """Delete some of what has expired, of any server, and shrink the file. True if there may be more."""
        deleted = self._delete_oldest("expires <= ?", time.time(), _SWEPT_AT_ONCE)
        for _ in range(self._execute("PRAGMA freelist_count").fetchone()[0] if deleted else 0):
            self._execute("PRAGMA incremental_vacuum(1)").fetchall()
        return deleted == _SWEPT_AT_ONCE

    def _make_room(self, size: int) -> None:
        used = "SELECT (page_count - freelist_count) * page_size"
        used += " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        while self._execute(used).fetchone()[0] + size > self._max_bytes:
            if not self._delete_oldest("spare AND expires > ?", 0, 1):
                raise sqlite3.OperationalError("it has reached TOOLPOST_STORE_MAX_MB")

    def _delete_oldest(self, condition: str, value: float, count: int) -> int:
        oldest = f"SELECT rowid FROM entries WHERE {condition} ORDER BY expires LIMIT {count}"
        return self._execute(f"DELETE FROM entries WHERE rowid IN ({oldest})", (value,)).rowcount


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():  # closing a descriptor of a file in use would drop this process's locks on it
        os.close(os.open(path, os.O_CREAT, 0o600))  # SQLite gives its side files the same mode
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if _is_new(connection):
            _create(connection)
        connection.execute("PRAGMA journal_size_limit = 8388608")
    except BaseException:
        connection.close()
        raise
    return connection


def _is_new(connection: sqlite3.Connection) -> bool:
    owner, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and owner != _APPLICATION_ID:
        raise sqlite3.DatabaseError("it is some other program's database")
    if version > FORMAT_VERSION:
        raise sqlite3.DatabaseError(f"a newer Toolpost wrote it, in format {version}")
    return not tables


def _create(connection: sqlite3.Connection) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # the busy time-out does not cover this switch
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if _is_new(connection):
            for statement in _SCHEMA:
                connection.execute(statement)
