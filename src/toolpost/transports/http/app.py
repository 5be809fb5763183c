"""The MCP endpoint as an ASGI application."""

import asyncio
import contextlib
import traceback
from collections.abc import AsyncIterator, Iterable

from ...calls.failures import explain
from ...catalog.service import Service
from ...protocol import json, messages, revisions
from ...protocol.errors import INTERNAL_ERROR, ProtocolError
from ...protocol.messages import Incoming, Request
from ...protocol.params import stated_version
from ..session import Session
from . import mirrors
from .asgi import Disconnected, Receive, Refusal, Scope, Send, read_body, respond
from .origins import Origins
from .reply import Reply
from .sessions import Sessions

PATH = "/mcp"


class HttpApp:
    def __init__(
        self, service: Service, allowed_hosts: Iterable[str], allowed_origins: Iterable[str]
    ) -> None:
        self._service = service
        self._origins = Origins(allowed_hosts, allowed_origins)
        self._sessions = Sessions(service)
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
        if scope["method"] != "POST":
            raise Refusal(
                405, "This is an MCP endpoint. POST a JSON-RPC message.", headers=[(b"allow", b"POST")]
            )
        if not headers.get("content-type", "").lower().startswith("application/json"):
            raise Refusal(415, 'Send the header "Content-Type: application/json".')
        loop = asyncio.get_running_loop()
        reply = Reply(loop, headers)
        message = messages.parse(await read_body(receive, headers.get("content-length", "")))
        if not self._is_started:
            await self._start_unasked()
        if _is_stateless(message, headers):
            session = Session(self._service, loop)
            session.receive(message, reply)
            await reply.deliver(receive, send, lambda: session.cancel(message.id))
            return
        opens = isinstance(message, Request) and message.method == "initialize"
        session = Session(self._service, loop) if opens else self._session_for(headers, loop)
        session.receive(message, reply)
        if opens and session.revision:
            reply.extra_headers.append((b"mcp-session-id", self._sessions.id_for(session).encode()))
        await reply.deliver(receive, send, None)  # in these revisions a disconnect cancels nothing

    def _session_for(self, headers: dict[str, str], loop: asyncio.AbstractEventLoop) -> Session:
        if "mcp-session-id" in headers:
            return self._sessions.find(headers["mcp-session-id"], loop)
        return Session(self._service, loop, headers.get("mcp-protocol-version", revisions.ASSUMED_OVER_HTTP))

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
        raise Refusal(
            404, f"Nothing is served at {json.brief(scope['path'])}. The MCP endpoint is {root}{PATH}."
        )


def _is_stateless(message: Incoming, headers: dict[str, str]) -> bool:
    """Which era a message belongs to. A stateless one must also agree with its headers."""
    version = stated_version(message.params) if isinstance(message, Request) else None
    if isinstance(message, Request) and message.id is not None and isinstance(version, str):
        mirrors.check(message, version, headers)
    header = headers.get("mcp-protocol-version")
    return version is not None or (header is not None and header not in revisions.HANDSHAKE)
