"""The response to one POST: plain JSON, or an event stream once there is more to send than the reply."""

import asyncio
import functools
from collections.abc import Callable, Mapping

from .asgi import Header, Receive, Refusal, Send, respond

WATCH_AFTER_SECONDS = 0.02  # most calls are over by then, and are spared the task that awaits a disconnect
MAX_BACKLOG_BYTES = 16 * 1024 * 1024  # of unread notices; past it, more are dropped

_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class Reply:
    """A Channel. The status is held back until the first message, since a handler may yet decide it."""

    def __init__(self, loop: asyncio.AbstractEventLoop, headers: Mapping[str, str]) -> None:
        self.headers = headers
        self.extra_headers: list[Header] = []
        self._takes_json, self._takes_stream = _accepted(headers.get("accept", ""))
        self._loop = loop
        self._events = bytearray()
        self._outcome: tuple[bytes | None, int] | None = None
        self._changed: asyncio.Future[None] | None = None
        self._watcher: asyncio.Task[None] | None = None

    def send(self, message: bytes) -> None:
        if self._takes_stream and len(self._events) < MAX_BACKLOG_BYTES:
            self._events += _event(message)
            self._wake()

    def finish(self, reply: bytes | None, status: int = 200) -> None:
        self._outcome = (reply, status)
        self._wake()

    async def deliver(self, receive: Receive, send: Send, on_disconnect: Callable[[], None] | None) -> None:
        timer = on_disconnect and self._loop.call_later(
            WATCH_AFTER_SECONDS, self._watch, receive, on_disconnect
        )
        try:
            if self._outcome is None and not self._events:
                await self._change()
            if self._outcome is not None and not self._events:
                reply, status = self._outcome
                if status != 200 or (self._takes_json and (reply is not None or not self._takes_stream)):
                    await respond(send, status if reply else 202, reply or b"", self.extra_headers)
                    return
            await self._stream(send)
        finally:
            if timer:
                timer.cancel()
            if self._watcher:
                self._watcher.cancel()
            if self._outcome is None and on_disconnect:
                on_disconnect()

    async def _stream(self, send: Send) -> None:
        await send(
            {"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS + self.extra_headers}
        )
        while self._outcome is None:
            if self._events:
                events, self._events = bytes(self._events), bytearray()
                await send({"type": "http.response.body", "body": events, "more_body": True})
            else:
                await self._change()
        reply, _ = self._outcome
        await send(
            {"type": "http.response.body", "body": bytes(self._events + _event(reply)) if reply else b""}
        )

    def _change(self) -> "asyncio.Future[None]":
        self._changed = self._loop.create_future()
        return self._changed

    def _wake(self) -> None:
        if self._changed is not None and not self._changed.done():
            self._changed.set_result(None)

    def _watch(self, receive: Receive, on_disconnect: Callable[[], None]) -> None:
        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            on_disconnect()

        self._watcher = self._loop.create_task(watch())


def _event(message: bytes) -> bytes:
    return b"event: message\ndata: %b\n\n" % message


@functools.lru_cache(maxsize=64)
def _accepted(accept: str) -> tuple[bool, bool]:
    """Whether the client takes JSON, and whether it takes an event stream."""
    ranges = [part.replace(" ", "").split(";") for part in (accept.lower() or "*/*").split(",")]
    kinds = {kind for kind, *options in ranges if not {"q=0", "q=0.0"} & set(options)}
    takes_json = bool(kinds & {"application/json", "application/*", "*/*"})
    takes_stream = bool(kinds & {"text/event-stream", "text/*"})
    if not (takes_json or takes_stream):
        raise Refusal(406, 'Send the header "Accept: application/json, text/event-stream".')
    return takes_json, takes_stream
