"""Names, in the log, a call that blocks its event loop. No deadline can stop such a call."""

import asyncio
import functools
import logging
import sys
import threading
import time
import traceback
from typing import Any, NamedTuple

from ..protocol import json

SAMPLE_SECONDS = 0.2
SAMPLES = 3  # in a row, of the same task with the loop not turning

log = logging.getLogger("toolpost")


class Watched(NamedTuple):
    name: str
    thread: int


running: dict["asyncio.Task[Any]", Watched] = {}


@functools.cache
def start() -> None:
    threading.Thread(target=_watch, name="toolpost-watchdog", daemon=True).start()


def _watch() -> None:
    stalls: dict[asyncio.AbstractEventLoop, tuple[object, int]] = {}
    while True:
        time.sleep(SAMPLE_SECONDS)
        calls = running.copy()
        for loop, thread in {task.get_loop(): watched.thread for task, watched in calls.items()}.items():
            if (task := asyncio.current_task(loop)) is None:
                continue
            seen, count = stalls.get(loop, (None, 0))
            count = count + 1 if seen is task else 1
            stalls[loop] = (task, count)
            if count == 1 and not loop.is_closed():
                loop.call_soon_threadsafe(stalls.pop, loop, None)
            elif count == SAMPLES:
                _report(json.brief(calls[task].name) if task in calls else "A task", thread)


def _report(culprit: str, thread: int) -> None:
    place = "".join(traceback.format_stack(sys._current_frames().get(thread), limit=4))
    log.warning("%s is blocking the event loop, and so every call. Await it, or use a plain def.\n%s", culprit, place)
