"""Lets what is opened on first use be closed when the last server on its event loop stops."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

_servers: Counter[asyncio.AbstractEventLoop] = Counter()
_stacks: dict[asyncio.AbstractEventLoop, AsyncExitStack] = {}


def on_close(close: Callable[[], Awaitable[object]]) -> bool:
    """Have `close` awaited then. False if no server runs on this loop, so that nothing will."""
    stack = _stacks.get(asyncio.get_running_loop())
    if stack is not None:
        stack.push_async_callback(close)
    return stack is not None


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    loop = asyncio.get_running_loop()
    _servers[loop] += 1
    _stacks.setdefault(loop, AsyncExitStack())
    try:
        yield
    finally:
        _servers[loop] -= 1
        if not _servers[loop]:
            del _servers[loop]
            await _stacks.pop(loop).aclose()
