"""From a hint and what a model sent to what the function gets."""

import datetime as dt
import enum
import uuid
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NewType, NotRequired, TypedDict, TypeVar

import annotated_types
import fastapi
import jsonschema
import msgspec
import pydantic
import pytest
from msgspec import Meta
from pydantic import Field
from typing_extensions import TypeAliasType

from toolpost import CallerError, Server, ServerError, connect

pytestmark = pytest.mark.anyio

T = TypeVar("T")
REQUIRED = object()


class Color(enum.Enum):
    RED = "red"
    GREEN = "green"


@dataclass
class Item:
    sku: str
    count: Annotated[int, Meta(ge=1)] = 1
    tags: list[str] = field(default_factory=list)


@dataclass
class Tree:
    name: str
    children: list["Tree"] = field(default_factory=list)


@dataclass
class Page(Generic[T]):
    items: list[T]


@dataclass
class Bounded:
    n: Annotated[int, annotated_types.Gt(0)]


@dataclass
class Span:
    start: int
    end: int

    def __post_init__(self):
        if self.start > self.end:
            raise ValueError("start is after end")


class Filter(TypedDict):
    owner: str
    since: NotRequired[dt.date]


class Pair(NamedTuple):
    left: int
    right: str


class Cat(msgspec.Struct, tag=True, rename="camel"):
    lives_left: int


class Dog(msgspec.Struct, tag=True):
    name: str


class User(pydantic.BaseModel, strict=True):
    name: str = Field(min_length=2, alias="userName")
    born: dt.date | None = None
    age: int = 0

    @pydantic.field_validator("name")
    @classmethod
    def not_root(cls, name):
        if name == "root":
            raise ValueError("root is reserved")
        if name == "crash":
            int("a secret")
        return name


class Loose(pydantic.BaseModel):
    tags: Annotated[list[str], pydantic.BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)] = []
    code: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, max_length=3)] = ""

    @pydantic.model_validator(mode="after")
    def few(self):
        assert len(self.tags) < 3, "too many tags"
        return self


class Both(pydantic.BaseModel):
    op: Literal["and"]
    of: list["Expression"]


class Either(pydantic.BaseModel):
    op: Literal["or"]
    of: list["Expression"]


Expression = Annotated[Both | Either, Field(discriminator="op")]


def expression(depth, innermost):
    return {"op": "or", "of": [expression(depth - 1, innermost)]} if depth else innermost


@dataclass
class Owned:
    n: int
    owner: str = field(init=False, default="system")


T2 = TypeVar("T2")
Positive = TypeAliasType("Positive", Annotated[T2, Field(gt=0)], type_params=(T2,))
Nest = TypeAliasType("Nest", "list[Nest] | int")


def serving(hint, default=REQUIRED):
    """A server whose tool has one parameter, and the list of the values that it was given."""
    given = []

    async def tool(value):
        given.append(value)

    tool.__annotations__ = {"value": hint}
    tool.__defaults__ = None if default is REQUIRED else (default,)
    server = Server("test")
    server.add_tool(tool)
    return server, given


async def received(hint, sent, default=REQUIRED):
    server, given = serving(hint, default)
    await server.call("tool", {"value": sent})
    return given[0]


async def refusal(hint, sent, default=REQUIRED):
    server, given = serving(hint, default)
    with pytest.raises(CallerError) as caught:
        await server.call("tool", {"value": sent})
    assert not given
    return str(caught.value)


VALID = [
    (str, "42", "42"),
    (str | int, "42", "42"),
    (str | None, "null", "null"),
    (str | list[int], "[1]", "[1]"),
    (Any, "[1]", "[1]"),
    (int, 2**70, 2**70),
    (float, 1, 1.0),
    (bytes, "aGk=", b"hi"),
    (NewType("UserId", int), 3, 3),
    (Literal["a", 1, None], 1, 1),
    (Color, "red", Color.RED),
    (dt.date, "2025-03-04", dt.date(2025, 3, 4)),
    (dt.datetime, "2025-03-04T15:30:00Z", dt.datetime(2025, 3, 4, 15, 30, tzinfo=dt.UTC)),
    (dt.time, "15:30:00", dt.time(15, 30)),
    (dt.timedelta, "PT90M", dt.timedelta(minutes=90)),
    (uuid.UUID, str(uuid.UUID(int=1)), uuid.UUID(int=1)),
    (Decimal, "1234567890123456789012.345", Decimal("1234567890123456789012.345")),
    (Path, "a/b", Path("a/b")),
    (list[Path] | None, ["a"], [Path("a")]),
    (list, [1, "a"], [1, "a"]),
    (set[int], [1, 2], {1, 2}),
    (tuple[int, str], [1, "a"], (1, "a")),
    (tuple[int, ...], [1, 2], (1, 2)),
    (dict[int, Color], {"1": "red"}, {1: Color.RED}),
    (dict[Color, int], {"red": 1}, {Color.RED: 1}),
    (Item, {"sku": "a"}, Item("a")),
    (Tree, {"name": "a", "children": [{"name": "b"}]}, Tree("a", [Tree("b")])),
    (Page[Item], {"items": [{"sku": "a"}]}, Page([Item("a")])),
    (Filter, {"owner": "li", "since": "2025-01-02"}, {"owner": "li", "since": dt.date(2025, 1, 2)}),
    (Pair, [1, "a"], Pair(1, "a")),
    (Cat | Dog, {"type": "Cat", "livesLeft": 9}, Cat(9)),
    (Tree | Span, {"start": 1, "end": 2}, Span(1, 2)),
    (list[User], [{"userName": "li", "born": "2000-01-02"}], [User(userName="li", born=dt.date(2000, 1, 2))]),
    (pydantic.HttpUrl, "https://example.test/", pydantic.HttpUrl("https://example.test/")),
    (Annotated[float, Meta(multiple_of=0.5)], 1.5, 1.5),
    (Annotated[bytes, Field(description="A file.")], "aGk=", b"hi"),
    (Annotated[str, Meta(pattern=r"^\w+$")], "北京", "北京"),
    (Annotated[str, Meta(pattern=r"^(?!x)")], "a", "a"),
    (Owned, {"n": 1}, Owned(1)),
    (Nest, [[1], 2], [[1], 2]),
]


@pytest.mark.parametrize(("hint", "sent", "value"), VALID)
async def test_a_value_that_the_schema_accepts_arrives_typed(hint, sent, value):
    server, given = serving(hint)
    async with connect(server) as client:
        schema = (await client.list_tools()).tools[0].input_schema
        result = await client.call_tool("tool", {"value": sent})
    jsonschema.Draft202012Validator.check_schema(schema)
    jsonschema.validate({"value": sent}, schema)
    assert given == [value], result
    assert type(given[0]) is type(value)


@pytest.mark.parametrize(
    ("hint", "sent", "value"),
    [
        (list[int], "[1,2]", [1, 2]),
        (list[int] | None, ["1", 2.0], [1, 2]),
        (int, "5", 5),
        (int, 5.0, 5),
        (int | None, "5.0", 5),
        (int | None, 5.0, 5),
        (int | None, "null", None),
        (float, "1.5", 1.5),
        (bool, "true", True),
        (Literal[1, 2], "2", 2),
        (int | Literal["auto"], "5", 5),
        (Loose, {"tags": "a,b", "code": " abc "}, Loose(tags=["a", "b"], code="abc")),
        (Decimal, 19.99, Decimal("19.99")),
        (Decimal | None, 7, Decimal(7)),
        (Item, '{"sku": "a", "count": "2"}', Item("a", 2)),
        (Item, {"sku": "a", "count": None, "tags": ""}, Item("a")),
        (User, {"userName": "li", "age": "3"}, User(userName="li", age=3)),
    ],
)
async def test_repairs(hint, sent, value):
    given = await received(hint, sent)
    assert (given, type(given)) == (value, type(value))


@pytest.mark.parametrize("blank", [None, "", "null"])
async def test_a_blank_means_the_default(blank):
    assert await received(int, blank, default=10) == 10
    assert await received(dt.date | None, blank, default=None) is None
    assert await received(Color, blank, default=Color.RED) is Color.RED
    assert await received(int, blank, default=Field(7, ge=1)) == 7
    assert await received(int, blank, default=fastapi.Query(7)) == 7
    assert await received(str, blank, default="x") == ("x" if blank is None else blank)
    assert await received(int | None, blank, default=10) == (10 if blank == "" else None)
    assert "expected an integer" in await refusal(int, blank)


@pytest.mark.parametrize(
    ("hint", "sent", "words"),
    [
        (int, True, "got true; expected an integer."),
        (int, 1.5, "got 1.5; expected an integer."),
        (int, '"5"', "expected an integer."),
        (int, 1e30, "expected an integer."),
        (float, "nan", 'got "nan"; expected a number.'),
        (float, True, "expected a number."),
        (bool, 1, "expected true or false."),
        (str, 42, "got 42; expected a string."),
        (Literal[1], True, "expected 1."),
        (dt.date, "03/04/2025", 'got "03/04/2025"; expected a date as YYYY-MM-DD, such as "2025-03-04".'),
        (dt.date, "2024", "YYYY-MM-DD"),
        (list[dt.datetime], ["noon"], 'value[0]: got "noon"; expected a date and time such as'),
        (uuid.UUID, "7", "a UUID such as"),
        (Decimal, "NaN", "a decimal number"),
        (Decimal, 0.12345678901234568, "a decimal number in a string"),
        (Color, "gren", 'expected one of "red", "green". Did you mean "green"?'),
        (Color | None, "RED", 'Did you mean "red"?'),
        (tuple[int, str], [1], "an array of [an integer, a string]"),
        (dict[Color, int], {"blue": 1}, 'value.blue: bad key; expected one of "red", "green".'),
        (Item, {"sku": "a", "cuont": 2}, 'value.cuont: unknown name, given 2. Did you mean "count"?'),
        (Filter, {"owner": "a", "zzz": 2}, 'The names are "owner", "since".'),
        (Tree, {"name": "a", "children": [{}]}, "value.children[0].name: missing; expected a string."),
        (Cat | Dog, {"type": "Dog", "name": 3}, "value.name: got 3"),
        (Span, {"start": 2, "end": 1}, "start is after end"),
        (User, {"userName": "li", "age": True}, "value.age: got true"),
        (User, {"userName": "li", "born": "2024"}, "YYYY-MM-DD"),
        (User, {"user_name": "li"}, 'Did you mean "userName"?'),
        (User, {"userName": "root"}, "root is reserved"),
        (Annotated[int, Meta(ge=1, le=9)], "10", "expected an integer (at least 1, at most 9)."),
        (Annotated[int | None, Meta(ge=1)], 0, "at least 1"),
        (Annotated[Decimal, Meta(gt=0)], "-1", "greater than 0"),
        (Annotated[str, Meta(pattern="^a+$")], "b", "matching ^a+$"),
        (Annotated[list[User], Meta(max_length=0)], [{"userName": "li"}], "length at most 0"),
        (Annotated[int, Field(lt=3)], 3, "below 3"),
        (list[Annotated[str, annotated_types.MaxLen(1)]], ["ab"], "length at most 1"),
        (Bounded, {"n": 0}, "above 0"),
        (Positive[int], 0, "above 0"),
        (Annotated[int, fastapi.Query(le=10)], 99, "at most 10"),
        (Annotated[str, Field(pattern=r"^(\w+\s?)+$")], "word " * 50 + "!", "matching"),
        (Annotated[str, Meta(pattern=r"^(\w+\s?)+$")], "word" * 50 + "!", "matching"),
        (Loose, {"tags": ["a", "b", "c"]}, "too many tags"),
        (Loose, {"code": "abcd"}, "at most 3"),
        (Owned, {"n": 1, "owner": "me"}, "value.owner: unknown name"),
        (Cat | Dog, {"type": "Dog", "livesLeft": 3}, "value.livesLeft: unknown name"),
        (Expression, expression(50, {"op": "AND", "of": []}), 'expected one of "and", "or". Did you mean "and"?'),
    ],
)
async def test_refusals_say_what_came_and_what_is_expected(hint, sent, words):
    assert words in await refusal(hint, sent)


async def test_bounds_hold_for_a_blank_string_and_a_field_default():
    assert "length at least 1" in await refusal(Annotated[str, Meta(min_length=1)], "", default="x")
    assert "at least 1" in await refusal(int, 0, default=Field(7, ge=1))


async def test_a_crash_in_a_validator_is_masked():
    with pytest.raises(ServerError) as caught:
        await received(User, {"userName": "crash"})
    assert "secret" not in str(caught.value)


async def test_all_faults_come_in_one_reply():
    server = Server("test")

    @server.tool
    def query(table_name: str, items: list[Item], span: Span, limit: int = 10): ...

    arguments = {
        "tableName": "t",
        "limt": 5,
        "items": [{"sku": 1}, {"sku": "a", "count": 0}],
        "span": {"start": 2, "end": 1},
    }
    with pytest.raises(CallerError) as caught:
        await server.call("query", arguments)
    paths = [fault["path"] for fault in caught.value.data["faults"]]
    assert paths == ["tableName", "limt", "items[0].sku", "items[1].count", "table_name", "span"]
    assert 'Did you mean "table_name"?' in str(caught.value)
    assert 'Did you mean "limit"?' in str(caught.value)


async def test_a_reply_stays_short_however_bad_the_input():
    assert len(await refusal(list[int], ["x" * 10_000] * 1000)) < 8000
    assert len(await refusal(Item, {f"{n}" * 1000: 1 for n in range(1000)})) < 12_000


async def test_keys_that_hosts_add_are_dropped():
    server, given = serving(int)
    await server.call("tool", {"value": 1, "toolCallId": "call_1"})
    assert given == [1]
