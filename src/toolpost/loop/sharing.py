"""Lets calls that race for the same thing share one run."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Sharing(Generic[T]):
    """A run's value or exception goes to all. If it is cancelled or raises a `private` one, the next runs."""

    def __init__(self, private: type[Exception]) -> None:
        self._private = private
        self._runs: dict[Hashable, asyncio.Future[T | Exception | None]] = {}

    async def run(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        while key in self._runs:
            outcome = await asyncio.shield(self._runs[key])
            if isinstance(outcome, Exception):
                raise outcome
            if outcome is not None:
                return outcome
        self._runs[key] = asyncio.get_running_loop().create_future()
        outcome = None
        try:
            outcome = await work()
            return outcome
        except Exception as error:
            outcome = None if isinstance(error, self._private) else error
            raise
        finally:
            self._runs.pop(key).set_result(outcome)
