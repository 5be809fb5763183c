"""A server with jobs, which note their side effects in the folder OFFICE."""

import asyncio
import contextlib
import os
import time
from pathlib import Path
from typing import Annotated

from toolpost import Ask, Caller, Context, Download, InputRequired, ProtocolError, Server, ToolError
from toolpost.guards import job
from toolpost.jobs import dispatch

job.QUICK_SECONDS = float(os.environ.get("QUICK", job.QUICK_SECONDS))
dispatch.MAX_RUNNING = int(os.environ.get("RUNNING", dispatch.MAX_RUNNING))
server = Server("office")


@server.use
async def name_the_caller(call, next):
    if call.name == "receipt":
        call.caller = Caller(call.exchange.headers.get("x-api-key", "guest"))
    return await next(call)


def note(event):
    with (Path(os.environ["OFFICE"]) / "events").open("a") as file:
        file.write(f"{event}\n")


@server.tool(task=True)
@server.tool(task=True, rerun=True, name="rerunnable")
@server.tool(task="required", name="strict")
@server.tool(task=True, timeout=0.3, name="hasty")
def work(label: str, ctx: Context, seconds: float = 0) -> dict[str, str]:
    note(f"{label} began")
    end = time.monotonic() + seconds
    try:
        while time.monotonic() < end and not (Path(os.environ["OFFICE"]) / "hurry").exists():
            ctx.report_progress(1, 2, "halfway")
            time.sleep(0.02)
    except BaseException:
        note(f"{label} stopped")
        raise
    return {"done": label}


@server.tool(task=True)
async def fail(how: str):
    raise {"tool": ToolError("No paper."), "protocol": ProtocolError(4001, "Jammed."), "crash": KeyError("hunter2")}[
        how
    ]


@server.tool(task=True, rate_limit="1/hour")
async def interview(name: Annotated[str, Ask("Name?")], ctx: Context) -> str:
    if "age" not in ctx.answers or ctx.answers["age"].value < 0:
        raise InputRequired({"age": int, "pet": str})
    return f"{name} {ctx.answers['age'].value} {ctx.answers['pet'].value}"


@server.tool(task=True)
def large() -> str:
    server.resource_updated("notes://large")
    return "x" * 100_000


@server.tool(task=True, idempotency_key="order")
def receipt(order: str, ctx: Context) -> str:
    return f"{order} for {ctx.caller.name}"


@server.tool(task=True, name="headers")
@server.tool(name="whoami")
def describe_request(ctx: Context) -> dict[str, object]:
    return {"scopes": sorted(ctx.caller.scopes), "headers": sorted(ctx.headers)}


@server.tool(task=True)
def export() -> Download:
    return Download(b"id,title", "tickets.csv")


@server.tool(task=True)
async def block(seconds: float) -> str:
    note("blocking")
    time.sleep(seconds)
    return "unblocked"


@server.tool(task=True, timeout=0.3)
async def stubborn() -> None:
    while True:
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(100)


@server.tool(idempotency_key="order")
async def pay(order: str, seconds: float = 0) -> str:
    note(f"paid {order}")
    await asyncio.sleep(seconds)
    return f"paid {order} in {os.getpid()}"


@server.tool
async def nap(label: str, seconds: float, ctx: Context) -> str:
    note(f"{label} began")
    try:
        await ctx.debug("napping")
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        note(f"{label} stopped")
        raise
    return label


@server.tool
async def greet(name: Annotated[str, Ask("Name?")]) -> str:
    return f"Hello, {name}."


@server.tool
def touch(uri: str) -> None:
    server.resource_updated(uri)
