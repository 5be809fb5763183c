"""Limits how many calls of one tool run at once. The rest wait their turn, until their deadline."""

from typing import Any

from ..calls.call import Call, Handler
from ..loop.slots import Slots
from ..protocol.content import Result
from ..protocol.errors import SetupError


class Concurrency:
    def __init__(self, limit: int) -> None:
        if not isinstance(limit, int) or limit < 1:
            raise SetupError("max_concurrency must be a whole number, at least 1.")
        self._slots = Slots(limit)

    async def __call__(self, call: Call, next: Handler) -> Result[Any]:
        if not self._slots.take():
            await self._slots.wait()
        try:
            return await next(call)
        finally:
            self._slots.release()
