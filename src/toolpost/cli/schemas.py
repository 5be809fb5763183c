"""Reads what a shell needs from any server's input schema, which may be indirect or malformed."""

from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def parameters(root: Schema) -> dict[str, object]:
    """The schema of each named argument."""
    return {
        name: schema
        for branch in _branches(root, root, set())
        if isinstance(properties := branch.get("properties"), dict)
        for name, schema in properties.items()
    }


def types(schema: object, root: Schema) -> list[str]:
    """The JSON types that a schema names, other than null. None at all means any."""
    found: list[object] = []
    for branch in _branches(schema, root, set()):
        found += _as_list(branch.get("type"))
        found += [_JSON_TYPES.get(type(value)) for value in [*_as_list(branch.get("enum")), branch.get("const")]]
    return list(dict.fromkeys(name for name in found if isinstance(name, str) and name != "null"))


def _branches(schema: object, root: Schema, seen: set[int]) -> Iterator[Schema]:
    """The schema, and each one that it refers to or combines."""
    if isinstance(schema, dict) and id(schema) not in seen:
        seen.add(id(schema))
        yield schema
        yield from _branches(_referent(schema.get("$ref"), root), root, seen)
        for keyword in ("anyOf", "oneOf", "allOf"):
            for member in _as_list(schema.get(keyword)):
                yield from _branches(member, root, seen)


def _referent(reference: object, root: Schema) -> object:
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return None
    node: object = root
    for key in reference.split("/")[1:]:
        node = node.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
