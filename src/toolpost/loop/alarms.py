"""Many time-outs of one length, on one timer. They fall due in the order in which they were set."""

import asyncio
import functools
from collections import OrderedDict
from collections.abc import Callable
from time import monotonic


class Alarms:
    def __init__(self, loop: asyncio.AbstractEventLoop, seconds: float) -> None:
        self.loop = loop
        self.seconds = seconds
        self._due: OrderedDict[Callable[[], object], float] = OrderedDict()
        self._is_ticking = False

    def set(self, callback: Callable[[], object]) -> None:
        self._due[callback] = monotonic() + self.seconds
        if not self._is_ticking:
            self._is_ticking = True
            self.loop.call_later(self.seconds, self._ring)

    def clear(self, callback: Callable[[], object]) -> None:
        self._due.pop(callback, None)

    def _ring(self) -> None:
        while self._due:
            callback, due = next(iter(self._due.items()))
            if (wait := due - monotonic()) > 0:
                self.loop.call_later(max(wait, 0.001), self._ring)
                return
            del self._due[callback]
            callback()
        self._is_ticking = False


alarms = functools.lru_cache(maxsize=128)(Alarms)
"""The shared Alarms for a loop and a length of time."""
