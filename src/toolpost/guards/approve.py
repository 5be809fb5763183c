"""Lets the author's function decide whether a call may run."""

import inspect
from collections.abc import Callable
from typing import Any

from ..calls.call import Call, Handler
from ..loop.threads import as_async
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
        self._decide = as_async(decide, "approve")

    async def __call__(self, call: Call, next: Handler) -> Result[Any]:
        verdict = await self._decide(call)
        if verdict is not True:
            reason = f": {verdict}" if isinstance(verdict, str) and verdict else "."
            raise CallerError(
                f"{json.brief(call.exchange.name)} did not run, because it was not approved{reason}",
                hint="Tell the user. Do not look for another way to do it.",
                no_effect=True,
            )
        return await next(call)
