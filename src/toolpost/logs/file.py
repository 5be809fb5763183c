"""A file of lines that several processes append to, rotated by size and by day.

A line is one write, and a rotated file gets a name of its own and is never moved again. So no lock is needed:
a process that is late to notice a rotation writes to the older file, and the line is still kept.
"""

import atexit
import contextlib
import os
import re
import stat
import time
from pathlib import Path

from . import stderr

_DAY = 86_400
_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


def rotated(path: Path) -> list[Path]:
    """The older files of a log, oldest first."""
    pattern = re.compile(re.escape(path.name) + r"\.\d{8}T\d{6}\.\d{9}Z-\d+")
    return sorted(file for file in path.parent.iterdir() if pattern.fullmatch(file.name))


class LineFile:
    def __init__(self, path: Path, max_bytes: int, days: float) -> None:
        """Raises OSError."""
        self._path, self._name = path, str(path)
        self._max_bytes, self._days = max_bytes, days
        self._descriptor: int | None = None
        self._inode = 0
        self._dropped = 0
        self._is_torn = False
        self._open()
        self._delete_expired()
        atexit.register(self._report_at_exit)

    def write_line(self, line: bytes) -> None:
        try:
            descriptor = self._current()
            if self._dropped:
                self._write(descriptor, b'{"event":"dropped","lines":%d}\n' % self._dropped)
                self._report_dropped()
            self._write(descriptor, line)
        except OSError as error:
            if not self._dropped:
                _say(f"Toolpost cannot write to {self._path}: {error.strerror}. Lines are dropped and counted.")
            self._dropped += 1

    def _write(self, descriptor: int, line: bytes) -> None:
        data = b"\n" + line if self._is_torn else line
        self._is_torn = os.write(descriptor, data) < len(data)
        if self._is_torn:
            raise OSError(0, "the disk is full")

    def _current(self) -> int:
        try:
            status = os.stat(self._name)
        except FileNotFoundError:
            return self._open()
        is_due = status.st_size >= self._max_bytes or (status.st_size and status.st_mtime < time.time() // _DAY * _DAY)
        if is_due and stat.S_ISREG(status.st_mode) and not self._path.is_symlink():
            self._rotate()
        return self._open() if self._descriptor is None or status.st_ino != self._inode else self._descriptor

    def _open(self) -> int:
        self._close()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(self._path, _FLAGS, 0o600)
        self._inode = os.fstat(self._descriptor).st_ino
        return self._descriptor

    def _close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def _rotate(self) -> None:
        self._close()
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        stamp = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime(seconds))}.{nanoseconds:09}Z"
        with contextlib.suppress(OSError):  # another process was first or, on Windows, has it open
            os.rename(self._path, f"{self._path}.{stamp}-{os.getpid()}")
        self._delete_expired()

    def _delete_expired(self) -> None:
        with contextlib.suppress(OSError):
            for file in rotated(self._path):
                if file.stat().st_mtime < time.time() - self._days * _DAY:
                    file.unlink()

    def _report_at_exit(self) -> None:
        self._report_dropped()
        stderr.flush()

    def _report_dropped(self) -> None:
        if self._dropped:
            _say(f"Toolpost dropped {self._dropped} lines that were meant for {self._path}.")
            self._dropped = 0


def _say(message: str) -> None:
    stderr.write_line(f"{message}\n".encode(errors="replace"))
