"""Suggests the name that was probably meant."""

import re
from collections.abc import Collection

from ..protocol import json

MAX_LISTED = 20


def nearest(wrong: str, names: Collection[str]) -> str | None:
    import difflib

    folded = {_fold(name): name for name in names}
    key = _fold(wrong[:200])
    close = difflib.get_close_matches(key, folded, n=1) or [
        name for name in folded if min(len(name), len(key)) > 2 and (key in name or name in key)
    ]
    return folded[close[0]] if close else None


def suggestion(wrong: str, names: Collection[str], noun: str) -> str:
    """A sentence that gives the nearest name or else lists the names."""
    if meant := nearest(wrong, names):
        return f"Did you mean {json.brief(meant, 200)}?"
    return f"The {noun}s are {listed(names)}." if names else f"There are no {noun}s."


def listed(values: Collection[object]) -> str:
    shown = ", ".join(json.brief(value, 200) for value in list(values)[:MAX_LISTED])
    return shown if len(values) <= MAX_LISTED else f"{shown} and {len(values) - MAX_LISTED} more"


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())
