"""Pages, hints, completions, and schemas given as data."""

import http.server
import itertools
import threading
from typing import Annotated, Literal

import jsonschema
import mcp
import pytest
from mcp.types import PromptReference, ResourceTemplateReference

from toolpost import CacheHint, CallerError, Context, Header, Server, ServerError, SetupError, connect

pytestmark = pytest.mark.anyio


async def test_pages_skip_nothing_when_the_list_changes():
    server = Server("test", page_size=2)
    for name in "abcde":
        server.add_tool(lambda: 1, name=name)
    async with connect(server) as client:
        first = await client.list_tools()
        server.remove_tool("a")
        second = await client.list_tools(cursor=first.next_cursor)
        third = await client.list_tools(cursor=second.next_cursor)
        assert [[tool.name for tool in page.tools] for page in (first, second, third)] == [
            ["a", "b"],
            ["c", "d"],
            ["e", "read_result"],
        ]
        assert third.next_cursor is None
        server.remove_tool("b")
        server.add_tool(lambda: 2, name="b")
        assert (await client.list_tools(cursor=first.next_cursor)).tools == second.tools


async def test_cache_hints_titles_and_icons():
    server = Server("test", title="Test", icons=["https://example.test/a.png"], cache_hint=CacheHint(60, public=True))
    server.add_resource("notes://a", lambda: "a", title="A", annotations={"priority": 1}, cache_hint=CacheHint(1.5))
    server.add_resource("notes://b", lambda: "b", icons=[{"src": "data:image/png;base64,", "theme": "dark"}])
    async with connect(server) as client:
        replies = [
            await client.list_resources(),
            await client.read_resource("notes://a"),
            await client.read_resource("notes://b"),
        ]
        assert (client.server_info.title, client.server_info.icons[0].src) == ("Test", "https://example.test/a.png")
    assert [(reply.ttl_ms, reply.cache_scope) for reply in replies] == [
        (60_000, "public"),
        (1500, "private"),
        (0, "private"),
    ]
    a, b = replies[0].resources
    assert (a.title, a.annotations.priority, b.icons[0].theme) == ("A", 1, "dark")
    with pytest.raises(SetupError, match="https"):
        Server("test", icons=["file:///icon.png"])


async def test_completions_through_a_mount():
    parent, child, methods = Server("parent"), Server("child"), set()

    @child.prompt
    @child.resource("trips://{country}/{city}")
    def trip(country: Literal["China", "Chile", "Peru"], city: str, note: str = ""): ...

    @child.complete("trips://{country}/{city}", "city")
    def cities(value: str, country: str):
        return (f"{country} {value}{n}" for n in range(150))

    @child.use
    async def watch(call, next):
        methods.add(call.method)
        return await next(call)

    parent.mount(child, "go")
    prompt, template = PromptReference(name="go_trip"), ResourceTemplateReference(uri="trips://go/{country}/{city}")
    async with connect(parent) as client:

        async def complete(reference, name, value, others=None):
            return (await client.complete(reference, {"name": name, "value": value}, others)).completion

        assert sorted((await complete(prompt, "country", "ch")).values) == ["Chile", "China"]
        assert (await complete(prompt, "note", "")).values == (await complete(template, "city", "L")).values == []
        found = await complete(template, "city", "L", {"country": "Peru"})
        assert (found.values[0], len(found.values), found.total, found.has_more) == ("Peru L0", 100, 150, True)
        with pytest.raises(mcp.MCPError, match='Did you mean "city"'):
            await complete(prompt, "citty", "")
    assert methods == {"completion/complete"}


def float_header(value: Annotated[float, Header("A")]): ...
def listed_header(value: list[Annotated[str, Header("A")]]): ...
def spaced_header(value: Annotated[str, Header("A B")]): ...
def twin_headers(a: Annotated[str, Header("A")], b: Annotated[str, Header("a")]): ...


@pytest.mark.parametrize("function", [float_header, listed_header, spaced_header, twin_headers])
def test_a_header_that_would_make_clients_drop_the_tool_is_refused(function):
    with pytest.raises(SetupError, match="The header"):
        Server("test").add_tool(function)


SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"id": {"type": "integer", "minimum": 1}},
    "properties": {"ids": {"type": "array", "items": {"$ref": "#/$defs/id"}}, "page[size]": {"type": "integer"}},
    "oneOf": [{"required": ["ids"]}, {"required": ["page[size]"]}],
    "additionalProperties": False,
}


async def test_an_input_schema_is_published_unchanged_and_enforced():
    server = Server("test")

    @server.tool(input_schema=SCHEMA)
    def fetch(ctx: Context, **arguments):
        return arguments

    async with connect(server) as client:
        assert (await client.list_tools()).tools[0].input_schema == SCHEMA
    assert (await server.call("fetch", {"ids": "[1]", "page[size]": None, "toolCallId": "x"})).structured == {
        "ids": [1]
    }
    with pytest.raises(CallerError) as caught:
        await server.call("fetch", {"ids": [0, "x"], "id": 1})
    assert {fault["path"] for fault in caught.value.data["faults"]} == {"ids[0]", "ids[1]", "id"}
    assert 'Did you mean "ids"?' in str(caught.value)
    with pytest.raises(SetupError, match="no such parameter"):
        server.add_tool(lambda ids=(): 1, name="narrow", input_schema=SCHEMA)


@pytest.mark.parametrize(
    ("schema", "good", "bad", "is_published"),
    [
        (
            {"type": "object", "required": ["a"], "additionalProperties": False, "properties": {"a": {}}},
            {"a": 1},
            {},
            True,
        ),
        ({"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}}, [1], ["a"], True),
        ({"type": "string"}, "text", 1, True),
        ({"type": "array", "items": {"$ref": "#"}}, [[]], [1], False),
        ({"type": "object", "minProperties": 2}, {"a": 1, "b": 2}, {}, False),
    ],
)
async def test_an_output_schema_is_enforced_and_published_if_it_can_be_opened(schema, good, bad, is_published):
    server = Server("test")
    server.add_tool(lambda value: value, name="echo", output_schema=schema)
    async with connect(server) as client:
        published = (await client.list_tools()).tools[0].output_schema
        assert not (await client.call_tool("echo", {"value": good})).is_error
    assert (published is not None) == is_published
    jsonschema.validate({"notice": {}}, published or {})
    with pytest.raises(ServerError, match="does not match"):
        await server.call("echo", {"value": bad})


def test_a_reference_is_never_fetched():
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        schema = {"type": "object", "$ref": f"http://127.0.0.1:{host.server_port}/schema.json"}
        with pytest.raises(SetupError, match="never fetched"):
            Server("test").add_tool(lambda: 1, name="tool", input_schema=schema)
        host.shutdown()
    assert requests == []


async def test_an_endless_completer_is_cut_off():
    server = Server("test")
    server.add_prompt(lambda number: "", name="pick")
    server.complete("pick", "number")(lambda value: itertools.count())
    async with connect(server) as client:
        found = (await client.complete(PromptReference(name="pick"), {"name": "number", "value": ""})).completion
    assert (len(found.values), found.total, found.has_more) == (100, None, True)
