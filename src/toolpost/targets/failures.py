"""Says why a connection failed, and what to try next."""

import httpx2
from mcp import MCPError
from mcp.shared.exceptions import ConnectionClosedError

from toolpost import SetupError
from toolpost.targets import Target


def root_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def while_connecting(target: Target, error: BaseException, seconds: float) -> str:
    name = target.text
    match error:
        case TimeoutError():
            return (
                f"{name} did not answer in {seconds:g} s. Check that it is an MCP server, or raise --timeout."
            )
        case FileNotFoundError() if target.command:
            return f"Command not found: {target.command[0]}. Install it, or give its full path."
        case OSError() if target.command:
            return (
                f"Cannot start {target.command[0]}: {error.strerror}. "
                "Name a program, as in: -- python server.py"
            )
        case ConnectionClosedError() if target.command:
            return f"{name} exited before it answered. Run it alone to see why; it must serve MCP on stdio."
        case httpx2.TransportError() | httpx2.InvalidURL():
            return (
                f"Cannot connect to {name} ({_words(error)}). "
                "Check the address, and that the server is running."
            )
        case MCPError() if target.is_remote and not target.command:
            return (
                f"{name} did not answer as an MCP server ({_words(error)}). "
                "Check the URL; its path is usually /mcp."
            )
    return f"{name} failed to start: {_words(error)}"


def while_using(target: Target, error: BaseException, seconds: float) -> str:
    match error:
        case TimeoutError():
            return (
                f"No answer in {seconds:g} s; the request may still take effect. "
                "Raise --timeout to wait longer."
            )
        case ConnectionClosedError() | httpx2.TransportError():
            return (
                f"Lost the connection to {target.text}; the request may have taken effect. "
                "See the server's log."
            )
    return _words(error)


def _words(error: BaseException) -> str:
    if isinstance(error, MCPError | SetupError | httpx2.TransportError) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
