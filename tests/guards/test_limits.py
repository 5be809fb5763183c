"""Rates, concurrency, load, caching and deprecation."""

import asyncio
import contextlib
import threading
import time

import pytest
from support import SERVERS, Http, Stdio, eventually, request, text_of

from toolpost import CallerError, Context, Server, ServerError, SetupError, ToolError, connect
from toolpost.guards import cache

pytestmark = pytest.mark.anyio

TILL = SERVERS / "till.py"


async def test_rates_and_quotas_are_per_caller_and_give_the_wait(add, front):
    runs = []
    call = add(lambda: runs.append(front.user), rate_limit=["3/second", "5/day"])

    async def burst():
        results = await asyncio.gather(*(call() for _ in range(10)), return_exceptions=True)
        return [result for result in results if isinstance(result, CallerError)]

    refusals = await burst()
    assert (len(runs), refusals[0].retry_after) == (3, 1)
    assert str(refusals[0]).endswith("is 3/second.\nTry again in 1 s.")
    await asyncio.sleep(1)
    assert 86_300 < (await burst())[0].retry_after <= 86_400
    front.user = "wang"
    await burst()
    assert runs == ["li"] * 5 + ["wang"] * 3


async def test_a_servers_rate_covers_all_its_entries_also_when_mounted(make):
    parent, child = make(rate_limit="4/minute"), Server("child", rate_limit="2 per minute")
    child.add_tool(lambda: 1, name="a")
    child.add_tool(lambda: 1, name="b")
    parent.add_tool(lambda: 1, name="c")
    parent.mount(child)
    results = [await asyncio.gather(parent.call(name), return_exceptions=True) for name in "abacc"]
    assert [isinstance(result, CallerError) for [result] in results] == [False, False, True, False, True]


@pytest.mark.parametrize("limit", ["often", "0/minute", "3/fortnight", "3", "5/ms"])
def test_a_bad_rate(limit):
    with pytest.raises(SetupError, match="is not a rate"):
        Server("test", rate_limit=limit)


def test_a_quota_holds_across_processes(tmp_path):
    with Stdio(TILL, TILL=str(tmp_path)) as first, Stdio(TILL, TILL=str(tmp_path)) as second:
        for server in (first, second) * 15:
            server.start("tools/call", {"name": "scarce"})
        assert sum(text_of(server.read()) == "here" for server in (first, second) * 15) == 10


@pytest.mark.parametrize("kind", ["def", "async def"])
async def test_max_concurrency(front, kind):
    running, peaks = [], []

    @contextlib.contextmanager
    def counted():
        running.append(1)
        peaks.append(len(running))
        yield
        running.pop()

    def plain():
        with counted():
            time.sleep(0.05)

    async def on_loop():
        with counted():
            await asyncio.sleep(0.05)

    front.add_tool(plain if kind == "def" else on_loop, name="tool", max_concurrency=3)
    await asyncio.gather(*(front.call("tool") for _ in range(12)))
    assert (len(peaks), max(peaks)) == (12, 3)


async def test_a_stuck_def_keeps_its_place_and_a_call_that_gave_up_never_runs(front):
    release, runs = threading.Event(), []
    front.add_tool(lambda n: runs.append(n) or release.wait(), name="tool", max_concurrency=1, timeout=0.2)
    for n in (1, 2):
        with pytest.raises(ServerError):
            await front.call("tool", {"n": n})
    release.set()
    await front.call("tool", {"n": 3})
    assert runs == [1, 3]


def test_past_the_load_limit_http_refuses_with_a_wait(tmp_path):
    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, hard := resource.getrlimit(resource.RLIMIT_NOFILE)[1]), hard))
    echo = request("tools/call", {"name": "echo"})
    with Http(TILL, "http", TILL=str(tmp_path)) as server:
        waiting = [server.open(request("tools/call", {"name": "wait"})) for _ in range(1023)]
        assert server.post(echo).status == 200
        waiting.append(server.open(request("tools/call", {"name": "wait"})))
        response = eventually(lambda: (response := server.post(echo)).status == 503 and response)
        assert (response.headers["retry-after"], response.reply["error"]["data"]) == ("1", {"retryAfter": 1})
        eventually(lambda: '"refused"' in "".join(server.log))
        waiting.pop().close()
        eventually(lambda: server.post(echo).status == 200)


def test_past_the_load_limit_stdio_waits_and_still_takes_cancels(tmp_path):
    with Stdio(TILL, TILL=str(tmp_path)) as server:
        waiting = [server.start("tools/call", {"name": "wait"}) for _ in range(1024)]
        late = server.start("tools/call", {"name": "echo"})
        assert "tools" in server.ask("tools/list")["result"]
        server.cancel(waiting[0])
        assert server.read()["id"] == late

        def flood():
            with contextlib.suppress(BrokenPipeError):
                for _ in range(9000):
                    server.start("tools/call", {"name": "wait"})

        flooding = threading.Thread(target=flood)
        flooding.start()
        flooding.join(1.5)
        assert flooding.is_alive()


async def test_a_cache_is_per_caller_shares_racing_misses_and_expires(add, front):
    runs = []

    def look_up(key: str, page: int = 1):
        runs.append(key)
        time.sleep(0.02)
        if key == "bad":
            raise ToolError("No.")
        return {"run": len(runs)}

    call = add(look_up, cache=0.5)
    results = await asyncio.gather(*(call(key="a") for _ in range(20)))
    results[0].structured["run"] = results[1].structured["run"] = "changed"
    assert (await call(key="a", page="1")).structured == results[2].structured == {"run": 1}
    for _ in range(2):
        with pytest.raises(ToolError):
            await call(key="bad")
    front.user = "wang"
    await call(key="a")
    await asyncio.sleep(0.5)
    await call(key="a")
    assert runs == ["a", "bad", "bad", "a", "a"]


async def test_racing_misses_share_a_failure(front):
    runs = []

    @front.tool(cache=60)
    async def failing():
        runs.append(await asyncio.sleep(0.05))
        raise ToolError("No.")

    results = await asyncio.gather(*(front.call("failing") for _ in range(5)), return_exceptions=True)
    assert (len(runs), [str(result) for result in results]) == (1, ["No."] * 5)


async def test_a_cancelled_miss_leaves_the_others_their_result(front):
    @front.tool(cache=60)
    async def slow() -> str:
        await asyncio.sleep(0.1)
        return "done"

    first, second = asyncio.create_task(front.call("slow")), asyncio.create_task(front.call("slow"))
    await asyncio.sleep(0.03)
    first.cancel()
    assert (await second).text == "done"


async def test_a_cache_is_bounded_and_a_resource_update_empties_it(front, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    runs = []
    front.add_resource("notes://{name}", lambda name: runs.append(name) or name * 1000, cache=60)
    async with connect(front, cache=None) as client:
        for name in "aabcca":
            assert (await client.read_resource(f"notes://{name}")).contents[0].text == name * 1000
        front.resource_updated("notes://a")
        assert (await client.read_resource("notes://a")).ttl_ms == 60_000
    assert runs == list("abcaa")


async def test_deprecated(add, front):
    call = add(lambda: "works", description="Old way.", deprecated="Use new_tool.")
    async with connect(front) as client:
        assert (await client.list_tools()).tools[0].description == "Deprecated: Use new_tool.\n\nOld way."
    assert (await call()).text == "works"


async def test_a_cache_minds_the_order_of_a_dict(add):
    call = add(lambda sort: ",".join(sort), cache=60)
    assert [(await call(sort=dict.fromkeys(keys, 1))).text for keys in ("ab", "ba")] == ["a,b", "b,a"]


async def test_a_nested_call_is_for_the_same_caller(front):
    @front.tool
    async def outer() -> str:
        return (await inner_server.call("who")).text

    inner_server = Server("inner")

    @inner_server.tool
    def who(ctx: Context) -> str:
        return ctx.caller.name

    assert (await front.call("outer")).text == "li"
