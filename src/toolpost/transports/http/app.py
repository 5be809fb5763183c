"""The MCP endpoint as an ASGI application."""

import asyncio
import contextlib
import traceback
from collections.abc import AsyncIterator, Iterable

from ...calls.failures import explain
from ...catalog.service import Service
from ...protocol import json
from ...protocol.errors import INTERNAL_ERROR, ProtocolError
from .asgi import Disconnected, Receive, Refusal, Scope, Send, respond
from .endpoint import Endpoint
from .origins import Origins

PATH = "/mcp"


class HttpApp:
    def __init__(self, service: Service, allowed_hosts: Iterable[str], allowed_origins: Iterable[str]) -> None:
        self._service = service
        self._origins = Origins(allowed_hosts, allowed_origins)
        self.endpoint = Endpoint(service)
        self._is_started = False
        self._keepers: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """The server's lifespan, in the form that FastAPI and Starlette take."""
        async with self._service.lifespan.hold():
            self._is_started = True
            try:
                yield
            finally:
                self._is_started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                await self._serve(scope, receive, send)
            except Refusal as refusal:
                await respond(send, refusal.status, refusal.body, refusal.headers)
            except Disconnected:
                pass
        elif scope["type"] == "lifespan":
            await self._follow_lifespan(receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = _headers(scope)
        self._origins.check(headers.get("host", ""), headers.get("origin"))
        if scope["path"] != PATH:
            _check_path(scope)
        if not self._is_started:
            await self._start_unasked()
        if scope["method"] == "POST":
            await self.endpoint.post(headers, receive, send)
        else:
            await self.endpoint.other(scope["method"], headers, receive, send)

    async def _follow_lifespan(self, receive: Receive, send: Send) -> None:
        phase = "startup"
        await receive()
        try:
            async with self.lifespan():
                await send({"type": "lifespan.startup.complete"})
                await receive()
                phase = "shutdown"
        except Exception:
            await send({"type": f"lifespan.{phase}.failed", "message": traceback.format_exc()})
        else:
            await send({"type": "lifespan.shutdown.complete"})

    async def _start_unasked(self) -> None:
        """Start the lifespan and keep it until the loop closes: a mounted app is sent no lifespan events."""
        started: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()

        async def keep() -> None:
            try:
                async with self.lifespan():
                    started.set_result(None)
                    await asyncio.Event().wait()
            except Exception as error:
                if started.done():
                    raise
                started.set_result(error)

        keeper = asyncio.create_task(keep())
        self._keepers.add(keeper)
        keeper.add_done_callback(self._keepers.discard)
        if error := await asyncio.shield(started):
            raise Refusal(503, ProtocolError(INTERNAL_ERROR, str(explain(error, "start-up"))))


def _headers(scope: Scope) -> dict[str, str]:
    """The headers by lower-case name. Repeats are joined, so that no check sees only one of them."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1").strip(" \t")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def _check_path(scope: Scope) -> None:
    """Serve /mcp below the mount point, and a mount point itself, with or without a final slash."""
    root, path = scope.get("root_path", ""), scope["path"].rstrip("/")
    if path not in (PATH, root + PATH, root or PATH):
        raise Refusal(404, f"Nothing is served at {json.brief(scope['path'])}. The MCP endpoint is {root}{PATH}.")
