"""An Upstream in a server, and without one."""

import asyncio
import subprocess
import sys
import threading

import pytest
from support import eventually

from toolpost import DependencyError, Server, Upstream, connect

pytestmark = pytest.mark.anyio


def desk(upstream, **options):
    server = Server("desk", **options)

    @server.tool
    async def on_loop() -> int:
        return (await upstream.get("/")).status

    @server.tool
    def in_thread() -> int:
        return upstream.sync.get("/").status

    return server


async def test_one_pool_serves_the_lifespan_and_both_kinds_of_tool_and_closes_with_the_server(api):
    upstream = Upstream(api.url)

    async def lifespan():
        await upstream.get("/hello")
        yield
        await upstream.get("/goodbye")

    server = desk(upstream, lifespan=lifespan)
    for _ in range(2):
        api.seen.clear()
        api.then(200, Set_Cookie="user=ann")
        async with connect(server) as client:
            for name in ("on_loop", "in_thread", "on_loop"):
                assert (await client.call_tool(name)).structured_content == {"result": 200}
            (port,) = {seen.port for seen in api.seen}
            assert port not in api.closed
        assert [(seen.port, seen.headers["cookie"]) for seen in api.seen] == [(port, None)] * 5
        eventually(lambda: port in api.closed)  # noqa: B023


async def test_racing_calls_keep_within_the_pool(api):
    async with connect(desk(Upstream(api.url, max_connections=3))) as client:
        results = await asyncio.gather(*(client.call_tool(name) for name in ["on_loop", "in_thread"] * 20))
    assert not any(result.is_error for result in results)
    assert len(api.seen) == 40 and len({seen.port for seen in api.seen}) <= 3


async def test_the_model_reads_the_error(api):
    api.then(429, "Slow down", Retry_After="90")
    async with connect(desk(Upstream(api.url, name="the desk"))) as client:
        result = await client.call_tool("in_thread")
    assert result.content[0].text == (
        "GET / to the desk got 429 Too Many Requests. It said: Slow down\n"
        "If this goes on, tell the user.\nTry again in 90 s."
    )
    assert result.meta["toolpost/error"] == {"kind": "dependency", "retryAfter": 90, "data": {"status": 429}}


@pytest.mark.parametrize("tool", ["on_loop", "in_thread"])
async def test_a_cancelled_call_is_not_retried(api, tool):
    api.then(503, Retry_After="0.4")
    async with connect(desk(Upstream(api.url))) as client:
        calling = asyncio.create_task(client.call_tool(tool))
        await asyncio.to_thread(eventually, lambda: api.seen)
        calling.cancel()
        await asyncio.sleep(0.6)
    assert len(api.seen) == 1


@pytest.mark.parametrize(("only_effect", "status", "runs"), [(True, 429, 2), (True, 502, 1), (False, 429, 1)])
async def test_a_key_is_freed_only_if_the_whole_call_changed_nothing(api, tmp_path, only_effect, status, runs):
    server, upstream = Server("desk", store=tmp_path / "store"), Upstream(api.url)

    @server.tool(idempotency_key="key")
    async def create(key: str) -> None:
        await upstream.post("/", only_effect=only_effect)

    for _ in range(2):
        api.then(status)
        with pytest.raises(DependencyError):
            await server.call("create", {"key": "a"})
    assert len(api.seen) == runs


async def test_sync_on_the_loop_is_refused(api):
    with pytest.raises(RuntimeError, match="would block the event loop"):
        Upstream(api.url).sync.get("/")
    assert not api.seen


def test_with_no_server_nothing_is_left_open_and_aiohttp_loads_late(api):
    script = """if True:
        import asyncio, sys
        from toolpost import Upstream
        api = Upstream(sys.argv[1])
        assert "aiohttp" not in sys.modules
        print(api.sync.get("/").status, asyncio.run(api.get("/")).status, asyncio.run(api.get("/")).status)
    """
    done = subprocess.run([sys.executable, "-W", "error", "-c", script, api.url], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("200 200 200\n", "")


async def test_a_write_that_timed_out_waiting_for_the_pool_is_known_to_be_unsent(api):
    upstream, release, server = Upstream(api.url, max_connections=1), threading.Event(), Server("desk")
    api.then(lambda handler: release.wait(10))

    @server.tool
    async def write() -> str:
        holder = asyncio.create_task(upstream.get("/slow"))
        await asyncio.to_thread(eventually, lambda: api.seen)
        try:
            await upstream.post("/orders", timeout=0.1)
        finally:
            release.set()
            await holder

    with pytest.raises(DependencyError) as caught:
        await server.call("write")
    assert "POST /orders" in str(caught.value) and caught.value.hint.startswith("The request changed nothing.")
    assert "POST" not in [seen.method for seen in api.seen]
