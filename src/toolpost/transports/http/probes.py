"""Answers a load balancer's or an orchestrator's questions."""

import asyncio

from ...protocol import json
from ...store.store import Store, StoreError

STORE_SECONDS = 0.5  # probes commonly wait 1 s
ALIVE = b'{"status":"ok"}'


async def readiness(store: Store, *, is_draining: bool) -> tuple[int, bytes]:
    """The store's state is only reported: all replicas share it, and unguarded calls go on without it."""
    if is_draining:
        return 503, b'{"status":"draining"}'
    try:
        async with asyncio.timeout(STORE_SECONDS):
            await store.get("readiness")
        state = "ok"
    except StoreError:
        state = "down"
    except TimeoutError:
        state = "slow"
    return 200, json.encode({"status": "ready", "store": state})
