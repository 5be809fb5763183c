"""Says, in words for a model, how a value differs from its schema."""

import datetime
import decimal
import uuid
from typing import Any, NamedTuple

from ..protocol import json
from ..protocol.json import Location, Object
from .nearest import listed, nearest

MAX_FAULTS = 50

# The formats that are checked: the type that reads each, and how to ask for it.
FORMATS: dict[str, tuple[type, str]] = {
    "date": (datetime.date, 'a date as YYYY-MM-DD, such as "2025-03-04"'),
    "date-time": (datetime.datetime, 'a date and time such as "2025-03-04T15:30:00Z"'),
    "time": (datetime.time, 'a time as HH:MM:SS, such as "15:30:00"'),
    "duration": (datetime.timedelta, 'an ISO 8601 duration such as "PT1H30M"'),
    "uuid": (uuid.UUID, 'a UUID such as "123e4567-e89b-12d3-a456-426614174000"'),
    "decimal": (decimal.Decimal, 'a decimal number in a string, such as "19.99"'),
}

_TYPES = {
    "null": "null",
    "boolean": "true or false",
    "integer": "an integer",
    "number": "a number",
    "string": "a string",
    "array": "an array",
    "object": "an object",
}
_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "pattern": "matching {}",
    "minItems": "length at least {}",
    "maxItems": "length at most {}",
    "minProperties": "at least {} keys",
    "maxProperties": "at most {} keys",
    "contentEncoding": "in {}",
}


class Fault(NamedTuple):
    location: Location
    problem: str


class Misfit(Exception):
    def __init__(self, faults: list[Fault]) -> None:
        self.faults = faults

    def within(self, step: str | int) -> list[Fault]:
        return [Fault((step, *location), problem) for location, problem in self.faults]

    def __str__(self) -> str:
        lines = [f"- {json.pointer(where) or 'the value'}: {what}" for where, what in self.faults[:MAX_FAULTS]]
        if len(self.faults) >= MAX_FAULTS:
            lines.append(f"Checking stopped at {MAX_FAULTS} faults.")
        return "\n".join(lines)


def mismatch(value: Any, schema: Object) -> Misfit:
    problem = f"got {json.brief(value)}; expected {expected(schema)}."
    choices = [choice for option in schema.get("anyOf", [schema]) for choice in option.get("enum", ())]
    if isinstance(value, str) and (meant := nearest(value, [c for c in choices if isinstance(c, str)])):
        problem += f" Did you mean {json.brief(meant)}?"
    return Misfit([Fault((), problem)])


def expected(schema: Object) -> str:
    if "anyOf" in schema:
        return ", or ".join(dict.fromkeys(map(expected, schema["anyOf"])))
    if "enum" in schema:
        return f"one of {listed(schema['enum'])}" if len(schema["enum"]) > 1 else listed(schema["enum"])
    if schema.get("format") in FORMATS:
        return FORMATS[schema["format"]][1]
    words = _TYPES.get(schema.get("type", "object" if "$ref" in schema else ""), "any value")
    if schema.get("properties"):
        words += f" with the keys {listed(schema['properties'])}"
    elif "prefixItems" in schema:
        words += f" of [{', '.join(map(expected, schema['prefixItems']))}]"
    elif schema.get("items"):
        words += f" in which each item is {expected(schema['items'])}"
    bounds = [phrase.format(schema[keyword]) for keyword, phrase in _BOUNDS.items() if keyword in schema]
    return f"{words} ({', '.join(bounds)})" if bounds else words
