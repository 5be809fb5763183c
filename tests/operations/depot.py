"""A server with something for each operational feature. With the argument `mounted`, it is inside FastAPI."""

import asyncio
import os
import sys
import time

from starlette.responses import JSONResponse

from toolpost import Caller, Context, Download, Server, ToolError
from toolpost.transports.http import events

CALLERS = {"alice": Caller("alice", frozenset({"metrics", "reports"})), "bob": Caller("bob")}
events.KEEP_ALIVE_SECONDS = 0.2


def lifespan():
    if os.environ.get("DEPOT_BROKEN"):
        raise RuntimeError("no database")
    yield


def verify(token):
    return CALLERS.get(token)


server = Server("depot", lifespan=lifespan, auth=verify if os.environ.get("DEPOT_AUTH") else None)


@server.tool
def whoami(ctx: Context) -> str:
    return ctx.caller.name


@server.tool
async def pid(busy: float = 0) -> int:
    time.sleep(busy)
    return os.getpid()


@server.tool
async def nap(seconds: float) -> str:
    print("napping", file=sys.stderr)
    await asyncio.sleep(seconds)
    return "rested"


@server.tool
def fail() -> str:
    raise ToolError("No.")


@server.tool
def export(path: str, expires: float = 60) -> Download:
    return Download(path, expires=expires)


@server.tool(idempotency_key="name")
async def page(name: str) -> list[str | Download]:
    return ["Here it is.", Download(b"<script></script>", name)]


@server.resource("parts://{number}")
def part(number: int) -> str:
    return f"part {number}"


@server.route("/hello/{name}")
def hello(request):
    return JSONResponse({"to": request.path_params["name"], "from": request.user.name})


@server.route("/report", scopes=["reports"])
async def report(request):
    return JSONResponse({})


@server.route("/hook", methods=["POST"], public=True)
async def hook(request):
    return JSONResponse(await request.json())


if __name__ == "__main__" and "mounted" in sys.argv:
    import uvicorn
    from fastapi import FastAPI

    app = FastAPI()
    app.mount("/team", server.http_app())
    uvicorn.run(app, host="127.0.0.1", port=0, access_log=False)
elif __name__ == "__main__":
    server.run("http", port=0, workers=2)
