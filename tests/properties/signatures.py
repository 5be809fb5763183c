"""Generated type hints, each with a strategy for JSON values in and around its range.

The values make no claim to fit: the published schema decides that.
"""

import dataclasses
import datetime
import enum
import functools
import itertools
import json
import operator
import uuid
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, NotRequired

import msgspec
import pydantic
import typing_extensions
from hypothesis import strategies as st

REQUIRED = dataclasses.MISSING
serial = itertools.count()


class Case(NamedTuple):
    hint: Any
    values: st.SearchStrategy
    default: Any = None  # a value of the type, or else None

    def __repr__(self):
        return repr(self.hint)


class Colour(enum.Enum):
    RED = "red"
    FIVE = "5"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


def among(*values):
    return st.sampled_from(values)


integers = st.integers(-3, 6) | among(2**53 + 1, -(2**70))
numbers = st.integers(-3, 6) | among(0.5, -1.5, 19.99, 1e-9, 2.0)
texts = st.text("ab1文", max_size=4) | among("5", "true", "null", "[1]")
strays = among(None, "", "null", True, 0, 1, 5.0, 1.5, "5", "x", "nan", "True", "1,2", [], [1], ["a"], {}, {"a": 1})

SCALARS = [
    Case(int, integers, 1),
    Case(float, numbers, 0.5),
    Case(str, texts, "a"),
    Case(bool, st.booleans(), True),
    Case(Literal["a", "b"], among("a", "b", "A"), "a"),
    Case(Literal[1, 2, "a"], among(1, 2, 3, "a"), 1),
    Case(Colour, among("red", "5", "RED"), Colour.RED),
    Case(Level, among(1, 2, 3, "LOW"), Level.LOW),
    Case(datetime.date, among("2024-02-29", "1999-12-31", "2023-02-29", "2024", "2024-1-2"), datetime.date(2020, 1, 2)),
    Case(datetime.datetime, among("2024-02-29T01:02:03Z", "2024-02-29T01:02:03.5+08:00", "2024-02-29", "2024")),
    Case(uuid.UUID, among(str(uuid.UUID(int=10)), str(uuid.UUID(int=11)).upper(), "123"), uuid.UUID(int=1)),
    Case(Decimal, among("19.99", "-3", "1234567890123456789.5", 19.99, 7, 0.1 + 0.2, "NaN"), Decimal("1.5")),
]


def near(values):
    """Mostly the values; now and then as JSON text, or something else altogether."""
    return st.integers(0, 11).flatmap(lambda n: {10: values.map(json.dumps), 11: strays}.get(n, values))


def bounded(bound):
    small = st.integers(0, 2)
    limits = st.fixed_dictionaries({}, optional={"multiple_of": among(2, 3)}).flatmap(
        lambda more: st.builds(
            lambda low, a, high, b: {low: a, high: a + b + 2, **more},
            among("ge", "gt"),
            small,
            among("le", "lt"),
            small,
        )
    )
    words = among({"min_length": 1}, {"max_length": 2}, {"pattern": "^a"}, {"pattern": "b1?$", "max_length": 3})
    return st.one_of(
        limits.map(lambda given: Case(Annotated[int, bound(**given)], integers)),
        limits.map(lambda given: Case(Annotated[float, bound(**given)], numbers)),
        words.map(lambda given: Case(Annotated[str, bound(**given)], texts)),
    )


def containers(case, bound):
    items = st.lists(near(case.values), max_size=3)
    return among(
        Case(list[case.hint], items),
        Case(Annotated[list[case.hint], bound(min_length=1, max_length=2)], items),
        Case(tuple[case.hint, ...], items),
        Case(tuple[case.hint, int], st.tuples(near(case.values), near(integers)).map(list) | items),
        Case(dict[str, case.hint], st.dictionaries(texts, near(case.values), max_size=2)),
    )


def set_of(case):
    return Case(set[case.hint], st.lists(near(case.values), max_size=3))


def union(cases):
    hint = functools.reduce(operator.or_, [case.hint for case in cases])
    return Case(hint, st.one_of([case.values for case in cases]), cases[0].default)


def optional(case):
    return Case(case.hint | None, case.values | st.none(), case.default)


def fields(cases):
    """By name, a case and its default. One with no default of its own type may have None."""

    def field(case, has_default):
        if not has_default:
            return case, REQUIRED
        return (optional(case), None) if case.default is None else (case, case.default)

    return st.lists(st.builds(field, cases, st.booleans()), min_size=1, max_size=3).map(
        lambda found: dict(zip("abc", found, strict=False))
    )


@st.composite
def objects(draw, fields):
    value = {}
    for name, (case, default) in fields.items():
        if draw(st.integers(0, 19)) < (19 if default is REQUIRED else 14):
            value[name] = draw(near(case.values))
    return value | ({"z": 1} if draw(st.integers(0, 19)) == 19 else {})


def record(kind, fields):
    name = f"{kind}_{next(serial)}_{'_'.join(fields)}"
    specs = [
        (key, case.hint) if default is REQUIRED else (key, case.hint, default)
        for key, (case, default) in fields.items()
    ]
    if kind == "dataclass":
        hint = dataclasses.make_dataclass(name, specs, kw_only=True)
    elif kind == "Struct":
        hint = msgspec.defstruct(name, specs, kw_only=True)
    elif kind == "model":
        hint = pydantic.create_model(name, **{key: (hint, *(default or [...])) for key, hint, *default in specs})
    else:
        hint = typing_extensions.TypedDict(
            name, {key: NotRequired[hint] if rest else hint for key, hint, *rest in specs}
        )
    return Case(hint, objects(fields))


def cases(bound, records):
    scalars = st.sampled_from(SCALARS)

    def larger(smaller):
        return st.one_of(
            smaller.flatmap(lambda case: containers(case, bound)),
            smaller.map(optional),
            st.lists(smaller, min_size=2, max_size=2).map(union),
            st.builds(record, st.sampled_from(records), fields(smaller)),
        )

    return st.recursive(scalars | bounded(bound) | scalars.map(set_of), larger, max_leaves=4)


# As docs/authoring.md has it, a hint that pydantic serves takes Field in place of Meta, and no Struct.
FAMILIES = {
    "msgspec": fields(cases(msgspec.Meta, ["dataclass", "TypedDict", "Struct"])),
    "pydantic": fields(cases(pydantic.Field, ["dataclass", "TypedDict", "model"])),
}
