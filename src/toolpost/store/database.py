"""Opens the SQLite file: private to the user, safe with several processes, and of a known format."""

import os
import sqlite3
import time
from pathlib import Path

FORMAT_VERSION = 1
BUSY_SECONDS = 10

_APPLICATION_ID = int.from_bytes(b"TPST")
_SCHEMA = (
    """CREATE TABLE entries (
        server TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, expires REAL, PRIMARY KEY (server, key)
    )""",
    "CREATE INDEX entries_by_expiry ON entries (expires) WHERE expires IS NOT NULL",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_state_path("toolpost", appauthor=False) / "store.sqlite3"


def connect(path: Path) -> sqlite3.Connection:
    """Raises OSError or sqlite3.Error."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():  # closing a descriptor of a file in use would drop this process's locks on it
        os.close(os.open(path, os.O_CREAT, 0o600))  # SQLite gives its side files the same mode
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if _is_new(connection):
            _create(connection)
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
