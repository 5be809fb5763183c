"""Passes word between the processes that serve one server over HTTP, by way of the store."""

import asyncio
import contextlib
import contextvars
import os
from collections.abc import Callable
from weakref import WeakKeyDictionary

import msgspec

from ..catalog.changes import Change
from ..catalog.service import Service
from ..loop import closing
from ..store.store import StoreError


class Word(msgspec.Struct, array_like=True):
    sender: bytes
    topic: str
    subject: str
    body: bytes


class Relay:
    """Change notices are passed on by the relay itself.

    Attributes:
        hearers: By topic, what to call with each word's subject and body.
    """

    def __init__(self, service: Service) -> None:
        self.hearers: dict[str, Callable[[str, bytes], object]] = {"change": self._changed_elsewhere}
        self._store, self._changes = service.store, service.changes
        self._name = os.urandom(8)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._listener: asyncio.Task[None] | None = None
        self._unsent: set[Change] = set()
        self._sending: set[asyncio.Task[None]] = set()

    def speak(self) -> None:
        """From now on, tell the others of changes here."""
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._changes.listeners.add(self._changed_here)
            closing.on_close(self._stop)

    async def start(self) -> None:
        """Speak and listen. Listening has a small cost, so it waits for a client that needs it."""
        self.speak()
        if self._listener is None:
            self._begun = asyncio.Event()
            self._listener = asyncio.create_task(self._listen(), context=contextvars.Context())
        await self._begun.wait()

    async def tell(self, topic: str, subject: str, body: bytes = b"") -> None:
        """Raises StoreError."""
        await self._store.publish(msgspec.msgpack.encode(Word(self._name, topic, subject, body)))

    async def _listen(self) -> None:
        async for events in self._store.events():
            self._begun.set()
            for word in (msgspec.msgpack.decode(event, type=Word) for event in events):
                if word.sender != self._name and word.topic in self.hearers:
                    asyncio.get_running_loop().call_soon(self.hearers[word.topic], word.subject, word.body)

    async def _stop(self) -> None:
        self._changes.listeners.discard(self._changed_here)
        if self._listener:
            self._listener.cancel()
        if self._sending:
            await asyncio.wait(self._sending, timeout=1)
        self._loop = self._listener = None

    def _changed_elsewhere(self, kind: str, uri: bytes) -> None:
        self._changes.publish(Change(kind, uri.decode() or None, is_relayed=True))

    def _changed_here(self, change: Change) -> None:
        if not change.is_relayed and change not in self._unsent and self._loop and not self._loop.is_closed():
            self._unsent.add(change)
            self._loop.call_soon_threadsafe(self._send_soon, change)

    def _send_soon(self, change: Change) -> None:
        async def send() -> None:
            self._unsent.discard(change)
            with contextlib.suppress(StoreError):
                await self.tell("change", change.kind, (change.uri or "").encode())

        task = asyncio.create_task(send())
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)


_relays: WeakKeyDictionary[Service, Relay] = WeakKeyDictionary()


def relay_of(service: Service) -> Relay:
    return _relays.get(service) or _relays.setdefault(service, Relay(service))
