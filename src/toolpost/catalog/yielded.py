"""A function that yields: its text is streamed as progress, and its result is the whole."""

from asyncio import CancelledError
from collections.abc import AsyncIterator, Iterator
from typing import Any

from ..calls.context import Checkpoint, Context
from ..calls.progress import Progress


class Pieces:
    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._pieces: list[Any] = []

    def gather(self, source: Iterator[Any], context: Context) -> Any:
        try:
            while not context.cancelled:
                self._add(next(source))
            raise CancelledError
        except StopIteration as stop:
            if stop.value is not None:
                self._add(stop.value)
        finally:
            if hasattr(source, "close"):
                source.close()
        return self._whole()

    async def gather_async(self, source: AsyncIterator[Any] | Iterator[Any]) -> Any:
        checkpoint = Checkpoint()
        if isinstance(source, Iterator):
            source = _on_loop(source)
        try:
            async for piece in source:
                self._add(piece)
                await checkpoint
        finally:
            if hasattr(source, "aclose"):
                await source.aclose()
        return self._whole()

    def _add(self, piece: Any) -> None:
        self._pieces.append(piece)
        if self._progress is not None and isinstance(piece, str):
            self._progress.stream(piece)

    def _whole(self) -> Any:
        if all(isinstance(piece, str) for piece in self._pieces):
            return "".join(self._pieces)
        return b"".join(self._pieces) if all(isinstance(piece, bytes) for piece in self._pieces) else self._pieces


async def _on_loop(source: Iterator[Any]) -> AsyncIterator[Any]:
    try:
        for piece in source:
            yield piece
    finally:
        if hasattr(source, "close"):
            source.close()
