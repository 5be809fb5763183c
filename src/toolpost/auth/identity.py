"""What a credential proves."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..calls.caller import Caller


class Identity(NamedTuple):
    """
    Attributes:
        groups: What roles know the caller by, beside its id.
        until: The time up to which the same credential need not be checked again.
    """

    caller: Caller
    groups: tuple[str, ...] = ()
    until: float = 0


def strings_at(claims: Mapping[str, Any], path: str) -> tuple[str, ...]:
    """The string or strings of a claim. Unless a claim has that very name, dots lead into objects."""
    value: Any = claims
    for step in [path] if path in claims else path.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return tuple(item for item in items if isinstance(item, str))
