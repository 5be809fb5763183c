"""Keeps a slow call alive through a proxy for a client that takes no event stream.

JSON may begin with white space, so the response starts as 200 and gets a space now and then.
"""

import asyncio
from collections.abc import Awaitable, Callable

from ...loop.alarms import alarms
from . import events
from .asgi import Event, HttpRequest

_HEADERS = [(b"x-accel-buffering", b"no"), (b"content-type", b"application/json")]


class Padded:
    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._receive, self._send = request.receive, request.send
        self._alarms = alarms(request.loop, events.KEEP_ALIVE_SECONDS)
        self._padder: asyncio.Task[None] | None = None
        self._is_padded = False

    async def serve(self, post: Callable[[HttpRequest], Awaitable[None]]) -> None:
        self._request.receive, self._request.send = self._receive_and_time, self._send_after_padding
        try:
            await post(self._request)
        finally:
            self._stop()

    async def _receive_and_time(self) -> Event:
        event = await self._receive()
        if event["type"] == "http.request" and not event.get("more_body"):
            self._alarms.set(self._start)
        return event

    async def _send_after_padding(self, event: Event) -> None:
        self._stop()
        if not (self._is_padded and event["type"] == "http.response.start"):
            await self._send(event)

    def _start(self) -> None:
        self._padder = self._request.loop.create_task(self._pad())

    def _stop(self) -> None:
        self._alarms.clear(self._start)
        if self._padder:
            self._padder.cancel()

    async def _pad(self) -> None:
        await self._send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        self._is_padded = True
        while True:
            await self._send({"type": "http.response.body", "body": b" ", "more_body": True})
            await asyncio.sleep(self._alarms.seconds)
