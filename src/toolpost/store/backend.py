"""What SQLite and Redis each provide: one server's keys, values and events. Every operation is atomic."""

import os
from collections.abc import Sequence
from typing import NamedTuple, Protocol

FORMAT_VERSION = 1
EVENT_SECONDS = 60


class Rate(NamedTuple):
    times: int
    seconds: float


class Backend(Protocol):
    """See `Store` for the meaning of each method. Any may block, and may raise one of `failures`."""

    failures: tuple[type[Exception], ...]

    def get(self, key: str) -> bytes | None: ...

    def scan(self, prefix: str) -> dict[str, bytes]: ...

    def put(self, key: str, value: bytes, seconds: float | None, durable: bool, spare: bool) -> None: ...

    def swap(self, key: str, old: bytes | None, new: bytes, seconds: float | None, durable: bool) -> bytes | None: ...

    def take(self, key: str) -> bytes | None: ...

    def renew(self, keys: Sequence[str], seconds: float) -> bool: ...

    def spend(self, key: str, rates: Sequence[Rate]) -> list[float]:
        """The wait for each rate. The use is counted if none is above 0."""

    def sweep(self) -> bool:
        """Delete some of what has expired. True if there may be more."""

    def publish(self, event: bytes) -> None: ...

    def events(self, after: str | None) -> tuple[str, list[bytes]]:
        """A position and the events up to it, after waiting a little for some. Without `after`, the end."""


def max_bytes() -> float:
    return float(os.environ.get("TOOLPOST_STORE_MAX_MB") or 2048) * 2**20
