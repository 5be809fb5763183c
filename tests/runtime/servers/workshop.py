"""A server whose tools misbehave in every way. Arguments: none, `threads` (as on Windows) or `http`."""

import asyncio
import logging
import multiprocessing
import os
import subprocess
import sys
import time
from dataclasses import dataclass

from toolpost import Audio, Context, ResourceLink, Server

if "threads" in sys.argv:
    sys.modules["uvloop"] = None

logging.basicConfig(level=logging.INFO)
events = []
print("printed at import")


def lifespan():
    events.append("started")
    yield
    print("lifespan ended", file=sys.stderr)


server = Server("workshop", version="1.2", instructions="Handle with care.", lifespan=lifespan)


@dataclass
class Point:
    x: int
    y: int


@server.tool(title="Echo", read_only=True)
async def echo(text: str) -> str:
    return text


@server.tool
def point(x: int) -> Point:
    return Point(x, 2 * x)


@server.tool
def size(value) -> int:
    return len(value)


@server.tool
def media():
    return [Audio(b"sound"), ResourceLink("notes://today", "Today")]


@server.tool
def noise() -> str:
    print("from print é中")
    os.write(1, b"from os.write\n")
    child = "import sys; print('from a child', repr(sys.stdin.read()))"
    subprocess.run([sys.executable, "-c", child], check=True)
    return f"stdin held {sys.stdin.read()!r}"


@server.tool
async def flood() -> str:
    for _ in range(2000):
        print("x" * 1000)
        logging.info("y" * 1000)
    return "flooded"


@server.tool
async def nap(seconds: float, label: str = "nap") -> str:
    events.append(f"{label} began")
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        events.append(f"{label} cancelled")
        raise
    events.append(f"{label} ended")
    return "rested"


@server.tool
def spin(ctx: Context) -> str:
    events.append("spin began")
    while not ctx.cancelled:
        time.sleep(0.005)
    events.append("spin cancelled")
    return "too late"


@server.tool
def stuck() -> str:
    time.sleep(600)


@server.tool
async def stuck_in_executor() -> str:
    await asyncio.to_thread(time.sleep, 600)


@server.tool
def spawn() -> int:
    return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid


@server.tool
def terminate_worker() -> int:
    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=(10,))
    worker.start()
    time.sleep(0.3)
    worker.terminate()
    worker.join()
    return worker.exitcode


@server.tool
async def quit_in_task() -> str:
    async def leave():
        sys.exit(3)

    await asyncio.create_task(leave())


@server.tool
def crash() -> str:
    raise RuntimeError("the password is hunter2")


@server.tool
async def history() -> list[str]:
    return events


@server.tool
async def header(name: str, ctx: Context) -> str:
    await ctx.info("looking")
    return ctx.headers.get(name, "absent")


@server.resource("notes://today")
def today() -> str:
    return "Buy milk."


@server.resource("notes://day/{number}")
def day(number: int) -> Point:
    return Point(number, 0)


@server.prompt
def greet(name: str) -> str:
    return f"Greet {name}."


if __name__ == "__main__":
    server.run("http" if "http" in sys.argv else "stdio", port=0)
