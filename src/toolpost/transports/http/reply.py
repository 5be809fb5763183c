"""The response to one POST: plain JSON, or an event stream once there is more to send than the reply.

Most calls are quick and quiet, and run in the request's own task with nothing beside them. A second task
tends the connection only for one that is slow or sends a message.
"""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...guards.load import RETRY_SECONDS
from ...loop.alarms import alarms
from ..session import Work
from .asgi import HttpRequest, Refusal, respond, until_disconnect
from .events import KEEP_ALIVE_SECONDS, Stream, Streams

SLOW_SECONDS = 0.05
_RETRY = [(b"retry-after", b"%d" % RETRY_SECONDS)]


class Resumable(NamedTuple):
    streams: Streams
    session_id: str
    primed: bool


class Reply:
    """A Channel. The status is held back until the first message, since a handler may yet decide it.

    Attributes:
        on_disconnect: Called if the client leaves first.
        resumable: Set if the client may come back for the rest of a stream.
    """

    on_disconnect: Callable[[], None] | None = None
    resumable: Resumable | None = None
    _outcome: tuple[bytes | None, int] | None = None
    _stream: Stream | None = None
    _tender: asyncio.Task[None] | None = None

    def __init__(self, request: HttpRequest) -> None:
        self.headers: Mapping[str, str] = request.headers
        self.address: str | None = request.address
        self._takes_json, self._takes_stream = accepted(request.headers.get("accept", ""))
        self._loop, self._receive, self._send = request.loop, request.receive, request.send

    def send(self, message: bytes) -> bool:
        if not self._takes_stream or self._outcome is not None:
            return False
        stream = self._open_stream()
        self._tend()
        self._decided.set()
        return stream.add(message)

    def finish(self, reply: bytes | None, status: int = 200) -> None:
        self._outcome = (reply, status)
        if self._stream is not None:
            self._stream.end(reply)
        if self._tender is not None:
            self._decided.set()

    async def deliver(self, work: Work | None) -> None:
        if work is not None:
            slow = alarms(self._loop, SLOW_SECONDS)
            slow.set(self._tend)
            try:
                await work
            finally:
                slow.clear(self._tend)
        await (self._tender or self._respond())

    def _tend(self) -> None:
        if self._tender is None:
            self._decided = asyncio.Event()
            self._tender = self._loop.create_task(self._watch())

    async def _watch(self) -> None:
        if await until_disconnect(self._receive, self._respond_when_due()) and self.on_disconnect:
            self.on_disconnect()

    async def _respond_when_due(self) -> None:
        """A stream begins early if that makes the call resumable, or else when it needs keeping alive."""
        patience = 0 if self.resumable and self.resumable.primed else KEEP_ALIVE_SECONDS
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience if self._takes_stream else None):
                await self._decided.wait()
        await self._respond()

    async def _respond(self) -> None:
        if self._stream is None and self._outcome is not None:
            reply, status = self._outcome
            if status != 200 or not self._takes_stream or (self._takes_json and reply is not None):
                await respond(self._send, status if reply else 202, reply or b"", _RETRY if status == 503 else ())
                return
            self._open_stream().end(reply)
        if self.resumable:
            await self.resumable.streams.play(self.resumable.session_id, self._open_stream(), self._send)
        else:
            await self._open_stream().play(self._send)

    def _open_stream(self) -> Stream:
        if self._stream is None:
            resumable = self.resumable
            self._stream = resumable.streams.open("p", primed=resumable.primed) if resumable else Stream()
        return self._stream


@functools.lru_cache(maxsize=64)
def accepted(accept: str) -> tuple[bool, bool]:
    """Whether the client takes JSON, and whether it takes an event stream."""
    ranges = [part.replace(" ", "").split(";") for part in (accept.lower() or "*/*").split(",")]
    kinds = {kind for kind, *options in ranges if not {"q=0", "q=0.0"} & set(options)}
    takes_json = bool(kinds & {"application/json", "application/*", "*/*"})
    takes_stream = bool(kinds & {"text/event-stream", "text/*"})
    if not (takes_json or takes_stream):
        raise Refusal(406, 'Send the header "Accept: application/json, text/event-stream".')
    return takes_json, takes_stream
