"""The schema keywords that restrict a single value."""

import functools
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import msgspec

from ..protocol.json import Object
from .faults import FORMATS

Test = Callable[[Any, Any], object]


def tests_for(schema: Object) -> list[tuple[Test, Any]]:
    """Each test with its argument, cheapest first."""
    words = _TESTS if "type" in schema else ["enum"]
    return [(_TESTS[w], schema[w]) for w in words if w in schema and (w != "format" or schema[w] in FORMATS)]


def _is_one_of(value: Any, choices: list[Any]) -> bool:
    return any(value == choice and (type(value) is bool) == (type(choice) is bool) for choice in choices)


def _is_multiple(value: float, step: float) -> bool:
    (a, b), (c, d) = Decimal(str(value)).as_integer_ratio(), Decimal(str(step)).as_integer_ratio()
    return a * d % (b * c) == 0


def _has_format(text: str, name: str) -> bool:
    try:
        value: object = msgspec.convert(text, FORMATS[name][0])
    except msgspec.ValidationError:
        return False
    return not isinstance(value, Decimal) or value.is_finite()


@functools.cache
def _matcher(pattern: str) -> Callable[[str], object]:
    """pydantic's engine takes linear time and knows Unicode. Python's serves the patterns that it lacks."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except SchemaError:
        return re.compile(pattern).search


_TESTS: dict[str, Test] = {
    "enum": _is_one_of,
    "minimum": operator.ge,
    "exclusiveMinimum": operator.gt,
    "maximum": operator.le,
    "exclusiveMaximum": operator.lt,
    **dict.fromkeys(("minLength", "minItems", "minProperties"), lambda value, size: len(value) >= size),
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), lambda value, size: len(value) <= size),
    "multipleOf": _is_multiple,
    "format": _has_format,
    "pattern": lambda value, pattern: _matcher(pattern)(value),
}
