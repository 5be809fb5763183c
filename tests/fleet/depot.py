"""A server whose tools note their side effects in the file EVENTS."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from toolpost import Ask, Context, Download, Server
from toolpost.transports.http import events, reply

reply.KEEP_ALIVE_SECONDS = events.KEEP_ALIVE_SECONDS = float(os.environ.get("KEEP_ALIVE", events.KEEP_ALIVE_SECONDS))
server = Server("depot")
EVENTS = Path(os.environ["EVENTS"])


def note(event):
    with EVENTS.open("a") as file:
        file.write(f"{event} {os.getpid()}\n")


@server.tool(name="plain")
@server.tool(name="once", idempotency_key="label")
@server.tool(name="job", task=True)
async def work(label: str, seconds: float = 0) -> str:
    note(f"began {label}")
    try:
        await asyncio.sleep(seconds)
        while EVENTS.with_name("hold").exists():
            note(f"held {label}")
            await asyncio.sleep(0.1)
    except asyncio.CancelledError:
        note(f"stopped {label}")
        raise
    note(f"ended {label}")
    return label


@server.tool
async def greet(name: Annotated[str, Ask("Name?")]) -> str:
    return f"{name} {os.getpid()}"


@server.tool
async def pid() -> int:
    return os.getpid()


@server.tool(task=True, scopes=["export"])
def export(ctx: Context) -> Download:
    return Download(ctx.caller.id.encode() * 100_000, "export.txt")
