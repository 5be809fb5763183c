"""Keys and values in one server's namespace."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..loop.alarms import alarms
from ..loop.threads import ThreadPool
from ..protocol.errors import DependencyError

if TYPE_CHECKING:
    from .database import Table

T = TypeVar("T")

log = logging.getLogger("toolpost")


class StoreError(DependencyError):
    """The store cannot be used. The log says why."""


class Rate(NamedTuple):
    times: int
    seconds: float


class Store:
    """Opened on first use. Writers wait for each other, so all work is done on a thread, in order.

    Every write survives kill -9; a `durable` one also survives a loss of power.
    """

    def __init__(self, server: str, location: str | os.PathLike[str] | None) -> None:
        location = location or os.environ.get("TOOLPOST_STORE")
        self._server = server
        self._path = Path(location).expanduser().absolute() if location else None
        self._table: Table | None = None
        self._thread = ThreadPool("store", size=1)
        self._last_failure = ""

    async def get(self, key: str) -> bytes | None:
        return await self._run(lambda table: table.get(key))

    async def put(
        self, key: str, value: bytes, seconds: float | None, *, durable: bool = False, spare: bool = False
    ) -> None:
        """Set a key for some time, or for good. A `spare` one is dropped sooner if the store is full."""
        await self._write(lambda table: table.put(key, value, seconds, spare=spare), durable)

    async def add(self, key: str, value: bytes, seconds: float | None = None, *, durable: bool = False) -> bytes | None:
        """Set a key unless it is set. Returns the value that was there, if any."""

        def add(table: "Table") -> bytes | None:
            if (found := table.get(key)) is None:
                table.put(key, value, seconds)
            return found

        return await self._write(add, durable)

    async def take(self, key: str) -> bytes | None:
        """Delete a key. Of those who race, one gets its value."""
        return await self._write(lambda table: table.delete(key))

    async def renew(self, keys: Iterable[str], seconds: float) -> bool:
        """Keep these for so many seconds from now. False if any has gone."""
        return await self._write(lambda table: table.renew(keys, seconds))

    async def spend(self, key: str, rates: Sequence[Rate]) -> tuple[Rate, float] | None:
        """Count one use if every rate allows it. Otherwise returns the rate with the longest wait, and that.

        Each rate is a ring of slots that expire in turn, so no period of its length ever holds too many uses.
        """

        def spend(table: "Table") -> tuple[Rate, float] | None:
            rings = {rate: f"{key}:{rate.times}/{rate.seconds:g}" for rate in rates}
            turns = {rate: int(table.get(ring) or 0) for rate, ring in rings.items()}
            waits = {rate: (table.expiry(f"{rings[rate]}:{turns[rate]}") or 0) - time.time() for rate in rates}
            if waits[longest := max(waits, key=waits.__getitem__)] > 0:
                return longest, waits[longest]
            for rate, ring in rings.items():
                table.put(f"{ring}:{turns[rate]}", b"", rate.seconds)
                table.put(ring, b"%d" % ((turns[rate] + 1) % rate.times), rate.seconds)
            return None

        return await self._write(spend)

    def sweep_after(self, seconds: float) -> None:
        """See that what expires in so many seconds is deleted, even if nothing more is written by then."""
        loop = asyncio.get_running_loop()
        alarms(loop, seconds + 1).set(lambda: setattr(self, "_sweeper", loop.create_task(self._sweep())))

    async def _sweep(self) -> None:
        with contextlib.suppress(StoreError):
            while await self._write(lambda table: table.sweep()):
                pass

    async def _write(self, work: Callable[["Table"], T], durable: bool = False) -> T:
        def write(table: "Table") -> T:
            with table.transaction(durable):
                return work(table)

        return await self._run(write)

    async def _run(self, work: Callable[["Table"], T]) -> T:
        result: T = await self._thread.run(asyncio.get_running_loop(), lambda: self._do(work))
        return result

    def _do(self, work: Callable[["Table"], T]) -> T:
        from . import database

        self._path = self._path or database.default_path()
        try:
            self._table = self._table or database.Table(self._path, self._server)
            result = work(self._table)
        except database.FAILURES as error:
            if str(error) != self._last_failure:
                log.error("Cannot use the store %s: %s. Fix that, or set TOOLPOST_STORE.", self._path, error)
            self._last_failure = str(error)
            raise StoreError(
                "The call did not run, because the server cannot use its store.",
                hint="Tell the user: the server's log says why.",
                retry_after=30,
                no_effect=True,
            ) from error
        self._last_failure = ""
        return result
