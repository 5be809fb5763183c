"""Serves the requests that reach the MCP endpoint, in either era."""

import asyncio
import signal

from ...catalog.service import Service
from ...protocol import messages, revisions
from ...protocol.messages import Incoming, Request
from ...protocol.params import Envelope, stated_version
from ..session import Session
from . import mirrors
from .asgi import Event, HttpRequest, Refusal, read_body, until_disconnect
from .events import Stream, Streams
from .reply import Reply, Resumable, accepted
from .sessions import Sessions

_NOT_ALLOWED = "This is an MCP endpoint. POST a JSON-RPC message."


class Endpoint:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._sessions = Sessions(service)
        self._streams = Streams()
        self._listening: dict[object, Session] = {}
        self._exit_watcher: asyncio.Task[None] | None = None

    async def post(self, http: HttpRequest) -> None:
        headers, loop = http.headers, http.loop
        if not headers.get("content-type", "").lower().startswith("application/json"):
            raise Refusal(415, 'Send the header "Content-Type: application/json".')
        message = messages.parse(await read_body(http))
        request = message if isinstance(message, Request) else None
        version = stated_version(request.params) if request else None
        header = headers.get("mcp-protocol-version")
        if version is not None or (header is not None and header not in revisions.HANDSHAKE):
            await self._post_stateless(message, version, Reply.to(http), loop)
        elif request and request.method == "initialize":
            await self._initialize(request, http)
        else:  # in these revisions a disconnect cancels nothing
            reply = Reply.to(http)
            if session_id := headers.get("mcp-session-id"):
                session = await self._sessions.find(session_id, loop)
                reply.resumable = Resumable(self._streams, session_id, _is_primed(session))
            else:
                session = Session(self._service, loop, Envelope(header or revisions.ASSUMED_OVER_HTTP, {}))
            await reply.deliver(session.receive(message, reply))

    async def other(self, method: str, http: HttpRequest) -> None:
        """A handshake client's GET resumes a stream, or opens the one for change notices."""
        headers, send = http.headers, http.send
        session_id = headers.get("mcp-session-id")
        if method != "GET" or not session_id or headers.get("mcp-protocol-version") in revisions.STATELESS:
            raise Refusal(405, _NOT_ALLOWED, headers=[(b"allow", b"POST")])
        if not accepted(headers.get("accept", ""))[1]:
            raise Refusal(406, 'Send the header "Accept: text/event-stream".')
        session = await self._sessions.find(session_id, http.loop)
        last_event = headers.get("last-event-id", "g")
        found = self._streams.find(session_id, last_event)
        if found is None and not last_event.startswith("g"):
            raise Refusal(400, "That stream cannot be resumed here. Its request may have taken effect.")
        stream, after = found or (self._announcements(session), None)
        self._listen(send, session)
        try:
            await until_disconnect(http.receive, self._streams.play(session_id, stream, send, after))
        finally:
            del self._listening[send]

    def end_subscriptions(self) -> None:
        """End the streams that have no end of their own, which would hold up a shutdown."""
        for session in self._listening.values():
            session.end_subscriptions()

    async def _post_stateless(
        self, message: Incoming | list[Incoming], version: object, reply: Reply, loop: asyncio.AbstractEventLoop
    ) -> None:
        session = Session(self._service, loop)
        if isinstance(message, Request) and message.id is not None:
            if isinstance(version, str):
                mirrors.check(message, version, reply.headers, self._service.tools)
            reply.on_disconnect = lambda: session.cancel(message.id)
            if message.method == "subscriptions/listen":
                self._listen(reply, session)
        try:
            await reply.deliver(session.receive(message, reply))
        finally:
            self._listening.pop(reply, None)

    async def _initialize(self, request: Request, http: HttpRequest) -> None:
        async def send_with_id(event: Event) -> None:
            if event["type"] == "http.response.start" and session.handshake:
                session_id = await self._sessions.id_for(session.handshake)
                event["headers"] = [*event["headers"], (b"mcp-session-id", session_id.encode())]
            await send(event)

        send, http.send = http.send, send_with_id
        session, reply = Session(self._service, http.loop), Reply.to(http)
        await reply.deliver(session.receive(request, reply))

    def _announcements(self, session: Session) -> Stream:
        stream = self._streams.open("g", primed=_is_primed(session))
        subscription = session.announce_to(stream.add)
        subscription.on_end = stream.end
        stream.on_drop = subscription.end
        return stream

    def _listen(self, key: object, session: Session) -> None:
        self._listening[key] = session
        if self._exit_watcher is None or self._exit_watcher.done():
            self._exit_watcher = asyncio.create_task(self._watch_for_exit())

    async def _watch_for_exit(self) -> None:
        """uvicorn waits for open responses before it tells an app of a shutdown, so ask its signal handler."""
        while self._listening:
            if getattr(getattr(signal.getsignal(signal.SIGTERM), "__self__", None), "should_exit", False):
                self.end_subscriptions()
            await asyncio.sleep(0.25)


def _is_primed(session: Session) -> bool:
    return session.handshake is not None and session.handshake.revision >= revisions.PRIMED_STREAMS
