"""Gets a queued job started: in this process with SQLite, and by a worker with Redis."""

import asyncio
import contextlib
import contextvars
import importlib
from weakref import WeakKeyDictionary

from ..catalog.service import Service
from ..loop.slots import Slots
from ..store.store import StoreError
from . import runner
from .record import Job

MAX_RUNNING = 32
MAX_WAITING = 1000
GRACE_SECONDS = 1


class _Local:
    """The jobs of one server in this process. They end before its lifespan does."""

    def __init__(self, service: Service) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        self.slots = Slots(MAX_RUNNING)
        service.lifespan.before_end.append(self._stop)

    async def _stop(self) -> None:
        if self.tasks:
            _, unfinished = await asyncio.wait(self.tasks, timeout=GRACE_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)


_local: WeakKeyDictionary[Service, _Local] = WeakKeyDictionary()


def is_full(service: Service) -> bool:
    return service in _local and len(_local[service].tasks) >= MAX_RUNNING + MAX_WAITING


async def dispatch(service: Service, job: Job) -> None:
    """May be repeated. Raises StoreError."""
    if service.store.url:
        queue = await asyncio.to_thread(importlib.import_module, ".queue", __package__)  # slow to import
        await queue.add(service.store, job)
        return
    local = _local.get(service) or _local.setdefault(service, _Local(service))
    task = asyncio.create_task(_run(service, job.id, local.slots), context=contextvars.Context())
    local.tasks.add(task)
    task.add_done_callback(local.tasks.discard)


async def _run(service: Service, id: str, slots: Slots) -> None:
    with contextlib.suppress(StoreError):  # it stays queued, and is dispatched again when someone asks after it
        await runner.run(service, id, slots)
