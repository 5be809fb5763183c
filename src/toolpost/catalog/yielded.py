"""Drains a generator, an iterator or a file that a function has returned."""

import functools
import io
from asyncio import CancelledError
from collections.abc import AsyncIterator, Iterator
from typing import Any, Literal, Protocol

from ..calls.context import Checkpoint, Context

READ_BYTES = 256 * 1024

Kind = Literal["value", "awaitable", "async", "file", "iterator"]


class Enough(Exception):
    """Raised by a sink that wants no more."""


class Sink(Protocol):
    def append(self, piece: Any, /) -> None: ...


def kind_of(value: object) -> Kind:
    return _kind_of_class(value.__class__)  # type: ignore[arg-type]


@functools.lru_cache(maxsize=1024)
def _kind_of_class(cls: type) -> Kind:
    if issubclass(cls, io.IOBase) or cls.__name__ == "_TemporaryFileWrapper":
        return "file"
    if hasattr(cls, "__anext__"):
        return "async"
    return "awaitable" if hasattr(cls, "__await__") else "iterator" if hasattr(cls, "__next__") else "value"


def drain(source: Any, sink: Sink, context: Context) -> None:
    pieces = _pieces(source)
    try:
        for piece in pieces:
            if context.cancelled:
                raise CancelledError
            sink.append(piece)
    except Enough:
        pass
    finally:
        pieces.close()  # type: ignore[attr-defined]


async def drain_on_loop(source: Any, sink: Sink) -> None:
    checkpoint = Checkpoint()
    pieces: Any = source if kind_of(source) == "async" else _async_pieces(source)
    try:
        async for piece in pieces:
            sink.append(piece)
            await checkpoint
    except Enough:
        pass
    finally:
        if hasattr(pieces, "aclose"):
            await pieces.aclose()


def _pieces(source: Any) -> Iterator[Any]:
    """What a generator returns is its last piece."""
    if kind_of(source) == "file":
        with source:
            while piece := source.read(READ_BYTES):
                yield piece
    elif (last := (yield from source)) is not None:
        yield last


async def _async_pieces(source: Any) -> AsyncIterator[Any]:
    for piece in _pieces(source):
        yield piece
