"""Stops a call that takes too long, as a client's cancel does, and replies on time."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from types import FrameType
from typing import Any

from msgspec import Struct

from ..calls.call import Call, Handler, Middleware
from ..calls.exchange import Exchange
from ..loop import watchdog
from ..loop.alarms import Alarms, alarms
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

    def middleware(call: Call, next: Handler) -> Awaitable[Result[Any]]:
        reschedule(call.exchange, seconds)
        return next(call)

    return middleware


def reschedule(exchange: Exchange, seconds: float) -> None:
    clock = exchange.clock
    clock.alarms.clear(clock)
    if seconds < math.inf:
        clock.alarms = alarms(exchange.loop, seconds)
        clock.alarms.set(clock)


class Deadline:
    """`on_give_up` is called just before a reply is sent for a call that will not end."""

    def __init__(self, on_give_up: Callable[[Exchange, BaseException], None]) -> None:
        self._on_give_up = on_give_up
        self._alarms: Alarms | None = None

    async def __call__(self, call: Call, next: Handler) -> Result[Any]:
        exchange = call.exchange
        if self._alarms is None or self._alarms.loop is not exchange.loop:
            self._alarms = alarms(exchange.loop, DEFAULT_SECONDS)
            watchdog.watch(exchange.loop, _name_in)
        task = exchange.task
        assert task is not None
        clock = exchange.clock = _Clock(exchange, call.method, self._alarms, self._on_give_up)
        clock.alarms.set(clock)
        try:
            result = await next(call)
        except (Exception, asyncio.CancelledError):
            if clock.error is None or task.cancelling() > 1:  # a client's cancel outranks ours
                raise
        finally:
            clock.alarms.clear(clock)
            exchange.clock = None
            if clock.error is not None:
                task.uncancel()
        if clock.error is not None:
            raise clock.error
        return result


class _Clock(Struct, eq=False):
    """Rung once at the deadline, and again if the call has not then ended."""

    exchange: Exchange
    method: str
    alarms: Alarms
    on_give_up: Callable[[Exchange, BaseException], None]
    error: Overdue | None = None

    def __call__(self) -> None:
        exchange = self.exchange
        if self.error is not None:
            self.on_give_up(exchange, self.error)
            if exchange.client is not None:
                exchange.client.fail(exchange, self.method, exchange.name, self.error)
        elif exchange.task is not None:
            self.error = Overdue(
                f"{json.brief(exchange.name)} timed out: it passed its deadline of {self.alarms.seconds:g} s "
                "and was cancelled. The work may still take effect.",
                hint="Check whether it did before you repeat it, or ask for less at a time.",
                data={"timeout": self.alarms.seconds},
            )
            exchange.timed_out = True
            exchange.task.cancel()
            self.alarms = alarms(exchange.loop, CLEAN_UP_SECONDS)
            self.alarms.set(self)


def _name_in(frame: FrameType) -> str | None:
    return json.brief(frame.f_locals["exchange"].name) if frame.f_code is Deadline.__call__.__code__ else None
