"""Measures a server over raw pipes. Replies are checked after the clock has stopped."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter

from bench import BenchError, wire
from bench.contenders import Contender

PATIENCE = 120  # seconds before a silent server is killed
PIPE_SIZE = 65536


class Connection:
    def __init__(self, process: subprocess.Popen[bytes], revision: str) -> None:
        assert process.stdin and process.stdout
        self.process = process
        self.revision = revision
        self.requests = process.stdin.fileno()
        self.replies = process.stdout.fileno()
        self.sent = 0

    def list_tools(self) -> None:
        """Open the connection as a host does, and list the tools."""
        if self.revision == wire.STATELESS:
            opening = self.ask(wire.request(self.revision, "server/discover", "open"))
        else:
            opening = self.ask(wire.initialize())
            self._write(wire.INITIALIZED + b"\n")
        wire.check_opening(self.revision, opening)
        wire.check_tools(self.ask(wire.request(self.revision, "tools/list", "list")))

    def rate(self, work: wire.Work, in_flight: int, seconds: float) -> float:
        """Calls per second, keeping `in_flight` of them unanswered until the time is up."""
        parts = (wire.call_template(self.revision, work) + b"\n").split(wire.NUMBER.encode())
        first = answered = sent = self.sent
        chunks = []
        with self._watchdog(seconds):
            start = perf_counter()
            while (running := perf_counter() - start < seconds) or answered < sent:
                if running and (limit := answered + in_flight) > sent:
                    self._write(b"".join([(b"%d" % n).join(parts) for n in range(sent, limit)]))
                    sent = limit
                chunks.append(self._read())
                answered += chunks[-1].count(b"\n")
            elapsed = perf_counter() - start
        self.sent = sent
        _check(work, b"".join(chunks), range(first, sent))
        return (sent - first) / elapsed

    def ask(self, message: bytes) -> wire.Reply:
        with self._watchdog():
            self._write(message + b"\n")
            line = self._read()
            while not line.endswith(b"\n"):
                line += self._read()
        return wire.parse(line)

    def _write(self, data: bytes) -> None:
        try:
            os.write(self.requests, data)
        except BrokenPipeError:
            raise self._ended() from None

    def _read(self) -> bytes:
        if chunk := os.read(self.replies, PIPE_SIZE):
            return chunk
        raise self._ended()

    def _ended(self) -> BenchError:
        return BenchError(f"The server died, or hung and was killed (exit code {self.process.wait()}).")

    @contextmanager
    def _watchdog(self, seconds: float = 0) -> Iterator[None]:
        timer = threading.Timer(seconds + PATIENCE, self.process.kill)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _check(work: wire.Work, received: bytes, numbers: range) -> None:
    answered = set()
    for line in received.splitlines():
        reply = wire.parse(line)
        wire.check_answer(work, reply)
        answered.add(reply.id)
    if answered != set(numbers):
        raise BenchError(f"{work.tool} did not answer each request exactly once.")


@contextmanager
def _connected(contender: Contender, revision: str) -> Iterator[Connection]:
    with contender.running() as process:
        connection = Connection(process, revision)
        connection.list_tools()
        yield connection


@contextmanager
def spawn_time(contender: Contender, revision: str) -> Iterator[Callable[[int], float]]:
    """Milliseconds from starting a new process to holding its tool list."""

    def sample(seconds: int) -> float:
        start = perf_counter()
        with _connected(contender, revision):
            return (perf_counter() - start) * 1000

    yield sample


@contextmanager
def memory(contender: Contender, revision: str) -> Iterator[Callable[[int], float]]:
    """Resident megabytes of a new process that has listed its tools and briefly served each."""

    def sample(seconds: int) -> float:
        with _connected(contender, revision) as connection:
            for work in (wire.ADD, wire.ADD_SYNC, wire.ORDERS):
                connection.rate(work, in_flight=1, seconds=0.01)
            return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(connection.process.pid)])) / 1024

    yield sample


@contextmanager
def rate(
    contender: Contender, revision: str, *, work: wire.Work, in_flight: int = 1
) -> Iterator[Callable[[int], float]]:
    """Calls per second of one long-lived process."""
    with _connected(contender, revision) as connection:
        yield partial(connection.rate, work, in_flight)
