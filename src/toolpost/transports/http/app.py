"""The MCP endpoint as an ASGI application."""

import asyncio
import contextlib
import traceback
from collections.abc import AsyncIterator, Iterable

from ...calls.failures import explain
from ...catalog.service import Service
from ...protocol import json
from ...protocol.errors import INTERNAL_ERROR, ProtocolError
from .asgi import Disconnected, HttpRequest, Receive, Refusal, Scope, Send, respond
from .endpoint import Endpoint
from .origins import Origins

PATH = "/mcp"
_CLOSE = {"type": "websocket.close"}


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
        if scope["type"] != "http":
            await (self._follow_lifespan(receive, send) if scope["type"] == "lifespan" else send(_CLOSE))
            return
        request = HttpRequest(scope, receive, send)
        try:
            self._origins.check(request.headers.get("host", ""), request.headers.get("origin"))
            if scope["path"] != PATH:
                _check_path(scope)
            if not self._is_started:
                await self._start_unasked()
            await (
                self.endpoint.post(request)
                if scope["method"] == "POST"
                else self.endpoint.other(scope["method"], request)
            )
        except Refusal as refusal:
            await respond(send, refusal.status, b"" if scope["method"] == "HEAD" else refusal.body, refusal.headers)
        except Disconnected:
            pass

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


def _check_path(scope: Scope) -> None:
    """Serve /mcp below the mount point, and a mount point itself, with or without a final slash."""
    root, path = scope.get("root_path", ""), scope["path"].rstrip("/")
    if path not in (PATH, root + PATH, root or PATH):
        raise Refusal(404, f"Nothing is served at {json.brief(scope['path'])}. The MCP endpoint is {root}{PATH}.")
