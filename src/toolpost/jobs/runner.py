"""Runs one job: claims it, passes its call through the server, and records how that ended."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable
from typing import Any

from ..calls import frozen
from ..calls.call import Call
from ..calls.exchange import Exchange, NoChannel
from ..calls.progress import Progress
from ..calls.questions import Interim
from ..catalog.service import Service
from ..loop.slots import Slots
from ..protocol import json, revisions, shapes
from ..protocol.errors import ProtocolError, ServerError, ToolError
from ..protocol.json import Object
from ..protocol.params import Envelope
from ..store.store import Store, StoreError
from . import record
from .record import LEASE_SECONDS, Job

BEAT_SECONDS = 0.5
PATIENCE_SECONDS = 600  # with a store that is down, before an outcome is given up

Change = Callable[[Job], Any]


async def run(service: Service, id: str, slots: Slots | None = None) -> None:
    """Safe to call twice for one job: the body starts only after an atomic claim."""
    store = service.store
    job = await _claim(store, id)
    if job is None:
        return
    exchange = _exchange_for(service, job)
    report: Object = {}
    exchange.progress = Progress(
        report.update, lambda delay, due: exchange.on_loop(exchange.loop.call_later, delay, due)
    )
    exchange.task = work = asyncio.create_task(_work(service, job, exchange, slots), context=contextvars.Context())
    try:
        while not (await asyncio.wait([work], timeout=BEAT_SECONDS))[0]:
            with contextlib.suppress(StoreError):
                await store.put(job.lease, json.encode(report), LEASE_SECONDS)
                latest = await record.load(store, id)
                if (latest is None or not _is_still(latest, job)) and not exchange.cancelled:
                    exchange.cancel()
    except asyncio.CancelledError:  # the process is stopping
        work.cancel()
        with contextlib.suppress(StoreError):
            await record.update(store, id, lambda latest: _is_still(latest, job) and latest.interrupt())
        raise
    if not work.cancelled():
        await _record(store, job, work.result())


async def _claim(store: Store, id: str) -> Job | None:
    job = await record.load(store, id)
    if job is None or job.status != "queued":
        return None
    seen, job.run = job.run, job.run + 1
    await store.put(job.lease, b"{}", LEASE_SECONDS)

    def claim(latest: Job) -> bool:
        is_free = (latest.status, latest.run) == ("queued", seen)
        latest.status, latest.run = "working", seen + 1
        return is_free

    return await record.update(store, id, claim)


def _is_still(latest: Job, job: Job) -> bool:
    return (latest.status, latest.run) == ("working", job.run)


def _exchange_for(service: Service, job: Job) -> Exchange:
    assert job.order is not None
    order, channel = job.order, NoChannel()
    channel.headers, channel.address = order.headers, order.address
    return Exchange(
        asyncio.get_running_loop(),
        channel,
        service.store,
        order.caller,
        id=order.request_id,
        params={"requestState": job.state, "inputResponses": job.replies} if job.state else {},
        envelope=Envelope(revisions.STATELESS[-1], json.decode(order.capabilities), None),
        answers=order.answers,
        job=job,
        holder=job.owner,
    )


async def _work(service: Service, job: Job, exchange: Exchange, slots: Slots | None) -> Change:
    assert job.order is not None
    if slots and not slots.take():
        await slots.wait()
    try:
        result = await service.serve(Call("tools/call", job.tool, json.decode(job.order.arguments), exchange))
        data = frozen.freeze(result)
        if not data:
            raise ServerError("The job ran, but its result cannot be kept.", hint="Do not repeat it. Tell the user.")
    except Interim as interim:
        body = interim.body
        return lambda latest: _park(latest, body)
    except ToolError as error:
        data = frozen.freeze(shapes.error_result(error))
    except ProtocolError as error:
        failure = shapes.present(code=error.code, message=error.message, data=error.data)
        return lambda latest: latest.end("failed", error=failure)
    finally:
        if slots:
            slots.release()
    return lambda latest: latest.end("completed", data)


def _park(job: Job, body: Object) -> None:
    """A client may be given each key only once in a job's life."""
    job.status, job.state, job.replies, job.questions = "input_required", body["requestState"], {}, {}
    for key, request in body["inputRequests"].items():
        job.asked.append(f"{key}#{job.run}" if key in job.asked else key)
        job.questions[job.asked[-1]] = (key, request)


async def _record(store: Store, job: Job, change: Change) -> None:
    def settle(latest: Job) -> Any:
        was_given_up = latest.status == "failed" and latest.run == job.run  # its lease lapsed, but here is the truth
        if was_given_up:
            latest.order, latest.error = job.order, None
        return (was_given_up or _is_still(latest, job)) and change(latest)

    for _ in range(int(PATIENCE_SECONDS / BEAT_SECONDS)):
        with contextlib.suppress(StoreError):
            await record.update(store, job.id, settle)
            return
        await asyncio.sleep(BEAT_SECONDS)
