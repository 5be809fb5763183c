"""A server that reports, asks and changes. With the argument `http` it serves that."""

import asyncio
import sys
from typing import Annotated, Literal

from toolpost import Ask, Context, Header, InputRequired, Sample, Server

server = Server("desk")
deleted = []


@server.tool
async def delete(path: str, sure: Annotated[bool, Ask("Delete {path}?")]) -> list[str]:
    deleted.extend([path] * sure)
    return deleted


@server.tool
def tags(chosen: Annotated[list[Literal["a", "b"]], Ask("Which?")]) -> list[str]:
    return chosen


@server.tool
def count(n: Annotated[int, Ask("How many?")] = 3) -> int:
    return n


@server.tool
def sign_in(done: Annotated[bool, Ask("Sign in.", url="https://example.test/login")]) -> bool:
    return done


@server.tool
def muse(ctx: Context) -> str:
    if "idea" not in ctx.answers:
        raise InputRequired({"idea": Sample("Think.")})
    return ctx.answers["idea"].value["content"]["text"]


@server.tool
async def slow(ctx: Context, steps: int = 3) -> str:
    for step in range(steps):
        await ctx.report_progress(step, steps, "working")
        ctx.debug("detail")
        ctx.warning({"step": step})
        await asyncio.sleep(0.15)
    return "done"


@server.tool
def change(uri: str) -> None:
    for n in range(50):
        server.resource_updated(f"notes://other/{n}")
    server.resource_updated(uri)
    server.add_prompt(lambda: "", name="new")
    server.remove_prompt("new")


@server.tool
def route(
    region: Annotated[str | None, Header("Region")] = None,
    shard: Annotated[int, Header("Shard")] = 0,
    dry: Annotated[bool, Header("Dry")] = False,
) -> str:
    return "routed"


if __name__ == "__main__":
    server.run("http" if "http" in sys.argv else "stdio", port=0)
