"""The HTTP+SSE transport of 2024-11-05: a GET holds the session and gets every reply, and POSTs feed it."""

import os

from ...calls.exchange import NoChannel
from ...catalog.service import Service
from ...protocol import messages
from ...store.keys import digest
from ...store.store import StoreError
from ..relay import relay_of
from ..session import Duplex
from .asgi import HttpRequest, Refusal, Scope, read_json, respond, until_disconnect
from .events import Stream


class Legacy:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._relay = relay_of(service)
        self._relay.hearers["legacy"] = self._take
        self._open: dict[str, tuple[Duplex, Stream]] = {}

    async def serve(self, request: HttpRequest, scope: Scope) -> None:
        is_stream = scope["path"].rstrip("/").endswith("/sse")
        if scope["method"] != (method := "GET" if is_stream else "POST"):
            raise Refusal(405, f"Use {method} here.", headers=[(b"allow", method.encode())])
        if is_stream:
            await self._hold(request, scope.get("root_path", ""))
        else:
            await self._post(request, scope["query_string"].decode("latin-1").removeprefix("session="))

    def end_subscriptions(self) -> None:
        """End each stream once its calls have been answered."""
        for session, stream in self._open.values():
            session.end_subscriptions()
            session.on_idle = stream.end
            if not session.running:
                stream.end()

    async def _hold(self, request: HttpRequest, root: str) -> None:
        await self._relay.start()
        id = await self._service.signer.sign(os.urandom(18), _binding(request))
        stream = Stream(first=f"event: endpoint\ndata: {root}/messages?session={id}\n\n".encode())
        session = Duplex(self._service, _StreamChannel(request, stream))
        self._open[digest(id)] = (session, stream)
        try:
            await until_disconnect(request.receive, stream.play(request.send))
        finally:
            del self._open[digest(id)]
            await session.close(grace=0)

    async def _post(self, request: HttpRequest, id: str) -> None:
        if await self._service.signer.verify(id, _binding(request)) is None:
            raise Refusal(404, "This session is unknown. Start another with GET /sse.")
        body = await read_json(request)
        try:
            if not self._take(digest(id), body):
                await self._relay.tell("legacy", digest(id), body)
        except StoreError as error:
            raise Refusal(503, str(error)) from None
        await respond(request.send, 202, b"")

    def _take(self, name: str, body: bytes) -> bool:
        if name in self._open:
            self._open[name][0].take(messages.parse(body))
        return name in self._open


class _StreamChannel(NoChannel):
    def __init__(self, request: HttpRequest, stream: Stream) -> None:
        self.headers, self.address, self.caller = request.headers, request.address, request.caller
        self._stream = stream

    def send(self, message: bytes) -> bool:
        return self._stream.add(message)

    def finish(self, reply: bytes | None, status: int = 200) -> None:
        if reply is not None and not self._stream.add(reply):
            self._stream.end()  # its client is not reading


def _binding(request: HttpRequest) -> bytes:
    return f"legacy session:{request.caller.id}".encode()
