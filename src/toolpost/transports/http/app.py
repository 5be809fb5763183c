"""A server as an ASGI application: the MCP endpoint, and what is served beside it."""

import asyncio
import contextlib
import traceback
from collections.abc import AsyncIterator, Sequence

from ...calls.failures import explain
from ...catalog.service import Service
from ...guards import downloads
from ...guards.audit import Audit
from ...guards.metrics import Metrics
from ...protocol import json
from ...protocol.errors import INTERNAL_ERROR, ProtocolError
from . import cors, files, probes, scrape
from .asgi import Disconnected, HttpRequest, Receive, Refusal, Scope, Send, respond
from .endpoint import Endpoint
from .entrance import Entrance
from .legacy import Legacy
from .padding import Padded
from .paths import ENDPOINT, below_mount
from .reply import accepted
from .route import Route

_CLOSE = {"type": "websocket.close"}
_LEGACY_PATHS = ("/sse", "/messages")


class HttpApp:
    def __init__(self, service: Service, audit: Audit, entrance: Entrance, routes: Sequence[Route], sse: bool) -> None:
        self.name: str = service.profile.info["name"]
        self.entrance = entrance
        self.metrics = Metrics(service)
        audit.observers.append(self.metrics.observe)
        self._service = service
        self._audit = audit
        self._routes = routes
        self._endpoint = Endpoint(service)
        self._legacy = Legacy(service) if sse else None
        self._is_started = False
        self._is_draining = False
        self._keepers: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """The server's lifespan, in the form that FastAPI and Starlette take."""
        async with self.metrics.sharing(), self._service.lifespan.hold():
            self._is_started = True
            try:
                yield
            finally:
                self._is_started = False

    def drain(self) -> None:
        """Stop being ready, and end the streams that would hold up a shutdown."""
        self._is_draining = True
        self._endpoint.end_subscriptions()
        if self._legacy:
            self._legacy.end_subscriptions()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await (self._follow_lifespan(receive, send) if scope["type"] == "lifespan" else send(_CLOSE))
            return None
        request, entrance, method = HttpRequest(scope, receive, send), self.entrance, scope["method"]
        if entrance.proxies:
            entrance.proxies.apply(request, scope)
        try:
            if (origin := request.headers.get("origin")) and entrance.origins.allows_origin(origin):
                request.send = cors.readable_by(origin, send)
                if cors.is_preflight(method, request):
                    return await cors.grant(request)
            if scope["path"] != ENDPOINT and (path := below_mount(scope)) != ENDPOINT:
                return await self._serve_beside(path, request, scope)
            await entrance.admit(request, scope)
            if not self._is_started:
                await self._start_unasked()
            if method != "POST":
                await self._endpoint.other(method, request)
            elif accepted(request.headers.get("accept", ""))[1]:
                await self._endpoint.post(request)
            else:
                await Padded(request).serve(self._endpoint.post)
        except Refusal as refusal:
            await respond(request.send, refusal.status, b"" if method == "HEAD" else refusal.body, refusal.headers)
        except Disconnected:
            pass

    async def _serve_beside(self, path: str, request: HttpRequest, scope: Scope) -> None:
        method, host, store = scope["method"], request.headers.get("host", ""), self._service.store
        if method in ("GET", "HEAD"):
            if path == "/healthz":
                return await respond(request.send, 200, probes.ALIVE)
            if path == "/readyz":
                await self._start_unasked()
                return await respond(request.send, *await probes.readiness(store, is_draining=self._is_draining))
            if path == "/metrics":
                return await scrape.serve(self.metrics, self.entrance, request, scope)
            if document := self.entrance.metadata(path, host, scope):
                return await respond(request.send, 200, document)
        if self._legacy and path in _LEGACY_PATHS:
            await self.entrance.admit(request, scope)
            await self._start_unasked()
            return await self._legacy.serve(request, scope)
        if self._routes:
            from . import router

            if route := router.find(self._routes, scope):
                await router.admit(route, self.entrance, request, scope)
                await self._start_unasked()
                return await router.serve(route, request, scope)
        if method in ("GET", "HEAD") and path.startswith(downloads.PATH):
            return await files.serve(path.removeprefix(downloads.PATH), method, request, store, self._audit)
        endpoint = scope.get("root_path", "") + ENDPOINT
        raise Refusal(404, f"Nothing is served at {json.brief(scope['path'])}. The MCP endpoint is {endpoint}.")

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
        if self._is_started:
            return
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
