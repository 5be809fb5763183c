"""Stops a call that takes too long, as a client's cancel does, and replies on time."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Any

from ..calls.call import Call, Handler, Middleware
from ..calls.exchange import Exchange
from ..loop import watchdog
from ..loop.alarms import alarms
from ..protocol import json
from ..protocol.content import Result
from ..protocol.errors import ServerError, SetupError

DEFAULT_SECONDS = 55.0  # hosts give up near 60
CLEAN_UP_SECONDS = 0.25  # the reply waits this long for a cancelled `async def` to end


class Overdue(ServerError):
    """The deadline has passed."""


def timeout(seconds: float) -> Middleware:
    """Gives the calls that pass through it another deadline, from now. The innermost wins."""
    if not seconds > 0:
        raise SetupError("timeout must be above 0 seconds. For none, pass math.inf.")

    def reschedule(call: Call, next: Handler) -> Awaitable[Result[Any]]:
        call.exchange.reschedule(seconds)
        return next(call)

    return reschedule


class Deadline:
    """`on_give_up` is called just before a reply is sent for a call that will not end."""

    def __init__(self, on_give_up: Callable[[Exchange, BaseException], None]) -> None:
        self._on_give_up = on_give_up

    async def __call__(self, call: Call, next: Handler) -> Result[Any]:
        exchange = call.exchange
        task = asyncio.current_task(exchange.loop)
        assert task is not None
        clock = _Clock(call, task, self._on_give_up)
        exchange.reschedule = clock.start
        clock.start(DEFAULT_SECONDS)
        watchdog.start()
        watchdog.running[task] = watchdog.Watched(call.name, exchange.thread)
        try:
            result = await next(call)
        except (Exception, asyncio.CancelledError):
            if clock.error is None or task.cancelling() > 1:  # a client's cancel outranks ours
                raise
        finally:
            clock.stop()
            del exchange.reschedule
            watchdog.running.pop(task, None)
            if clock.error is not None:
                task.uncancel()
        if clock.error is not None:
            raise clock.error
        return result


class _Clock:
    __slots__ = ("_alarms", "_call", "_name", "_on_give_up", "_seconds", "_task", "error")

    def __init__(
        self, call: Call, task: "asyncio.Task[Any]", on_give_up: Callable[[Exchange, BaseException], None]
    ) -> None:
        self.error: Overdue | None = None
        self._call, self._name, self._task, self._on_give_up = call, call.name, task, on_give_up
        self._alarms: Any = None

    def start(self, seconds: float) -> None:
        if self._alarms is not None:
            self._alarms.clear(self)
        self._seconds = seconds
        if seconds < math.inf:
            self._alarms = alarms(self._call.exchange.loop, seconds)
            self._alarms.set(self)

    def stop(self) -> None:
        self._alarms.clear(self)

    def __call__(self) -> None:
        exchange = self._call.exchange
        if self.error is not None:
            self._on_give_up(exchange, self.error)
            exchange.give_up(self._call.method, self._name, self.error)
            return
        self.error = Overdue(
            f"{json.brief(self._name)} timed out: it passed its deadline of {self._seconds:g} s and was cancelled. "
            "The work may still take effect.",
            hint="Check whether it did before you repeat it, or ask for less at a time.",
            data={"timeout": self._seconds},
        )
        self._task.cancel()
        self.start(CLEAN_UP_SECONDS)
