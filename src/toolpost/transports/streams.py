"""The process's standard streams: private ones for the protocol, and a stderr that never blocks."""

import atexit
import contextlib
import functools
import io
import logging
import os
import sys
import threading
import time
from typing import Any

MAX_QUEUED_BYTES = 4 * 1024 * 1024
_BATCH_SECONDS = 0.01


@functools.cache
def claim() -> tuple[int, int]:
    """Take stdin and stdout for the protocol, and return their new, private descriptors.

    From here on, whatever this process or its children print goes to stderr, and they read the null device.
    """
    null = os.open(os.devnull, os.O_RDWR)
    while null <= 2:  # the host left a standard descriptor closed; the null device now fills its place
        os.set_inheritable(null, True)
        null = os.open(os.devnull, os.O_RDWR)
    private = os.dup(0), os.dup(1)
    os.dup2(null, 0)
    os.dup2(2, 1)
    os.close(null)
    if sys.platform == "win32":
        import msvcrt

        for descriptor in private:
            msvcrt.setmode(descriptor, os.O_BINARY)
    _replace("stdout", _queue_stream())
    queue_stderr()
    return private


def queue_stderr() -> None:
    """Send what Python code writes to stderr through a queue, so that it never waits for a reader."""
    _replace("stderr", _queue_stream())


def flush() -> None:
    """Give queued output a moment to leave."""
    _queue().wait(0.5)


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # another process shares the descriptor and made it non-blocking
            time.sleep(_BATCH_SECONDS)


class _Queue(io.RawIOBase):
    """A bounded queue that a thread empties into stderr. What does not fit is dropped and counted."""

    name = "<stderr>"

    def __init__(self) -> None:
        self._direct = False
        self._lock = threading.RLock()  # a signal handler may print
        self._buffer = bytearray()
        self._dropped = 0
        self._work = threading.Event()
        self._idle = threading.Event()
        self._idle.set()
        threading.Thread(target=self._drain, name="toolpost-stderr", daemon=True).start()
        atexit.register(flush)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._write_directly)

    def _write_directly(self) -> None:
        self._direct = True
        self._idle = threading.Event()
        self._idle.set()

    def write(self, data: Any) -> int:
        if self._direct:
            return os.write(2, data)
        with self._lock:
            if len(self._buffer) < MAX_QUEUED_BYTES:
                self._buffer += data
            else:
                self._dropped += len(data)
            if not self._work.is_set():
                self._idle.clear()
                self._work.set()
        return len(data)

    def wait(self, seconds: float) -> None:
        self._idle.wait(seconds)

    def _drain(self) -> None:
        while self._work.wait():
            time.sleep(_BATCH_SECONDS)
            with self._lock:
                data, self._buffer = self._buffer, bytearray()
                if self._dropped:
                    data += f"\nToolpost dropped {self._dropped} bytes: stderr was not being read.\n".encode()
                    self._dropped = 0
                self._work.clear()
            with contextlib.suppress(OSError):
                write_all(2, bytes(data))
            with self._lock:
                if not self._work.is_set():
                    self._idle.set()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def isatty(self) -> bool:
        return os.isatty(2)

    def close(self) -> None:
        """Stay open: scripts wrap `sys.stdout.buffer` anew, and the old wrapper closes it when collected."""


_queue = functools.cache(_Queue)


@functools.cache
def _queue_stream() -> io.TextIOWrapper:
    return io.TextIOWrapper(_queue(), "utf-8", "backslashreplace", write_through=True)


def _replace(name: str, stream: io.TextIOWrapper) -> None:
    """Replace a stream in `sys`, and in the log handlers that already hold it."""
    old = getattr(sys, name)
    if old is not None:
        with contextlib.suppress(OSError):
            old.flush()
    setattr(sys, name, stream)
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in getattr(logger, "handlers", ()):
            if isinstance(handler, logging.StreamHandler) and vars(handler).get("stream", stream) is old:
                handler.setStream(stream)
