"""Finds the arguments whose schema marks them `writeOnly`, as that of a Secret does."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..protocol import json
from ..protocol.json import Object


def with_secrets(schema: Object) -> Object | None:
    """The schema, if it has any."""
    return schema if b'"writeOnly":true' in json.encode(schema) else None


def secret_values(value: Any, schema: Any, root: Object) -> Iterator[str]:
    """For unchecked arguments. An unknown key's value counts, since it may be a secret under a misspelt name."""
    if not isinstance(schema, dict):
        yield from _texts(value) if schema is False else ()
        return
    if schema.get("writeOnly"):
        yield from _texts(value)
        return
    if name := schema.get("$ref", "").rpartition("/")[2]:
        yield from secret_values(value, root.get("$defs", {}).get(name), root)
    for option in schema.get("anyOf", ()):
        yield from secret_values(value, option, root)
    if isinstance(value, str) and schema.get("type") in ("object", "array"):
        with contextlib.suppress(ValueError):
            value = json.decode(value.encode())
    if isinstance(value, dict):
        for key, item in value.items():
            yield from secret_values(
                item, schema.get("properties", {}).get(key, schema.get("additionalProperties")), root
            )
    elif isinstance(value, list):
        for item in value:
            yield from secret_values(item, schema.get("items"), root)


def _texts(value: Any) -> Iterator[str]:
    for level in json.levels(value):
        yield from (str(item) for item in level if type(item) in (str, int, float))
