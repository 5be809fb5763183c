"""A working job's sign of life, which holds its latest progress."""

import asyncio
import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator

from ..protocol import json
from ..protocol.json import Object
from ..store.store import Store, StoreError
from .record import Job

SECONDS = 5.0
BEAT_SECONDS = 0.5
GRACE_SECONDS = 2.0  # after the store has been down, a live process needs a moment to renew its leases


async def renew(store: Store, job: Job, progress: Object) -> None:
    await store.put(_key(job), json.encode(progress), SECONDS)


async def progress_of(store: Store, job: Job) -> Object | None:
    """None if the lease has lapsed."""
    found = await store.get(_key(job))
    return json.decode(found) if found else None


@contextlib.contextmanager
def kept(store: Store, job: Job, progress: Callable[[], Object]) -> Iterator[None]:
    """Renewed from another thread, since a tool may block the event loop. That ends at the job's deadline."""

    async def beat() -> None:
        end = time.monotonic() + job.seconds
        while time.monotonic() < end:
            await asyncio.sleep(BEAT_SECONDS)
            with contextlib.suppress(StoreError):
                await renew(store, job, progress())

    beating = asyncio.run_coroutine_threadsafe(beat(), _beating_loop())
    try:
        yield
    finally:
        beating.cancel()


@functools.cache
def _beating_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="toolpost-leases", daemon=True).start()
    return loop


def _key(job: Job) -> str:
    return f"job:{job.id}:{job.run}"
