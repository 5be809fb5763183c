"""Everything that a transport serves: the registries, and the chain that leads to them."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from ..calls.call import Call, Handler, Middleware, compose
from ..calls.failures import explain, package_of
from ..protocol.content import Result
from ..protocol.json import Object
from .lifespan import Lifespan
from .registry import Registry, ResourceRegistry


class Service:
    def __init__(self, info: Object, instructions: str | None, lifespan: Lifespan) -> None:
        self.info = info
        self.instructions = instructions
        self.lifespan = lifespan
        self.tools = Registry("tool")
        self.prompts = Registry("prompt")
        self.resources = ResourceRegistry("resource")
        self.registries = {
            "tools/call": self.tools,
            "prompts/get": self.prompts,
            "resources/read": self.resources,
        }
        self._middleware: list[Middleware] = []
        self._chain: Handler = self._route

    def use(self, middleware: Middleware) -> None:
        self._middleware.append(middleware)
        self._chain = compose(self._middleware, self._route)

    async def handle(self, call: Call) -> Result[Any]:
        """Raises nothing but a ToolError or ProtocolError that is fit to send, unless it is cancelled."""
        call.state = self.lifespan.state
        try:
            result = await self._chain(call)
            if not isinstance(result, Result):
                raise TypeError(
                    f"Middleware must return a Result, as `next` does, not {type(result).__name__}."
                )
            return result
        except BaseException as error:
            if _is_from_outside(error):
                raise
            explained = explain(
                error, call.name, [package_of(layer.__module__) for layer in self._middleware]
            )
            if explained is error:
                raise
            raise explained from error

    def _route(self, call: Call) -> Awaitable[Result[Any]]:
        entry, call.arguments = self.registries[call.method].find(call.name, call.arguments)
        return entry.handler(call)


def _is_from_outside(error: BaseException) -> bool:
    """Whether the call is being stopped, as against having raised `SystemExit` or the like itself."""
    if isinstance(error, asyncio.CancelledError):
        task = asyncio.current_task()
        return task is not None and task.cancelling() > 0
    return isinstance(error, GeneratorExit)
