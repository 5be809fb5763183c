"""Keys and values in one server's namespace."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..loop.threads import ThreadPool
from ..protocol.errors import DependencyError

if TYPE_CHECKING:
    from sqlite3 import Connection

T = TypeVar("T")

log = logging.getLogger("toolpost")


class StoreError(DependencyError):
    """The store cannot be used. The log says why."""


class Store:
    """Opened on first use. Writers wait for each other, so all work is done on a thread."""

    def __init__(self, server: str, location: str | os.PathLike[str] | None) -> None:
        location = location or os.environ.get("TOOLPOST_STORE")
        self._server = server
        self._path = Path(location).expanduser().absolute() if location else None
        self._connection: Connection | None = None
        self._thread = ThreadPool("store", size=1)
        self._last_failure = ""

    async def add(self, key: str, value: bytes, seconds: float | None = None) -> bytes | None:
        """Set a key unless it is set. Returns the value that was there, if any."""

        def add(connection: "Connection") -> bytes | None:
            now = time.time()
            connection.execute("DELETE FROM entries WHERE expires <= ?", (now,))
            row = (self._server, key, value, seconds and now + seconds)
            if connection.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", row).rowcount:
                return None
            found = connection.execute("SELECT value FROM entries WHERE server = ? AND key = ?", row[:2])
            return bytes(found.fetchone()[0])

        return await self._transact(add)

    async def _transact(self, work: Callable[["Connection"], T]) -> T:
        result: T = await self._thread.run(asyncio.get_running_loop(), lambda: self._do(work))
        return result

    def _do(self, work: Callable[["Connection"], T]) -> T:
        import sqlite3

        from . import database

        self._path = self._path or database.default_path()
        try:
            self._connection = self._connection or database.connect(self._path)
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                result = work(self._connection)
        except (OSError, sqlite3.Error) as error:
            if str(error) != self._last_failure:
                log.error("Cannot use the store %s: %s. Fix that, or set TOOLPOST_STORE.", self._path, error)
            self._last_failure = str(error)
            raise StoreError(
                "The server cannot use its store.", hint="Tell the user: the server's log says why."
            ) from error
        self._last_failure = ""
        return result
