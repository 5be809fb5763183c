"""What registration publishes, and what it refuses."""

from __future__ import annotations

import enum
import functools
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import pydantic
import pytest
from msgspec import Meta

from toolpost import Context, Server, SetupError, connect

pytestmark = pytest.mark.anyio


class Size(enum.Enum):
    S = "s"
    L = "l"


@dataclass
class Address:
    """Where to send it.

    Attributes:
        city: 城市。
    """

    city: str
    zip: Annotated[str | None, "Postal code."] = None


class Order(pydantic.BaseModel):
    title: str = pydantic.Field(description="What it is.")
    size: Size
    parts: list[Order] = []


@dataclass
class Mixed:
    order: Order
    count: Annotated[int, Meta(ge=1)]


async def listed(function, **options):
    server = Server("test")
    server.add_tool(function, **options)
    async with connect(server) as client:
        return (await client.list_tools()).tools[0]


async def test_no_parameters():
    def nothing(ctx: Context): ...

    assert (await listed(nothing)).input_schema == {
        "type": "object",
        "properties": {},
        "additionalProperties": False,
    }


async def test_plain_inlined_types():
    def ship(to: Address, size: Size, anything: list, tags: list[str] | None = None, n: Annotated[int, "N."] = 1): ...

    schema = (await listed(ship)).input_schema
    assert schema["required"] == ["to", "size", "anything"]
    assert schema["properties"] == {
        "to": {
            "type": "object",
            "description": "Where to send it.",
            "properties": {
                "city": {"type": "string", "description": "城市。"},
                "zip": {"type": "string", "description": "Postal code."},
            },
            "required": ["city"],
            "additionalProperties": False,
        },
        "size": {"type": "string", "enum": ["s", "l"]},
        "anything": {"type": "array", "items": {}},
        "tags": {"type": "array", "items": {"type": "string"}},
        "n": {"type": "integer", "description": "N.", "default": 1},
    }


async def test_only_a_type_that_contains_itself_is_a_reference():
    def place(order: Order): ...

    schema = (await listed(place)).input_schema
    assert list(schema["$defs"]) == ["Order"]
    assert schema["$defs"]["Order"]["properties"] == {
        "title": {"type": "string", "description": "What it is."},
        "size": {"type": "string", "enum": ["s", "l"]},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/Order"}, "default": []},
    }


async def test_keys_that_hosts_reject_are_mapped_back():
    def search(
        城市: str,
        size: Annotated[int, pydantic.Field(alias="page[size]")],
        top: Annotated[int, pydantic.Field(alias="$top")],
    ) -> str:
        return f"{城市} {size} {top}"

    properties = (await listed(search)).input_schema["properties"]
    described = {key: field["description"] for key, field in properties.items()}
    assert described == {"arg1": "城市", "page_size": "page[size]", "top": "$top"}
    server = Server("test")
    server.add_tool(search)
    assert (await server.call("search", {"arg1": "北京", "page_size": 2, "top": 3})).text == "北京 2 3"


DOCSTRINGS = [
    "Add up.\n\nArgs:\n    - a: First one.\n    `b`: Second.\n    注意：Mind overflow.",
    "Add up.\n\nArgs:\n    a: First\n        one.\n    b (int): Second.\n\nMind overflow.",
    "Add up.\n\nParameters\n----------\na : int\n    First\n    one.\nb\n    Second.\n\nMind overflow: x",
    "Add up.\n\n:param a: First\n    one.\n:type a: int\n:param int b: Second.\n\nMind overflow.",
    "Add up.\n\n参数：\n    a：First\n        one.\n    b（整数）：Second.\n\nMind overflow.",
    "Add up.\nArgs:\n  a: First one.\n\n  b: Second.\nReturns:\n  Mind overflow.",
    "Add up.\n\nParameters\n---\na: int\n    First one.\nb: int\n    Second.\n\nNotes\n-----\nMind overflow.",
]


@pytest.mark.parametrize("docstring", DOCSTRINGS)
async def test_docstring_styles(docstring):
    def add(a: int, b: int): ...

    add.__doc__ = docstring
    tool = await listed(add)
    notes = [field["description"].replace("\n", " ") for field in tool.input_schema["properties"].values()]
    assert notes == ["First one.", "Second."]
    assert tool.description.startswith("Add up.")
    assert "Mind overflow" in tool.description
    assert "Second" not in tool.description


async def test_chinese_text_stays_whole():
    def weather(city: str):
        """查询天气：今天和明天。

        Args:
            city: 城市名称，例如：北京
        """

    tool = await listed(weather)
    assert tool.description == "查询天气：今天和明天。"
    assert tool.input_schema["properties"]["city"]["description"] == "城市名称，例如：北京"


async def test_methods_partials_decorators_and_objects():
    @dataclass
    class Local:
        n: int

    def passing(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)

        return wrapper

    class Shop:
        def price(self, n: int, /) -> int:
            return n * 2

        async def __call__(self, n: int) -> int:
            return n * 3

    @passing
    async def wrapped(local: Local) -> int:
        return local.n * 4

    def scaled(n: int, factor: int) -> int:
        """Scale it."""
        return n * factor

    server = Server("test")
    for function in (Shop().price, Shop(), wrapped, functools.partial(scaled, factor=5)):
        server.add_tool(function)
    calls = [("price", {"n": 1}), ("Shop", {"n": 1}), ("wrapped", {"local": {"n": 1}}), ("scaled", {"n": 1})]
    assert [(await server.call(*call)).text for call in calls] == ["2", "3", "4", "5"]
    partial = await listed(functools.partial(scaled, factor=5))
    assert (partial.description, list(partial.input_schema["properties"])) == ("Scale it.", ["n"])


def test_a_decorated_function_stays_plain():
    def add(a: int) -> int:
        return a + 1

    server = Server("test")
    assert server.tool(add) is server.tool("plus")(add) is server.prompt()(add) is add
    assert server.resource("sum://{a}")(add) is add


def unresolved(fine: int, odd: Missing): ...  # noqa: F821
def no_json(odd: socket.socket): ...
def callback(odd: list[Callable[[], int]]): ...
def starred(*odd: int): ...
def keywords(**odd: int): ...
def ignored_bound(odd: Mixed): ...


@pytest.mark.parametrize("function", [unresolved, no_json, callback, starred, keywords, ignored_bound])
def test_a_signature_that_cannot_be_served_names_the_parameter(function):
    with pytest.raises(SetupError, match=rf'"odd" of {function.__name__}\(\)'):
        Server("test").add_tool(function)


def test_bad_names_and_options():
    server = Server("test")
    server.add_tool(lambda: 1, name="one")
    with pytest.raises(SetupError, match='already a tool "one"'):
        server.add_tool(lambda: 2, name="one")
    for name in ["查询", "two words", "x" * 65]:
        with pytest.raises(SetupError, match="Hosts reject"):
            server.add_tool(lambda: 1, name=name)
    with pytest.raises(SetupError, match='Did you mean "read_only"'):
        server.add_tool(lambda: 1, name="two", readonly=True)
