"""Names, in the log, a call that blocks its event loop. No deadline can stop such a call."""

import asyncio
import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from weakref import WeakSet

SAMPLE_SECONDS = 0.2
SAMPLES = 3  # in a row, of the same task with the loop not turning

log = logging.getLogger("toolpost")

Namer = Callable[[FrameType], str | None]


_watched: WeakSet[asyncio.AbstractEventLoop] = WeakSet()


def watch(loop: asyncio.AbstractEventLoop, name_in: Namer) -> None:
    """Watch this thread's loop until it closes. `name_in` names the call that a frame serves, if any."""
    if loop not in _watched:
        _watched.add(loop)
        arguments = (loop, threading.get_ident(), name_in)
        threading.Thread(target=_sample, args=arguments, name="toolpost-watchdog", daemon=True).start()


def _sample(loop: asyncio.AbstractEventLoop, thread: int, name_in: Namer) -> None:
    seen: list[object] = []  # the loop empties this whenever it turns
    while not loop.is_closed():
        time.sleep(SAMPLE_SECONDS)
        if (task := asyncio.current_task(loop)) is None:
            continue
        seen.append(task)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(seen.clear)
        if seen.count(task) == SAMPLES and (frame := sys._current_frames().get(thread)):
            name = next(filter(None, (name_in(each) for each, _ in traceback.walk_stack(frame))), "A task")
            place = "".join(traceback.format_stack(frame, limit=4))
            log.warning("%s is blocking the event loop, and so every call. Await, or use a plain def.\n%s", name, place)
