"""Composition: middleware, mounting, lifespans, threads."""

import asyncio
import contextlib
import contextvars
import sys
import threading

import pytest
from support import ROOT

from toolpost import (
    Context,
    ProtocolError,
    ResourceLink,
    Result,
    Server,
    ServerError,
    SetupError,
    ToolError,
    connect,
)

pytestmark = pytest.mark.anyio


def recording(events, label):
    async def middleware(call, next):
        events.append((label, call.method, call.name))
        return await next(call)

    return middleware


def lifespan_for(events, label):
    @contextlib.asynccontextmanager
    async def lifespan(server):
        events.append(f"{server.name} up")
        yield label
        events.append(f"{server.name} down")

    return lifespan


async def test_plain_functions_run_side_by_side_with_the_callers_context():
    server = Server("test")
    barrier = threading.Barrier(10, timeout=10)
    user = contextvars.ContextVar("user")

    @server.tool
    def meet() -> str:
        barrier.wait()
        return user.get()

    async def as_user(name):
        user.set(name)
        return (await server.call("meet")).text

    assert await asyncio.gather(*map(as_user, "0123456789")) == list("0123456789")


async def test_middleware_sees_every_call_in_order_and_may_change_it():
    server, events = Server("test"), []
    server.add_tool(lambda n: n, name="same")
    server.add_prompt(lambda: "hi", name="hello")
    server.add_resource("notes://a", lambda: "a")
    server.use(recording(events, "outer"))

    @server.use
    async def inner(call, next):
        events.append("inner")
        if call.arguments.get("n") == 0:
            raise ToolError("Not zero.")
        if call.name == "same":
            call.arguments["n"] += 1
            return Result(f"got {(await next(call)).text}")
        return await next(call)

    async with connect(server) as client:
        assert (await client.call_tool("same", {"n": 1})).content[0].text == "got 2"
        assert (await client.call_tool("same", {"n": 0})).content[0].text == "Not zero."
        await client.get_prompt("hello")
        await client.read_resource("notes://a")
    assert events[:2] == [("outer", "tools/call", "same"), "inner"]
    assert events[4::2] == [("outer", "prompts/get", "hello"), ("outer", "resources/read", "notes://a")]


async def test_middleware_that_forgets_to_return_is_a_server_error(caplog):
    server = Server("test")
    server.add_tool(lambda: 1, name="one")

    @server.use
    async def forgetful(call, next):
        await next(call)

    with pytest.raises(ServerError):
        await server.call("one")
    assert "Middleware must return a Result" in caplog.text


async def test_a_mounted_server_keeps_its_middleware_state_and_links():
    events = []
    parent = Server("parent", lifespan=lifespan_for(events, "P"))
    child = Server("child", lifespan=lifespan_for(events, "C"))
    parent.use(recording(events, "parent"))
    child.use(recording(events, "child"))

    @parent.tool
    @child.tool
    def state(ctx: Context):
        return [ctx.state, ResourceLink("notes://day/1"), ResourceLink("https://example.test/")]

    child.add_resource("notes://day/{n}", lambda n: f"day {n}")
    child.add_prompt(lambda: "hi", name="hello")
    parent.mount(child, prefix="kid")
    async with connect(parent) as client:
        text, own, foreign = (await client.call_tool("kid_state")).content
        assert (text.text, own.uri, foreign.uri) == ("C", "notes://kid/day/1", "https://example.test/")
        assert events[2:] == [("parent", "tools/call", "kid_state"), ("child", "tools/call", "state")]
        assert (await client.call_tool("state")).content[0].text == "P"
        contents = (await client.read_resource(own.uri)).contents[0]
        assert (contents.uri, contents.text) == (own.uri, "day 1")
        assert (await client.get_prompt("kid_hello")).messages[0].content.text == "hi"
    assert events[:2] + events[-2:] == ["parent up", "child up", "child down", "parent down"]


async def test_changes_show_through_nested_mounts():
    top, middle, bottom = Server("top"), Server("middle"), Server("bottom")
    top.mount(middle, "a")
    middle.mount(bottom, "b")
    bottom.add_tool(lambda: "deep", name="late")
    assert (await top.call("a_b_late")).text == "deep"
    bottom.remove_tool("late")
    with pytest.raises(ProtocolError, match="no tool"):
        await top.call("a_b_late")
    with pytest.raises(SetupError, match="no tool"):
        bottom.remove_tool("late")
    with pytest.raises(SetupError, match="inside itself"):
        bottom.mount(top)


async def test_a_clash_changes_nothing():
    parent, child = Server("parent"), Server("child")
    parent.add_tool(lambda: "parent", name="same")
    child.add_tool(lambda: "child", name="first")
    child.add_tool(lambda: "child", name="same")
    with pytest.raises(SetupError, match='tool "same"'):
        parent.mount(child)
    child.remove_tool("same")
    parent.mount(child)
    with pytest.raises(SetupError, match='tool "same"'):
        child.add_tool(lambda: "child", name="same")
    assert (await parent.call("same")).text == "parent"
    with pytest.raises(ProtocolError):
        await child.call("same")


async def test_overlapping_users_share_one_lifespan():
    events = []
    server = Server("s", lifespan=lifespan_for(events, "state"))
    server.add_tool(lambda: 1, name="one")
    async with connect(server), connect(server):
        await server.call("one")
    await server.call("one")
    assert events == ["s up", "s down", "s up", "s down"]


async def test_a_lifespan_that_fails_stops_the_start():
    async def lifespan():
        raise OSError("no database")
        yield

    with pytest.raises(OSError, match="no database"):
        async with connect(Server("test", lifespan=lifespan)):
            pass


async def test_the_quickstart_as_a_command():
    path = ROOT / "examples" / "quickstart.py"
    assert len(path.read_text().splitlines()) < 40
    async with connect([sys.executable, path]) as client:
        assert (await client.call_tool("add", {"a": 2, "b": 3})).structured_content == {"result": 5}
        assert (await client.call_tool("divide", {"a": 1, "b": 0})).is_error
        from_tool = (await client.call_tool("server_time")).content[0].text
        assert from_tool <= (await client.read_resource("time://now")).contents[0].text
        assert "x = 1" in (await client.get_prompt("review_code", {"code": "x = 1"})).messages[0].content.text
