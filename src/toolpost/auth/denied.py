"""The ways in which a request is turned away."""

import logging

log = logging.getLogger("toolpost")


class Denied(Exception):
    """
    Attributes:
        status: The HTTP status: 400, 401, 403 or 503.
        message: What the client is told.
        error: The code from RFC 6750, if one applies.
        reason: What only the log is told. It never holds a credential.
    """

    def __init__(self, status: int, message: str, error: str | None = None, *, reason: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.error = error
        self.reason = reason


def bad_token(reason: str) -> Denied:
    return Denied(401, "The token was refused. The server's log says why.", "invalid_token", reason=reason)


def unavailable(reason: str) -> Denied:
    return Denied(503, "The server cannot check credentials just now. Try again shortly.", reason=reason)
