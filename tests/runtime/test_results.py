"""From a return value to a result. The official client checks each against its output schema."""

import base64
import collections
import datetime as dt
import enum
import json
import socket
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, TypedDict

import jsonschema
import msgspec
import numpy as np
import pandas as pd
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolpost import Audio, EmbeddedResource, Image, ResourceLink, Result, Server, Text, connect
from toolpost.catalog import rows
from toolpost.catalog.output import Output

pytestmark = pytest.mark.anyio

NAN = float("nan")


class Level(enum.StrEnum):
    HIGH = "high"


@dataclass
class Row:
    id: int
    score: float | None = None


@dataclass
class PrivateRow(Row):
    password: str = "hunter2"


@dataclass
class Node:
    children: list["Node"] = field(default_factory=list)


class Memo(TypedDict):
    notice: str


class Tagged(msgspec.Struct, rename="camel"):
    first_name: str


class Model(pydantic.BaseModel):
    when: dt.datetime = pydantic.Field(dt.datetime(2025, 1, 2), serialization_alias="at")
    ratio: float = 1
    extra: Any = None

    @pydantic.computed_field
    def double(self) -> float:
        return 2 * self.ratio


@pydantic.dataclasses.dataclass
class Account:
    name: str = pydantic.Field(serialization_alias="userName")
    token: str = pydantic.Field("hunter2", exclude=True)


class Stamp(pydantic.BaseModel):
    when: dt.date
    price: Decimal

    @pydantic.field_serializer("when", "price")
    def freely(self, value):
        return float(value) if isinstance(value, Decimal) else value.strftime("%d %b")


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


async def served(value, hint=Any):
    """The tool as listed, and its result."""

    def tool():
        return value

    tool.__annotations__ = {"return": hint}
    server = Server("test")
    server.add_tool(tool)
    async with connect(server) as client:
        return (await client.list_tools()).tools[0], await client.call_tool("tool")


@pytest.mark.parametrize(
    ("hint", "value", "data"),
    [
        (int, 42, 42),
        (float, 1, 1),
        (bool, False, False),
        (int | None, None, None),
        (list[str], ["a"], ["a"]),
        (tuple[int, str], (1, "中"), [1, "中"]),
        (set[int], {1}, [1]),
        (dict[str, int], {"notice": 1, "result": 2}, {"notice": 1, "result": 2}),
        (dict[int, Any], {1: None}, {"1": None}),
        (dict, {}, {}),
        (Level, Level.HIGH, "high"),
        (Literal[1, 2], 2, 2),
        (dt.datetime, dt.datetime(2025, 1, 2), "2025-01-02T00:00:00"),
        (uuid.UUID, uuid.UUID(int=0), str(uuid.UUID(int=0))),
        (Decimal, Decimal("0.10"), "0.10"),
        (Path, Path("a"), "a"),
        (bytes, b"hi", "aGk="),
        (Row, Row(1), {"id": 1, "score": None}),
        (Row, {"id": 1}, {"id": 1}),
        (Row, PrivateRow(1), {"id": 1, "score": None}),
        (Row | None, None, None),
        (Row | None, Row(1, 0.5), {"id": 1, "score": 0.5}),
        (Row | Node | int, Node(), {"children": []}),
        (list[Row], [], []),
        (Node, Node([Node()]), {"children": [{"children": []}]}),
        (Memo, {"notice": "hi"}, {"notice": "hi"}),
        (Tagged, Tagged("li"), {"firstName": "li"}),
        (list[Model], [Model()], [{"at": "2025-01-02T00:00:00", "ratio": 1, "extra": None, "double": 2}]),
        (float, np.float64(0.5), 0.5),
        (Account, Account(name="li"), {"userName": "li"}),
        (Stamp, Stamp(when=dt.date(2025, 1, 2), price=Decimal("1.5")), {"when": "02 Jan", "price": 1.5}),
        (Access, Access.READ | Access.WRITE, 3),
    ],
)
async def test_data_has_two_complete_halves_and_a_schema(hint, value, data):
    tool, result = await served(value, hint)
    assert json.loads(result.content[0].text) == data
    assert result.structured_content == (data if isinstance(data, dict) else {"result": data})
    assert tool.output_schema["type"] == "object"
    assert not {"required", "anyOf", "oneOf", "allOf", "$ref", "$schema"} & set(tool.output_schema)
    jsonschema.validate({"notice": {"why": "too large"}}, tool.output_schema)


@pytest.mark.parametrize("hint", [str, str | None, Any, Literal["prose"], dict | str])
async def test_text_is_sent_as_text_alone(hint):
    tool, result = await served("prose", hint)
    assert (tool.output_schema, result.structured_content, result.content[0].text) == (None, None, "prose")


@pytest.mark.parametrize("hint", [list[Row] | str, list[Row] | Literal["none"] | Image, Iterator[Row]])
async def test_undeclared_fields_are_left_out_where_no_schema_is_published(hint):
    tool, result = await served([PrivateRow(1)], hint)
    assert (tool.output_schema, result.content[0].text) == (None, '[{"id":1,"score":null}]')


async def test_undeclared_fields_are_left_out_of_a_resource():
    server = Server("test")

    @server.resource("rows://one")
    def row() -> Row:
        return PrivateRow(1)

    async with connect(server) as client:
        assert (await client.read_resource("rows://one")).contents[0].text == '{"id":1,"score":null}'


@dataclass
class Wide:
    id: int
    score: float | None
    level: Level
    day: dt.date
    rows: list[Row]


CELLS = st.sampled_from([0, 2**70, 1.5, NAN, True, None, "high", Level.HIGH, dt.date.min, np.float64(1), "\udce9"])
ROWS = st.builds(Row, CELLS, CELLS) | st.builds(PrivateRow, st.just(1)) | st.just({"id": 1, "score": 2, "more": 3})


@given(st.integers(0, 4), CELLS, st.lists(ROWS, max_size=2))
def test_a_table_encoded_in_c_is_what_the_general_way_gives(field, cell, inner):
    cells = [1, 0.5, Level.HIGH, dt.date.max, inner]
    cells[field : field + 1] = [cell] if field < 4 else [inner]
    table = [Wide(*cells)]
    general = Output(Sequence[Wide])
    if (encoded := rows.encoder(list[Wide])(table)) is not None:
        assert encoded.decode() == general.result(table).text
    assert rows.encoder(list[Wide])([Wide(1, 0.5, Level.HIGH, dt.date.max, [Row(1)])])


async def test_blocks():
    blocks = [
        "see",
        Text("this", annotations={"audience": ["user"]}),
        Image(b"png"),
        Audio(b"ogg", "audio/ogg"),
        EmbeddedResource("notes://a", b"\0"),
        ResourceLink("notes://b", "B"),
        {"n": 1},
    ]
    tool, result = await served(blocks, list)
    assert tool.output_schema is result.structured_content is None
    assert [block.model_dump(by_alias=True, exclude_none=True) for block in result.content] == [
        {"type": "text", "text": "see"},
        {"type": "text", "text": "this", "annotations": {"audience": ["user"]}},
        {"type": "image", "data": base64.b64encode(b"png").decode(), "mimeType": "image/png"},
        {"type": "audio", "data": base64.b64encode(b"ogg").decode(), "mimeType": "audio/ogg"},
        {"type": "resource", "resource": {"uri": "notes://a", "blob": "AA=="}},
        {"type": "resource_link", "uri": "notes://b", "name": "B"},
        {"type": "text", "text": '{"n":1}'},
    ]


async def test_both_halves_by_hand():
    tool, result = await served(Result("One row.", Row(1), meta={"trace": 7}), Result[Row])
    assert "id" in tool.output_schema["properties"]
    assert (result.content[0].text, result.structured_content["id"], result.meta["trace"]) == (
        "One row.",
        1,
        7,
    )
    _, result = await served(Result("No luck.", is_error=True), Result[Row])
    assert (result.is_error, result.structured_content) == (True, None)


TABLE = pd.DataFrame(
    {
        "city": ["北京", None],
        "n": pd.array([1, None], "Int64"),
        "x": [0.5, NAN],
        "on": pd.to_datetime(["2025-01-02", None]),
    }
)
SALES = pd.DataFrame({"city": ["a", "a", "b"], "n": [1, 2, 5]})


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (TABLE, [{"city": "北京", "n": 1, "x": 0.5, "on": "2025-01-02T00:00:00"}, dict.fromkeys(TABLE)]),
        (TABLE["x"], [0.5, None]),
        (SALES[SALES.n > 2], [{"index": 2, "city": "b", "n": 5}]),
        (pd.Series([404, 500, 500]).value_counts(), {"500": 2, "404": 1}),
        (pd.Series({2023: 1.5, 2024: NAN}), {"2023": 1.5, "2024": None}),
        ({"all": [Account(name="li")]}, {"all": [{"userName": "li"}]}),
        (SALES.groupby("city").sum(), [{"city": "a", "n": 3}, {"city": "b", "n": 5}]),
        (SALES.groupby("city").agg(["max"]), [{"city": "a", "n.max": 2}, {"city": "b", "n.max": 5}]),
        (SALES.set_index("city", drop=False).tail(1), [{"city": "b", "n": 5}]),
        (SALES.groupby("city")["n"].sum(), {"a": 3, "b": 5}),
        (SALES.set_index("city")["n"].head(2), [{"city": "a", "n": 1}, {"city": "a", "n": 2}]),
        ({"total": SALES.n.sum(), "cities": SALES.city.unique()}, {"total": 8, "cities": ["a", "b"]}),
        (np.arange(4).reshape(2, 2), [[0, 1], [2, 3]]),
        (np.array([0.1], "float32"), [0.1]),
        (np.array(["2025-01-02", "NaT"], "datetime64[ns]"), ["2025-01-02T00:00:00", None]),
        ([{np.int64(1): np.bool_(True), None: 0}], [{"1": True, "null": 0}]),
        (Model(extra=np.int64(3)), {"at": "2025-01-02T00:00:00", "ratio": 1, "extra": 3, "double": 2}),
        ([collections.deque([1]), range(2), {"a": 1}.keys()], [[1], [0, 1], ["a"]]),
        (None, None),
        ([pydantic.SecretStr("x"), pydantic.HttpUrl("https://example.test/")], ["**********", "https://example.test/"]),
    ],
)
async def test_numpy_pandas_and_other_containers(value, data):
    _, result = await served(value, type(value))
    assert json.loads(result.content[0].text) == data


def loop():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("hint", "value", "words"),
    [
        (float, NAN, "NaN, found in the result."),
        (Any, {"rows": [1, {"x": float("-inf")}]}, "infinity, found in the result at rows[1].x"),
        (list[Row], [Row(1), Row(2, NAN)], "NaN, found in the result at [1].score"),
        (Model, Model(ratio=NAN), "at ratio"),
        (Model, Model(extra=[NAN]), "at extra[0]"),
        (Any, np.array([1, NAN]), "NaN, found in the result at [1]"),
        (Any, pd.DataFrame({"x": [np.inf]}), "at [0].x"),
        (Any, pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns named 'a'"),
        (Any, {"a": [Row(socket.socket)]}, "at a[0].id"),
        (Any, Model(extra={"o": object()}), "type object, found in the result at extra.o"),
        (Any, {(1, 2): 3}, "a key of type tuple"),
        (Any, {"names": ["ok", "caf\udce9"]}, "not valid Unicode, found in the result at names[1]"),
        (str, "caf\udce9", "not valid Unicode"),
        (Any, loop(), "contains itself"),
        (int, None, "got null; expected an integer"),
        (list[Row], [Row("7")], '[0].id: got "7"; expected an integer'),
    ],
)
async def test_a_value_that_cannot_be_sent_is_an_error_that_says_where(hint, value, words):
    _, result = await served(value, hint)
    assert (result.is_error, result.structured_content) == (True, None)
    assert words in result.content[0].text
    assert result.meta["toolpost/error"]["kind"] == "server"
