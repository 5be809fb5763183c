"""Errors. The type says who is at fault."""

from typing import Any, ClassVar

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022
FORBIDDEN = 403  # these two are our own, outside the range that JSON-RPC reserves
OVERLOADED = 503


class SetupError(ValueError):
    """A server cannot be built or started as written."""


class ProtocolError(Exception):
    """Becomes a JSON-RPC error, which hosts may not show to the model."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(code, message, data)
        self.code = code
        self.message = message
        self.data = data

    def __str__(self) -> str:
        return self.message


class ToolError(Exception):
    """A failure for the model to read.

    Args:
        message: What happened, and why.
        hint: What to do next.
        retry_after: Seconds to wait before another try.
        data: Details for client programs; the model does not see them.
        no_effect: Vouches that nothing was changed, so that an idempotency key or a confirmation stays unused.
    """

    kind: ClassVar[str] = "tool"

    def __init__(
        self,
        message: str,
        *,
        hint: str | None = None,
        retry_after: float | None = None,
        data: Any = None,
        no_effect: bool = False,
    ) -> None:
        super().__init__(message)
        self.message = str(message)
        self.hint = hint
        self.retry_after = retry_after
        self.data = data
        self.no_effect = no_effect

    def __str__(self) -> str:
        wait = None if self.retry_after is None else f"Try again in {self.retry_after:.10g} s."
        return "\n".join(str(part) for part in (self.message, self.hint, wait) if part)


class CallerError(ToolError):
    """The request is at fault, so another one may work."""

    kind = "caller"


class ServerError(ToolError):
    """The server is at fault, so other arguments will not help."""

    kind = "server"


class DependencyError(ToolError):
    """Something that the server relies on is at fault, so the same request may work later."""

    kind = "dependency"


class BadArguments(CallerError):
    """The arguments do not fit the signature. The body has not run."""
