"""Names for things in the store."""

import base64
import os
from typing import Any

import msgspec


def unguessable() -> str:
    """32 letters and digits, since a shell would take a leading "-" for an option."""
    return base64.b32encode(os.urandom(20)).decode()


def digest(*parts: Any) -> str:
    import hashlib

    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()
