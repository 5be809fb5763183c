"""Jobs as the protocol's tasks extension shows them."""

import datetime as dt
from typing import Any

from ..calls import frozen
from ..calls.call import Call
from ..protocol import shapes
from ..protocol.content import Result
from ..protocol.errors import INVALID_PARAMS, ProtocolError
from ..protocol.json import Object
from ..protocol.params import field
from . import board, record
from .record import Job

POLL_MILLISECONDS = 500


def created(job: Job) -> Result[Any]:
    return Result.of_body({"resultType": "task", **_summary(job, {})}, "job")


async def serve(call: Call) -> Result[Any]:
    """The handler of `tasks/get`, `tasks/update` and `tasks/cancel`. The call's name is the task's id."""
    exchange = call.exchange
    found = await board.find(exchange, call.name)
    if found is None:
        raise ProtocolError(INVALID_PARAMS, "There is no such task, or it has expired. Check the taskId.")
    job, progress = found
    if call.method == "tasks/get":
        details = shapes.present(
            inputRequests={key: request for key, (_, request) in job.questions.items()} or None,
            result=job.result and shapes.result("tools/call", frozen.thaw(job.result), exchange.revision),
            error=job.error,
        )
        if "result" in details:
            details["result"]["resultType"] = "complete"
        return Result.of_body(_summary(job, progress) | details)
    if call.method == "tasks/update":
        await board.answer(exchange, job, field(exchange.params, "inputResponses", dict))
    else:
        await board.cancel(exchange, job)
    return Result.of_body({})


def describe(job: Job, progress: Object) -> str | None:
    if job.status == "queued":
        return "Waiting to start."
    if not progress:
        return None
    done = f"{progress['progress']:g}" + (f" of {progress['total']:g}" if "total" in progress else "")
    return f"{done}: {progress['message']}" if "message" in progress else done


def _summary(job: Job, progress: Object) -> Object:
    return shapes.present(
        taskId=job.id,
        status="working" if job.status == "queued" else job.status,
        statusMessage=job.error["message"] if job.error else describe(job, progress),
        createdAt=dt.datetime.fromtimestamp(job.created, dt.UTC),
        lastUpdatedAt=dt.datetime.fromtimestamp(job.updated, dt.UTC),
        ttlMs=int((job.updated - job.created + record.life_of(job)) * 1000),
        pollIntervalMs=POLL_MILLISECONDS,
    )
