"""Threads for plain functions.

Each function has its own pool, so that a stuck one cannot starve the rest. The threads are daemons, so that
a stuck one cannot hold up an exit.
"""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from queue import Empty, SimpleQueue
from typing import Any

MAX_THREADS = 64
IDLE_SECONDS = 30

_Outcome = tuple[Any, BaseException | None]
_Job = tuple["asyncio.Future[_Outcome]", contextvars.Context, list[Callable[[], Any]]]


class ThreadPool:
    def __init__(self, name: str, size: int = MAX_THREADS) -> None:
        self._name = name
        self._size = size
        self._jobs: SimpleQueue[_Job] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self._unfinished = 0

    async def run(
        self, loop: asyncio.AbstractEventLoop, work: Callable[[], Any], unstarted: Callable[[], None] | None = None
    ) -> Any:
        """Wait for `work`. If the wait is cancelled before it starts, it never does, and `unstarted` is called."""
        with self._lock:
            if self._unfinished >= self._threads and self._threads < self._size:
                threading.Thread(target=self._serve, name=f"toolpost-{self._name}", daemon=True).start()
                self._threads += 1
            self._unfinished += 1
        future: asyncio.Future[_Outcome] = loop.create_future()
        job = [work]
        self._jobs.put((future, contextvars.copy_context(), job))
        try:
            value, error = await future
        finally:
            if job and _take(job) and unstarted:  # also frees its arguments, which a stuck pool would keep
                unstarted()
        if error is not None:
            raise error
        return value

    def _serve(self) -> None:
        while True:
            try:
                self._do(*self._jobs.get(timeout=IDLE_SECONDS))
            except Empty:
                with self._lock:
                    if self._threads > self._unfinished:
                        self._threads -= 1
                        return

    def _do(
        self, future: "asyncio.Future[_Outcome]", context: contextvars.Context, job: list[Callable[[], Any]]
    ) -> None:
        outcome: _Outcome = (None, None)
        try:
            if not future.cancelled() and (work := _take(job)):
                outcome = (context.run(work), None)
        except BaseException as error:
            outcome = (None, error)
        with self._lock:
            self._unfinished -= 1
        if not future.get_loop().is_closed():
            future.get_loop().call_soon_threadsafe(_settle, future, outcome)


def as_async(function: Callable[[Any], Any], name: str) -> Callable[[Any], Awaitable[Any]]:
    """For an author's function of one argument, plain or async. A plain one gets a pool of this name."""
    threads = None if inspect.iscoroutinefunction(function) else ThreadPool(name)

    async def call(argument: Any) -> Any:
        loop = asyncio.get_running_loop()
        value = await threads.run(loop, lambda: function(argument)) if threads else function(argument)
        return await value if inspect.isawaitable(value) else value

    return call


def _take(job: list[Callable[[], Any]]) -> Callable[[], Any] | None:
    """Either the thread gets the work or the waiter takes it back, never both."""
    try:
        return job.pop()
    except IndexError:
        return None


def _settle(future: "asyncio.Future[_Outcome]", outcome: _Outcome) -> None:
    if not future.cancelled():
        future.set_result(outcome)
