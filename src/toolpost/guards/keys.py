"""Names for things in the store."""

import base64
import os
from typing import Any

import msgspec

from ..calls.call import Call


def unguessable() -> str:
    """32 letters and digits, since a shell would take a leading "-" for an option."""
    return base64.b32encode(os.urandom(20)).decode()


def digest(*parts: Any) -> str:
    import hashlib

    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()


def inputs_of(call: Call) -> tuple[Any, ...]:
    """All that a checked call's outcome depends on, bar the caller."""
    answers = {key: (each.action, each.value) for key, each in call.exchange.answers.items() if key != "confirm"}
    return call.exchange.name, call.arguments, answers
