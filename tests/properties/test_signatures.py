"""The published schema tells the truth about a generated signature.

What the schema accepts, the call accepts. What it rejects is refused, unless the repairs that docs/authoring.md
lists can make it acceptable. The judge is the jsonschema library, with formats.
"""

import asyncio
import contextlib
import datetime
import inspect
import itertools
import json
import re
import subprocess
import sys
from decimal import Decimal
from typing import Annotated

import jsonschema
import pytest
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st
from msgspec import Meta
from properties.signatures import FAMILIES, REQUIRED, Case, objects
from pydantic import Field

from toolpost import CallerError, Server, SetupError, connect

FORMATS = jsonschema.FormatChecker(["date", "uuid"])


@FORMATS.checks("date-time", raises=ValueError)
def is_date_time(value):
    """The library checks this format only with a further package."""
    shape = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"
    return not isinstance(value, str) or (re.fullmatch(shape, value) and datetime.datetime.fromisoformat(value))


@FORMATS.checks("decimal")
def is_decimal(value):
    return not isinstance(value, str) or re.fullmatch(r"-?\d+(\.\d+)?([eE][+-]?\d+)?", value)


def fits(value, schema):
    return jsonschema.Draft202012Validator(schema, format_checker=FORMATS).is_valid(value)


def repairs(value, schema):
    """Each value that fits the schema and that the stated rules can make of `value`, itself included."""
    if fits(value, schema):
        return [value]
    found = []
    if isinstance(value, str) and not is_free_text(schema):
        with contextlib.suppress(ValueError):
            if not isinstance(decoded := json.loads(value), str) and decoded == decoded:
                found += repairs(decoded, schema)
    elif "anyOf" in schema:
        found += [each for option in schema["anyOf"] for each in repairs(value, option)]
    elif type(value) in (int, float) and schema.get("format") == "decimal":
        found += [repr(value)] if type(value) is int or len(Decimal(repr(value)).as_tuple().digits) <= 15 else []
    elif isinstance(value, list) and schema.get("type") == "array":
        schemas = itertools.chain(schema.get("prefixItems", ()), itertools.repeat(schema.get("items") or {}))
        found += map(list, itertools.product(*map(repairs, value, schemas)))
    elif isinstance(value, dict) and schema.get("type") == "object":
        members = [member_repairs(key, item, schema) for key, item in value.items()]
        found += [dict(itertools.chain(*choice)) for choice in itertools.product(*members)]
    return [each for each in found if fits(each, schema)]


def member_repairs(key, item, schema):
    """As lists of pairs: one pair, or none where the default applies."""
    field = schema.get("properties", {}).get(key, schema.get("additionalProperties", {}))
    if field is False:
        return []
    found = [[(key, each)] for each in repairs(item, {} if field is True else field)]
    has_default = key in schema.get("properties", {}) and key not in schema.get("required", ())
    return [*found, []] if has_default and item in (None, "", "null") and not fits(item, field) else found


def is_free_text(schema):
    is_plain = schema.get("type") == "string" and not schema.keys() & {"enum", "format"}
    return is_plain or any(map(is_free_text, schema.get("anyOf", ())))


def serving(fields):
    """A server whose tool has these parameters, and the arguments of each run of its body."""
    runs = []

    async def tool(**arguments):
        runs.append(arguments)

    empty, keyword = inspect.Parameter.empty, inspect.Parameter.KEYWORD_ONLY
    tool.__annotations__ = {name: case.hint for name, (case, _) in fields.items()}
    tool.__signature__ = inspect.Signature(
        inspect.Parameter(name, keyword, annotation=case.hint, default=empty if default is REQUIRED else default)
        for name, (case, default) in fields.items()
    )
    server = Server("generated")
    server.add_tool(tool)
    return server, runs


async def try_all(fields, values):
    server, runs = serving(fields)
    async with connect(server) as client:
        schema = (await client.list_tools()).tools[0].input_schema
    jsonschema.Draft202012Validator.check_schema(schema)
    for value in values:
        runs.clear()
        try:
            await server.call("tool", value)
        except CallerError as refusal:
            assert not runs
            assert not fits(value, schema), f"{value} fits {schema}, but: {refusal}"
        else:
            assert len(runs) == 1
            assert repairs(value, schema), f"No stated rule fits {value} to {schema}, but the body got {runs[0]}"


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=250, phases=[Phase.generate, Phase.shrink], suppress_health_check=[HealthCheck.too_slow])
@given(data=st.data())
def test_the_schema_and_the_call_agree(family, data):
    fields = data.draw(FAMILIES[family], label="signature")
    values = data.draw(st.lists(objects(fields), min_size=6, max_size=6), label="arguments")
    try:
        asyncio.run(try_all(fields, values))
    except SetupError as error:
        if family != "msgspec" or "pydantic" not in str(error):
            raise
        reject()  # a union that only pydantic can serve, around a Meta or a Struct: refused at registration


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        pytest.param(Annotated[int, Meta(le=0)] | Annotated[int, Meta(ge=10)], -1, id="two ranges"),
        pytest.param(Annotated[str, Meta(max_length=2)] | Annotated[str, Meta(pattern="^b")], "a", id="two texts"),
        pytest.param(Annotated[int, Field(gt=0)] | Decimal, "nan", id="a decimal under pydantic"),
        pytest.param(Annotated[set[int], Field(max_length=5)], [1, 1], id="a set under pydantic"),
    ],
)
def test_a_case_that_a_longer_search_found(hint, value):
    asyncio.run(try_all({"a": (Case(hint, None), REQUIRED)}, [{"a": value}]))


TUPLE_OR_BOUNDED = """
import asyncio, typing, msgspec, toolpost
def tool(a: tuple[int, int] | typing.Annotated[int, msgspec.Meta(gt=3)]): return a
server = toolpost.Server("union")
server.add_tool(tool)
print(*(asyncio.run(server.call("tool", {"a": a})).text for a in (4, [1, 2])))
"""


def test_a_union_of_a_fixed_tuple_and_a_bounded_type():
    """msgspec crashes the interpreter on this hint, so it is tried in another."""
    assert subprocess.check_output([sys.executable, "-c", TUPLE_OR_BOUNDED], text=True) == "4 [1,2]\n"
