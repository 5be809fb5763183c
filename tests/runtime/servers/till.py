"""A server with side effects, in the folder TILL. With the argument `http` it serves that."""

import asyncio
import logging
import os
import sys
import time
from pathlib import Path

from toolpost import Context, Secret, Server, log_as_json

FOLDER = Path(os.environ["TILL"])
KEY = Secret("sk-live-12345")
if "json" in sys.argv:
    log_as_json()

server = Server("till", store=FOLDER / "store")
gate = asyncio.Event()


@server.tool(idempotency_key="order")
def pay(order: str, seconds: float = 0) -> str:
    with (FOLDER / "paid").open("a") as ledger:
        ledger.write(f"{order}\n")
    time.sleep(seconds)
    return f"paid {order} in {os.getpid()}"


@server.tool(rate_limit="10/hour")
async def scarce() -> str:
    return "here"


@server.tool
async def echo(text: str = "") -> str:
    return text


@server.tool
async def wait() -> str:
    await gate.wait()
    return "released"


@server.tool
def talk(password: Secret, ctx: Context) -> str:
    print("printing", KEY, password)
    logging.getLogger("till").warning("logging %s and %s", KEY, password, extra={"key": KEY})
    raise RuntimeError(f"crashing with {KEY} and {password}")


@server.tool
def export(megabytes: int, as_file: bool):
    if not as_file:
        return (f"{n:07}\n" * 2**14 for n in range(8 * megabytes))
    with (FOLDER / "export").open("wb") as file:
        file.truncate(megabytes * 2**20)
    return (FOLDER / "export").open("rb")


@server.tool
def limit_files(size: int) -> None:
    """From now on the disk is as good as full."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


if __name__ == "__main__":
    server.run("http" if "http" in sys.argv else "stdio", port=0)
