import asyncio
import threading
import time
import uuid
from contextlib import ExitStack

import pytest
from support import SERVERS, Stdio, eventually, text_of

from toolpost import CallerError, DependencyError, Image, Result, ServerError, SetupError

pytestmark = pytest.mark.anyio


def till(folder):
    return Stdio(SERVERS / "till.py", TILL=str(folder))


async def test_racing_calls_run_once_and_all_get_the_first_result(add, front):
    runs = []

    def pay(order: int, cents: float, note: str = ""):
        runs.append(order)
        time.sleep(0.05)
        return Result(["Paid.", Image(b"receipt")], {"run": len(runs)})

    call = add(pay, idempotency_key="order")
    results = await asyncio.gather(*(call(order=0, cents=5) for _ in range(100)), call(order="0", cents=5.0, note=""))
    assert {(result.text, result.content[1].data, result.structured["run"]) for result in results} == {
        ("Paid.", b"receipt", 1)
    }
    with pytest.raises(CallerError, match="other arguments"):
        await call(order=0, cents=6)
    await call(order=1, cents=5)
    front.user = "wang"
    await call(order=0, cents=6)
    assert runs == [0, 1, 0]


@pytest.mark.parametrize(
    ("error", "repeated", "runs"),
    [
        (DependencyError("The bank timed out.", retry_after=5), "(?s)The bank timed out.*not run twice", 1),
        (ValueError("No funds."), "No funds", 1),
        (DependencyError("The bank is shut.", no_effect=True), "The bank is shut", 2),
        (KeyError(), "Outcome unknown", 1),
    ],
)
async def test_a_failure_is_run_again_only_if_it_vouches_for_no_effect(add, error, repeated, runs):
    ran = []

    def pay(order: str):
        ran.append(order)
        raise error

    call = add(pay, idempotency_key="order")
    await asyncio.gather(call(order="a"), return_exceptions=True)
    with pytest.raises(Exception, match=repeated):
        await call(order="a")
    assert len(ran) == runs


async def test_a_refusal_of_a_nested_call_does_not_free_the_key(front):
    ran = []
    front.add_tool(lambda n: n, name="inner")

    @front.tool(idempotency_key="order")
    async def pay(order: str):
        ran.append(order)
        await front.call("inner", {})

    for _ in range(2):
        with pytest.raises(CallerError):
            await front.call("pay", {"order": "a"})
    assert ran == ["a"]


@pytest.mark.parametrize("how", ["deadline", "cancel"])
async def test_a_call_cut_short_is_unknown_until_it_is_forgotten(front, how):
    ran = []

    @front.tool(idempotency_key="order", timeout=1 if how == "deadline" else 60)
    async def pay(order: str) -> str:
        ran.append(order)
        await asyncio.sleep(600 * (len(ran) == 1))
        return "paid"

    with pytest.raises((ServerError, TimeoutError)):
        await asyncio.wait_for(front.call("pay", {"order": "a"}), 0.3 if how == "cancel" else 60)
    with pytest.raises(ServerError, match="Outcome unknown"):
        await front.call("pay", {"order": "a"})
    assert ran == ["a"]
    assert await front.forget("pay", "a", caller="li")
    assert (await front.call("pay", {"order": "a"})).text == "paid"


def test_the_key_must_be_a_required_parameter(front):
    with pytest.raises(SetupError, match="required parameter"):
        front.add_tool(lambda order="": 1, name="pay", idempotency_key="order")


def test_across_processes_restarts_and_kill_9(tmp_path):
    with ExitStack() as stack:
        servers = [stack.enter_context(till(tmp_path)) for _ in range(3)]
        for server in servers:
            for order in range(20):
                server.start("tools/call", {"name": "pay", "arguments": {"order": str(order), "seconds": 0.1}})
        replies = {text_of(server.read()) for server in servers for _ in range(20)}
        assert len(replies) == 20
        servers[0].start("tools/call", {"name": "pay", "arguments": {"order": "cut", "seconds": 600}})
        eventually(lambda: "cut" in (tmp_path / "paid").read_text())
    with till(tmp_path) as server:
        assert text_of(server.call("pay", order="7", seconds=0.1)) in replies
        assert "Outcome unknown" in text_of(server.call("pay", order="cut", seconds=600))
    assert sorted((tmp_path / "paid").read_text().split()) == sorted([*map(str, range(20)), "cut"])


def test_on_a_full_disk_guarded_calls_do_not_run_and_the_rest_go_on(tmp_path):
    with till(tmp_path) as server:
        server.call("pay", order="before")
        server.call("limit_files", size=1000)
        assert "did not run" in text_of(server.call("pay", order="during"))
        assert "could not keep it" in server.call("echo", text="x" * 50_000)["result"]["content"][1]["text"]
        assert text_of(server.call("echo", text="fine")) == "fine"
        server.call("limit_files", size=-1)
        assert text_of(server.call("pay", order="during")).startswith("paid")
    assert (tmp_path / "paid").read_text().split() == ["before", "during"]


async def test_a_key_is_the_same_in_any_spelling_and_under_any_alias(add, front):
    ran = []

    def pay(order: uuid.UUID):
        ran.append(order)

    @front.use
    async def alias(call, next):
        call.name = "x_tool"
        return await next(call)

    add(pay, idempotency_key="order")
    order = uuid.uuid4()
    for name, spelling in [("x_tool", str(order)), ("x_tool", str(order).upper()), ("old", order.hex)]:
        await front.call(name, {"order": spelling})
    assert ran == [order]


async def test_a_call_that_never_got_its_thread_leaves_its_key_unused(front):
    release = threading.Event()
    front.add_tool(
        lambda key: release.wait() and key, name="pay", idempotency_key="key", max_concurrency=1, timeout=0.5
    )
    for key in "ab":
        with pytest.raises(ServerError, match="timed out"):
            await front.call("pay", {"key": key})
    release.set()
    assert (await front.call("pay", {"key": "b"})).text == "b"


async def test_a_full_store_drops_a_large_result_but_not_the_fact_that_it_ran(make, monkeypatch):
    monkeypatch.setenv("TOOLPOST_STORE_MAX_MB", "2")
    server, ran = make(max_result_bytes=10**6), []
    server.add_tool(lambda key: ran.append(key) or "x" * 500_000, name="export", idempotency_key="key")
    for key in [*range(8), 7]:
        assert len((await server.call("export", {"key": key})).text) == 500_000
    with pytest.raises(ServerError, match="already run"):
        await server.call("export", {"key": 0})
    assert ran == [*range(8)]
