"""Uses a target through the official client, and turns whatever goes wrong into one line."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import toolpost
from toolpost.targets import Target

if TYPE_CHECKING:
    from mcp import Client

T = TypeVar("T")

CONNECT_SECONDS = 20  # the client waits 10 on a server that ignores `server/discover`


def use(target: Target, action: Callable[["Client"], Awaitable[T]], timeout: float | None = None) -> T:
    """Connect, run the action and disconnect. Raises `SetupError`."""
    from toolpost.targets import failures  # imports the client, before the target's folder can hide it

    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it logs tracebacks of what we explain
    server = target.resolve()
    seconds = timeout or CONNECT_SECONDS
    connected = False

    async def run() -> T:
        nonlocal connected
        async with asyncio.timeout(seconds) as deadline, toolpost.connect(server) as client:
            connected = True
            if timeout is None:
                deadline.reschedule(None)
            return await action(client)

    try:
        return asyncio.run(run())
    except Exception as error:
        explain = failures.while_using if connected else failures.while_connecting
        raise toolpost.SetupError(explain(target, failures.root_cause(error), seconds)) from error
