"""Checks and encodes a table of plain records in C.

Reading a value into Structs of the declared shape does all that `values.py` and `rules.py` would: it checks
each type, refuses NaN and leaves out undeclared fields. What it refuses goes to them, to convert or to explain.
"""

import dataclasses
import datetime
import enum
import functools
import operator
import sys
import uuid
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin, is_typeddict

import msgspec

from ..protocol import json
from . import hints

_FINITE = int | Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_AS_THEY_ARE = (str, int, bool, type(None), datetime.date, datetime.datetime, uuid.UUID, Literal)


def encoder(hint: Any) -> Callable[[Any], bytes | None] | None:
    """For a hint that holds a list and is plain enough, a function that gives a value's JSON if it fits."""
    parts = list(hints.parts(hint))
    if list not in parts or any(hints.has_bounds(part) or hints.is_pydantic(part) for part in parts):
        return None
    try:
        shape = _shape(hint, ())
        msgspec.json.Decoder(shape)  # refuses a union that it cannot tell apart
    except TypeError:
        return None

    def encode(value: Any) -> bytes | None:
        try:
            return json.encode(msgspec.convert(value, shape, from_attributes=True))
        except (TypeError, ValueError):
            return None

    return encode


def _shape(hint: Any, within: tuple[type, ...]) -> Any:
    if len(members := hints.members(hint)) > 1:
        return functools.reduce(operator.or_, (_shape(member, within) for member in members))
    [hint] = members
    if hint is float:
        return _FINITE
    if (get_origin(hint) or hint) in _AS_THEY_ARE or isinstance(hint, enum.EnumType):
        return hint
    if get_origin(hint) is list:
        return list[_shape(get_args(hint)[0], within)]  # type: ignore[misc]
    if hint in within or not _is_plain_record(hint):
        raise TypeError(hint)
    written = hints.fields(hint)
    names = [field.name for field in dataclasses.fields(hint)] if dataclasses.is_dataclass(hint) else written
    return msgspec.defstruct(
        hint.__name__, [(name, _shape(written[name], (*within, hint))) for name in names], gc=False
    )


def _is_plain_record(hint: Any) -> bool:
    if not isinstance(hint, type) or not hints.fields(hint):
        return False
    if issubclass(hint, msgspec.Struct):
        config = hint.__struct_config__
        is_renamed = hint.__struct_fields__ != hint.__struct_encode_fields__
        return not (is_renamed or config.tag or config.array_like or config.omit_defaults)
    return dataclasses.is_dataclass(hint) or is_typeddict(hint)
