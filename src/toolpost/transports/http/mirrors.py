"""Checks the headers that repeat parts of a stateless request, since proxies route by them."""

import base64
import contextlib
import re
from collections.abc import Mapping

from ...catalog.registry import Registry
from ...protocol import json
from ...protocol.errors import HEADER_MISMATCH, ProtocolError
from ...protocol.messages import Request
from ...protocol.revisions import TASK_METHODS
from .asgi import Refusal

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"} | dict.fromkeys(
    TASK_METHODS, "taskId"
)


def check(request: Request, version: str, headers: Mapping[str, str], tools: Registry) -> None:
    if (sent := headers.get("mcp-protocol-version")) != version:
        raise _differs(request, "MCP-Protocol-Version", sent, version)
    if (sent := headers.get("mcp-method")) != request.method:
        raise _differs(request, "Mcp-Method", sent, request.method)
    if request.method in _NAMED_BY and type(name := request.params.get(_NAMED_BY[request.method])) is str:
        if (sent := _decoded(request, "Mcp-Name", headers.get("mcp-name"))) != name:
            raise _differs(request, "Mcp-Name", sent, name)
        if request.method == "tools/call" and (tool := tools.peek(name)) and tool.mirrors:
            for label, path in tool.mirrors.items():
                _check_argument(request, f"Mcp-Param-{label}", headers, path)


def _check_argument(request: Request, header: str, headers: Mapping[str, str], path: tuple[str, ...]) -> None:
    value = request.params.get("arguments")
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    sent = _decoded(request, header, headers.get(header.lower()))
    if value is None:
        if sent is not None:
            raise _mismatch(request, f"The header {header} is there, but its argument is not.")
    elif type(value) not in (int, float) or not _is_number(sent, value):
        wanted = value if isinstance(value, str) else json.encode(value).decode()
        if sent != wanted:
            raise _differs(request, header, sent, wanted)


def _is_number(text: str | None, number: float) -> bool:
    return bool(text and re.fullmatch(r"-?[0-9]{1,40}(\.0+)?", text) and int(text.partition(".")[0]) == number)


def _differs(request: Request, header: str, sent: str | None, wanted: str) -> Refusal:
    got = "it is missing" if sent is None else f"got {json.brief(sent)}"
    return _mismatch(request, f"The header {header} must be {json.brief(wanted)}, as in the body; {got}.")


def _decoded(request: Request, header: str, value: str | None) -> str | None:
    if value is None or (value.isascii() and not (value.startswith("=?base64?") and value.endswith("?="))):
        return value
    with contextlib.suppress(ValueError):
        if value.isascii():
            return base64.b64decode(value[9:-2], validate=True).decode()
    raise _mismatch(request, f"The header {header} must be ASCII, or =?base64?<UTF-8 in Base64>?=.")


def _mismatch(request: Request, message: str) -> Refusal:
    return Refusal(400, ProtocolError(HEADER_MISMATCH, message), request.id)
