"""Tools that return their text, each by another road."""

import asyncio
import time

from toolpost import Context, Server

server = Server("echo")
running = set()


@server.use
async def track(call, next):
    running.add(id(call))
    try:
        return await next(call)
    finally:
        running.discard(id(call))


@server.tool
async def until_idle() -> str:
    """Wait for every other call to end, a cancelled one too."""
    async with asyncio.timeout(5):
        while len(running) > 1:
            await asyncio.sleep(0.001)
    return "Idle."


@server.tool
async def at_once(text: str) -> str:
    return text


@server.tool
async def after_a_turn(text: str) -> str:
    await asyncio.sleep(0)
    return text


@server.tool
async def after_a_sleep(text: str) -> str:
    await asyncio.sleep(0.002)
    return text


@server.tool
def in_a_thread(text: str) -> str:
    time.sleep(0.001)
    return text


@server.tool
def with_progress(text: str, ctx: Context) -> str:
    for step in range(30):
        ctx.report_progress(step)
    return text


@server.tool
async def in_pieces(text: str):
    for character in text:
        yield character
        await asyncio.sleep(0)


@server.tool
async def endless(text: str):
    await asyncio.Event().wait()


@server.tool
async def failing():
    raise KeyError
