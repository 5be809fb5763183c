import asyncio
import math
import threading
import time
from typing import Annotated

import pytest
from mcp.types import ElicitResult

from toolpost import Ask, Context, Server, ServerError, connect
from toolpost.guards import deadline

pytestmark = pytest.mark.anyio


async def nap(seconds: float) -> str:
    await asyncio.sleep(seconds)
    return "rested"


async def test_the_default_cancels_the_work_and_says_that_it_may_take_effect(make, monkeypatch):
    assert deadline.DEFAULT_SECONDS == 55
    monkeypatch.setattr(deadline, "DEFAULT_SECONDS", 0.1)
    server, stopped = make(), threading.Event()

    @server.tool
    def spin(ctx: Context):
        while not ctx.cancelled:
            time.sleep(0.01)
        stopped.set()

    with pytest.raises(ServerError, match=r"deadline of 0.1 s.*may still take effect"):
        await server.call("spin")
    assert await asyncio.to_thread(stopped.wait, 5)
    assert asyncio.current_task().cancelling() == 0
    assert make.audit()[0]["outcome"] == "timeout"


async def test_the_innermost_timeout_wins(make):
    parent, patient, plain = make(timeout=0.1), Server("patient", timeout=5), Server("plain")
    for server in (parent, patient, plain):
        server.add_tool(nap)
    parent.add_tool(nap, name="endless", timeout=math.inf)
    patient.add_tool(nap, name="hasty", timeout=0.1)
    parent.mount(patient, "patient")
    parent.mount(plain, "plain")
    names = ["nap", "plain_nap", "patient_hasty", "patient_nap", "endless"]
    results = await asyncio.gather(*(parent.call(name, {"seconds": 0.5}) for name in names), return_exceptions=True)
    assert [isinstance(result, ServerError) for result in results] == [True, True, True, False, False]


async def test_stuck_threads_get_a_reply_and_starve_no_other_tool(make):
    server, release = make(timeout=0.2), threading.Event()
    server.add_tool(lambda: release.wait(), name="stuck")
    server.add_tool(lambda: "free", name="other")
    results = await asyncio.gather(*(server.call("stuck") for _ in range(200)), return_exceptions=True)
    assert all("timed out" in str(result) for result in results)
    assert (await server.call("other")).text == "free"
    release.set()


async def test_a_tool_that_will_not_be_cancelled_still_gets_one_reply(make):
    server, release = make(timeout=0.1), asyncio.Event()

    @server.tool
    async def stubborn():
        try:
            await asyncio.sleep(600)
        finally:
            await release.wait()

    async with connect(server) as client:
        assert "timed out" in (await client.call_tool("stubborn")).content[0].text
        assert len(make.audit()) == 1
        release.set()
        await asyncio.sleep(0.05)
    assert [line["outcome"] for line in make.audit()] == ["timeout"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_waiting_for_the_user_does_not_count(make, mode):
    server = make(timeout=0.2)

    @server.tool
    async def greet(name: Annotated[str, Ask("Name?")]) -> str:
        return name

    async def slowly(context, params):
        await asyncio.sleep(0.4)
        return ElicitResult(action="accept", content={"value": "li"})

    async with connect(server, mode=mode, elicitation_callback=slowly) as client:
        assert (await client.call_tool("greet")).content[0].text == "li"
    assert [line["outcome"] for line in make.audit()] == (["ok"] if mode == "legacy" else ["input_required", "ok"])


async def test_a_tool_that_blocks_the_loop_is_named_and_one_that_yields_is_not(make, caplog):
    server = make()

    @server.tool
    async def hog():
        time.sleep(1.2)

    @server.tool
    async def busy():
        for _ in range(100):
            time.sleep(0.01)
            await asyncio.sleep(0)

    await server.call("busy")
    assert not caplog.records
    await server.call("hog")
    [record] = caplog.records
    assert '"hog" is blocking' in record.message
    assert "time.sleep(1.2)" in record.message
