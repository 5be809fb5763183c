"""A process that runs jobs from the queue, and serves no client."""

import asyncio
import contextlib
import functools
import sys

from ..catalog.service import Service
from ..jobs import board
from ..logs import stderr
from ..protocol.errors import SetupError
from . import process
from .relay import relay_of


def run(service: Service, concurrency: int) -> None:
    if not service.store.url:
        raise SetupError(
            "A worker needs TOOLPOST_STORE=redis://... With the embedded store, the server runs its own jobs."
        )
    stderr.redirect("stderr")
    process.run(_work(service, concurrency))


async def _work(service: Service, concurrency: int) -> None:
    from ..jobs import queue

    async with service.lifespan.hold():
        await relay_of(service).start()
        working = asyncio.create_task(queue.work(service.store, functools.partial(board.deliver, service), concurrency))
        process.on_stop_signal(functools.partial(_stop, working))
        print(f"Running the jobs of {service.store.server}, {concurrency} at a time.", file=sys.stderr)
        with contextlib.suppress(asyncio.CancelledError):
            await working


def _stop(working: "asyncio.Task[None]") -> None:
    working.cancel()
