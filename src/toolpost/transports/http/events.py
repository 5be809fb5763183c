"""Server-sent event streams, which a handshake client can resume after losing its connection."""

import asyncio
import contextlib
import os
from collections import OrderedDict, deque
from collections.abc import Callable
from itertools import islice

from ...loop.alarms import alarms
from ...store.keys import digest
from ...store.store import Store, StoreError
from .asgi import Refusal, Send

KEEP_ALIVE_SECONDS = 15
MAX_UNSENT_BYTES = 16 * 1024 * 1024  # past it, notices are dropped
MAX_REPLAY_BYTES = 1024 * 1024  # of events already sent
RESUME_SECONDS = 300
POLL_SECONDS = 0.1
CANCELLED = b"cancelled"  # left in place of a reply
MAX_PARKED = 1000
MAX_PARKED_BYTES = 64 * 1024 * 1024

_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class Stream:
    """Events are numbered from 1. With an id, the stream can be resumed; primed, even before event 1."""

    def __init__(self, id: str | None = None, *, primed: bool = False, first: bytes = b"") -> None:
        self.id = id
        self.size = 0
        self.room = MAX_UNSENT_BYTES
        self.ended = False
        self.on_drop: Callable[[], None] | None = None
        self._first = f"id: {id}-0\nretry: 1000\ndata: \n\n".encode() if primed else first
        self._events: deque[bytes] = deque()
        self._forgotten = 0
        self._changed = asyncio.Event()

    def add(self, message: bytes) -> bool:
        if self.ended or self.size > self.room:
            return False
        self._append(message)
        return True

    def end(self, last: bytes | None = None) -> None:
        if last is not None and not self.ended:
            self._append(last)
        self.ended = True
        self._changed.set()

    def has(self, after: int) -> bool:
        return self._forgotten <= after <= self._forgotten + len(self._events)

    async def play(self, send: Send, after: int | None = None) -> None:
        """Respond with the events, until the stream ends or a later connection takes it over."""
        self._changed.set()
        changed = self._changed = asyncio.Event()
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        body = self._first if after is None else b""
        sent = after or 0
        while changed is self._changed:
            body += b"".join(islice(self._events, sent - self._forgotten, None))
            sent = self._forgotten + len(self._events)
            if self.ended:
                break
            changed.clear()
            await send({"type": "http.response.body", "body": body or b":\n\n", "more_body": True})
            body = b""
            if changed is self._changed:
                self._forget_up_to(sent)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                    await changed.wait()
        await send({"type": "http.response.body", "body": body})

    def _append(self, message: bytes) -> None:
        number = self._forgotten + len(self._events) + 1
        label = f"id: {self.id}-{number}\n".encode() if self.id else b""
        self._events.append(b"%bevent: message\ndata: %b\n\n" % (label, message))
        self.size += len(self._events[-1])
        self._changed.set()

    def _forget_up_to(self, sent: int) -> None:
        while self._forgotten < sent and self.size > (MAX_REPLAY_BYTES if self.id else 0):
            self.size -= len(self._events.popleft())
            self._forgotten += 1


class Streams:
    """The streams that can be resumed. One with no connection is parked, for a time and within limits."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._streams: dict[tuple[str, str | None], Stream] = {}
        self._players: dict[Stream, int] = {}
        self._parked: OrderedDict[Stream, Callable[[], None]] = OrderedDict()

    def open(self, kind: str, *, primed: bool) -> Stream:
        return Stream(f"{kind}{os.urandom(12).hex()}", primed=primed)

    def find(self, session_id: str, event_id: str) -> tuple[Stream, int] | None:
        id, _, number = event_id.partition("-")
        stream = self._streams.get((session_id, id))
        is_number = number.isascii() and number.isdigit() and len(number) < 20
        return (stream, int(number)) if stream and is_number and stream.has(int(number)) else None

    async def play(self, session_id: str, stream: Stream, send: Send, after: int | None = None) -> None:
        expiry = alarms(asyncio.get_running_loop(), RESUME_SECONDS)

        def drop() -> None:
            expiry.clear(drop)
            del self._parked[stream], self._streams[session_id, stream.id]
            stream.end()
            if stream.on_drop:
                stream.on_drop()

        self._streams[session_id, stream.id] = stream
        self._players[stream] = self._players.get(stream, 0) + 1
        if stream in self._parked:
            expiry.clear(self._parked.pop(stream))
        stream.room, is_delivered = MAX_UNSENT_BYTES, False
        try:
            await stream.play(send, after)
            is_delivered = stream.ended
        finally:
            self._players[stream] -= 1
            if not self._players[stream]:
                del self._players[stream]
                stream.room = stream.size + MAX_PARKED_BYTES // MAX_PARKED
                self._parked[stream] = drop
                self._parked.move_to_end(stream, last=not is_delivered)  # one that went out whole is dropped first
                expiry.set(drop)
                self._make_room()

    async def leave(self, session_id: str, stream: Stream, reply: bytes) -> None:
        """Leave a cut stream's reply for any process to give out, or empty bytes while there is none yet."""
        with contextlib.suppress(StoreError):
            await self._store.put(f"stream:{digest(session_id, stream.id)}", reply, RESUME_SECONDS)

    async def play_elsewhere(self, session_id: str, event_id: str, send: Send) -> None:
        """Resume a stream that another process began. Of its events only the reply comes."""
        id = event_id.partition("-")[0]

        async def look() -> bytes | None:
            with contextlib.suppress(StoreError):
                return await self._store.get(f"stream:{digest(session_id, id)}")
            return None

        if (reply := await look()) is None:
            raise Refusal(400, "That stream cannot be resumed. Its request may have taken effect.")
        stream = Stream()
        playing = asyncio.create_task(stream.play(send))
        try:
            while reply == b"":
                await asyncio.sleep(POLL_SECONDS)
                reply = await look()
            stream.end(None if reply == CANCELLED else reply)
            await playing
        finally:
            playing.cancel()

    def _make_room(self) -> None:
        excess = sum(stream.size for stream in self._parked) - MAX_PARKED_BYTES
        while excess > 0 or len(self._parked) > MAX_PARKED:
            oldest, drop = next(iter(self._parked.items()))
            excess -= oldest.size
            drop()
