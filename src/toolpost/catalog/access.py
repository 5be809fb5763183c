"""Which entries a caller may use, and so is shown."""

from ..calls.caller import Caller
from ..protocol import json
from ..protocol.errors import FORBIDDEN, ProtocolError
from .entry import Entry


def needed(entry: Entry, caller: Caller) -> tuple[str, ...]:
    if entry.scopes is not None:
        return entry.scopes
    return (entry.key,) if caller.restricted else ()


def may_use(entry: Entry, caller: Caller) -> bool:
    return not caller.lacks(needed(entry, caller))


def check(entry: Entry, caller: Caller) -> None:
    if not may_use(entry, caller):
        scopes = needed(entry, caller)
        raise ProtocolError(
            FORBIDDEN,
            f"{json.brief(entry.key)} needs the scopes {json.brief(scopes, 500)}, and {json.brief(caller.name)} "
            "has not been granted them. Tell the user; another try will not help.",
            {"requiredScopes": scopes},
        )
