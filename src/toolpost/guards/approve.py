"""Lets the author's function decide whether a call may run."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ..calls.call import Call, Handler
from ..loop.threads import ThreadPool
from ..protocol import json
from ..protocol.content import Result
from ..protocol.errors import CallerError, SetupError


class Approve:
    """`decide(call)` allows by returning True. Anything else refuses, and a string is the reason."""

    def __init__(self, decide: Callable[[Call], Any]) -> None:
        try:
            inspect.signature(decide).bind(None)
        except TypeError:
            raise SetupError("approve must be a function that takes one argument, the Call.") from None
        self._decide = decide
        self._threads = None if inspect.iscoroutinefunction(decide) else ThreadPool("approve")

    async def __call__(self, call: Call, next: Handler) -> Result[Any]:
        decide = functools.partial(self._decide, call)
        verdict = await self._threads.run(call.exchange.loop, decide) if self._threads else decide()
        if inspect.isawaitable(verdict):
            verdict = await verdict
        if verdict is not True:
            reason = f": {verdict}" if isinstance(verdict, str) and verdict else "."
            raise CallerError(
                f"{json.brief(call.exchange.name)} did not run, because it was not approved{reason}",
                hint="Tell the user. Do not look for another way to do it.",
                no_effect=True,
            )
        return await next(call)
