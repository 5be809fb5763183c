import functools
import json

import pytest

from toolpost import Caller, Server


@pytest.fixture
def make(tmp_path, store_location):
    """Makes servers that share a store and an audit file of this test's own. `make.audit()` reads that."""

    def make(name="test", **options):
        return Server(name, store=store_location, audit=tmp_path / "audit", **options)

    make.audit = lambda: [json.loads(line) for line in (tmp_path / "audit").read_text().splitlines()]
    return make


@pytest.fixture
def front(make):
    """A server whose caller is `front.user`."""
    server = make("front")
    server.user = "li"

    @server.use
    async def identify(call, next):
        call.caller = Caller(server.user)
        return await next(call)

    return server


@pytest.fixture(params=["def", "async def", "mounted"])
def add(request, front, make):
    """Adds a plain function to `front` as the tool "x_tool", in each way in turn."""

    def add(function, **options):
        @functools.wraps(function)
        async def on_loop(**arguments):
            return function(**arguments)

        if request.param == "mounted":
            child = Server("child")
            child.add_tool(function, name="tool", **options)
            front.mount(child, "x")
        else:
            front.add_tool(function if request.param == "def" else on_loop, name="x_tool", **options)
        return lambda **arguments: front.call("x_tool", arguments)

    return add
