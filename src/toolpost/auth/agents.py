"""Lets a listed agent say which end user it acts for."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..calls.caller import Caller
from ..protocol import json
from .denied import Denied
from .tokens import token_id

MAX_USER_LENGTH = 256


class Agents:
    def __init__(self, agents: Iterable[str], header: str) -> None:
        self._ids = {agent if ":" in agent else token_id(agent) for agent in agents}
        self.header = header.lower()

    def acting_for(self, caller: Caller, value: str) -> Caller:
        """The caller with the user that its header names. Raises Denied."""
        if caller.id not in self._ids:
            reason = f"{json.brief(caller.id)} named an end user, but is not among the agents"
            raise Denied(403, f"Only a listed agent may send {self.header}.", reason=reason)
        try:
            user = value.encode("latin-1").decode()
        except UnicodeError:
            user = ""
        if not (0 < len(user) <= MAX_USER_LENGTH and user.isprintable()):
            message = f"{self.header} must be 1 to {MAX_USER_LENGTH} printable characters, in UTF-8."
            raise Denied(400, message, "invalid_request")
        return replace(caller, user=user)
