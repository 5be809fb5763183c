"""The SQLite file: private to the user, safe with several processes, capped in size, and of a known format."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .backend import EVENT_SECONDS, FORMAT_VERSION, Rate, max_bytes

BUSY_SECONDS = 10
POLL_SECONDS = 0.05

_SWEPT_AT_ONCE = 64

_APPLICATION_ID = int.from_bytes(b"TPST")
_SCHEMA = (
    """CREATE TABLE entries (
        server TEXT NOT NULL, key TEXT NOT NULL, expires REAL, spare INTEGER NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (server, key)
    )""",
    "CREATE INDEX entries_by_expiry ON entries (expires) WHERE expires IS NOT NULL",
    "CREATE INDEX spare_entries ON entries (spare) WHERE spare",
    "CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, server TEXT, expires REAL, data BLOB)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_state_path("toolpost", appauthor=False) / "store.sqlite3"


class SqliteBackend:
    """What has expired is absent, whether or not it has been deleted yet."""

    failures: tuple[type[Exception], ...] = (OSError, ValueError, sqlite3.Error)

    def __init__(self, path: str, server: str) -> None:
        self._max_bytes = max_bytes()
        self._connection = _connect(Path(path))
        self._execute = self._connection.execute
        self._server = server
        self._is_durable: bool | None = None
        self._next_sweep = 0.0

    def get(self, key: str) -> bytes | None:
        rows = self._select("value", "key = ?", key)
        return bytes(rows[0][0]) if rows else None

    def scan(self, prefix: str) -> dict[str, bytes]:
        return dict(self._select("key, value", "key >= ? AND key < ?", prefix, f"{prefix}\U0010ffff"))

    def put(self, key: str, value: bytes, seconds: float | None, durable: bool, spare: bool) -> None:
        with self._transaction(durable):
            if spare:
                self._make_room(len(value))
            self._set(key, value, seconds, spare)

    def swap(self, key: str, old: bytes | None, new: bytes, seconds: float | None, durable: bool) -> bytes | None:
        with self._transaction(durable):
            if (found := self.get(key)) == old:
                self._set(key, new, seconds)
            return found

    def take(self, key: str) -> bytes | None:
        with self._transaction():
            value = self.get(key)
            self._execute("DELETE FROM entries WHERE server = ? AND key = ?", (self._server, key))
            return value

    def renew(self, keys: Sequence[str], seconds: float) -> bool:
        rows = [(time.time() + seconds, self._server, key) for key in keys]
        with self._transaction():
            statement = "UPDATE entries SET expires = ? WHERE server = ? AND key = ?"
            return self._connection.executemany(statement, rows).rowcount == len(rows)

    def spend(self, key: str, rates: Sequence[Rate]) -> list[float]:
        """Each rate is a ring of slots that expire in turn."""
        rings = [f"{key}:{rate.times}/{rate.seconds:g}" for rate in rates]
        with self._transaction():
            turns = [int(self.get(ring) or 0) for ring in rings]
            slots = [f"{ring}:{turn}" for ring, turn in zip(rings, turns, strict=True)]
            waits = [
                rows[0][0] - time.time() if (rows := self._select("expires", "key = ?", slot)) else 0 for slot in slots
            ]
            for rate, ring, turn, slot in zip(rates, rings, turns, slots, strict=True) if max(waits) <= 0 else ():
                self._set(slot, b"", rate.seconds)
                self._set(ring, b"%d" % ((turn + 1) % rate.times), rate.seconds)
            return waits

    def sweep(self) -> bool:
        with self._transaction():
            return self._sweep()

    def publish(self, event: bytes) -> None:
        with self._transaction():
            row = (self._server, time.time() + EVENT_SECONDS, event)
            self._execute("INSERT INTO events (server, expires, data) VALUES (?, ?, ?)", row)

    def events(self, after: str | None) -> tuple[str, list[bytes]]:
        if after is None:
            return str(self._execute("SELECT coalesce(max(id), 0) FROM events").fetchall()[0][0]), []
        for _ in range(20):
            query = "SELECT id, data FROM events WHERE id > ? AND server = ? ORDER BY id"
            if rows := self._execute(query, (int(after), self._server)).fetchall():
                return str(rows[-1][0]), [data for _, data in rows]
            time.sleep(POLL_SECONDS)
        return after, []

    @contextmanager
    def _transaction(self, durable: bool = False) -> Iterator[None]:
        if durable != self._is_durable:
            self._execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._is_durable = durable
        with self._connection:
            self._execute("BEGIN IMMEDIATE")
            if time.monotonic() >= self._next_sweep and not self._sweep():
                self._next_sweep = time.monotonic() + 1
            yield

    def _select(self, columns: str, condition: str, *values: str) -> list[Any]:
        query = f"SELECT {columns} FROM entries WHERE server = ? AND {condition} AND (expires IS NULL OR expires > ?)"
        return self._execute(query, (self._server, *values, time.time())).fetchall()

    def _set(self, key: str, value: bytes, seconds: float | None, spare: bool = False) -> None:
        row = (self._server, key, None if seconds is None else time.time() + seconds, spare, value)
        self._execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", row)

    def _sweep(self) -> bool:
        """Of every server. The file shrinks."""
        self._execute("DELETE FROM events WHERE expires <= ?", (time.time(),))
        deleted = self._delete(f"expires <= ? LIMIT {_SWEPT_AT_ONCE}", time.time())
        for _ in range(self._execute("PRAGMA freelist_count").fetchone()[0] if deleted else 0):
            self._execute("PRAGMA incremental_vacuum(1)").fetchall()
        return deleted == _SWEPT_AT_ONCE

    def _make_room(self, size: int) -> None:
        used = "SELECT (page_count - freelist_count) * page_size"
        used += " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        while self._execute(used).fetchone()[0] + size > self._max_bytes:
            if not self._delete("spare AND spare = 1 ORDER BY rowid LIMIT 1"):
                raise sqlite3.OperationalError("it has reached TOOLPOST_STORE_MAX_MB")

    def _delete(self, choice: str, *values: float) -> int:
        statement = f"DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries WHERE {choice})"
        return self._execute(statement, values).rowcount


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
