"""One request's line to its client."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Protocol

from ..protocol import messages, revisions
from ..protocol.json import Object
from ..protocol.messages import Id
from .progress import Progress


class Channel(Protocol):
    """Where a transport takes the messages that belong to a request."""

    @property
    def headers(self) -> Mapping[str, str]: ...

    def send(self, message: bytes) -> None:
        """Send a message ahead of the reply."""

    def finish(self, reply: bytes | None, status: int = 200) -> None:
        """End the request; a cancelled one has no reply. `status` is what HTTP should say."""


class NoChannel:
    """The channel of a call that no client is waiting for."""

    headers: Mapping[str, str] = MappingProxyType({})

    def send(self, message: bytes) -> None:
        pass

    def finish(self, reply: bytes | None, status: int = 200) -> None:
        pass


class Exchange:
    """Made on the event loop. `notify` and `progress` may be used from any thread."""

    __slots__ = (
        "_outbox",
        "_thread",
        "capabilities",
        "channel",
        "finished",
        "id",
        "log_level",
        "loop",
        "progress",
        "revision",
    )

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        channel: Channel,
        id: Id | None = None,
        revision: str = revisions.STATELESS[-1],
        capabilities: Object | None = None,
        log_level: str | None = None,
        progress_token: Id | None = None,
    ) -> None:
        self.loop = loop
        self.channel = channel
        self.id = id
        self.revision = revision
        self.capabilities = capabilities or {}
        self.log_level = log_level
        self.progress = None if progress_token is None else self._progress_for(progress_token)
        self.finished = False
        self._thread = threading.get_ident()
        self._outbox: deque[bytes] = deque()

    @property
    def headers(self) -> Mapping[str, str]:
        """The HTTP headers by lower-case name; empty on stdio."""
        return self.channel.headers

    def notify(self, method: str, params: Object) -> None:
        if not self.finished:
            self._outbox.append(messages.notification(method, params))
            self._on_loop(self._drain)

    def finish(self, reply: bytes | None, status: int = 200) -> None:
        """Send what is still due and then the reply. Only the first use has any effect."""
        if self.finished:
            return
        if reply is not None:
            if self.progress:
                self.progress.flush()
            if self._outbox:
                self._drain()
        self.finished = True
        self.channel.finish(reply, status)

    def _drain(self) -> None:
        while self._outbox and not self.finished:
            self.channel.send(self._outbox.popleft())

    def _on_loop(self, callback: Callable[..., object], *args: Any) -> None:
        if threading.get_ident() == self._thread:
            callback(*args)
        elif not self.loop.is_closed():
            self.loop.call_soon_threadsafe(callback, *args)

    def _progress_for(self, token: Id) -> Progress:
        def send(report: Object) -> None:
            if self.revision < revisions.PROGRESS_MESSAGES:
                report.pop("message", None)
            self.notify("notifications/progress", {"progressToken": token, **report})

        return Progress(send, lambda delay, callback: self._on_loop(self.loop.call_later, delay, callback))
