"""Keeps a tool's result within what a model can take. The rest is stored, to be read a page at a time."""

import io
from collections.abc import Awaitable
from typing import IO, Any

from ..calls.call import Call, Handler, Middleware
from ..protocol import json
from ..protocol.content import Content, ResourceLink, Result, Spilled, text_of
from ..protocol.errors import SetupError, ToolError
from ..store.store import StoreError
from . import shelf
from .pages import cut

DEFAULT_BYTES = 48_000  # hosts cut a result at about 50,000 characters
MIN_BYTES = 2_000


def max_result_bytes(limit: int) -> Middleware:
    """Gives the calls that pass through it another budget. The innermost wins."""
    if not limit >= MIN_BYTES:
        raise SetupError(f"max_result_bytes must be at least {MIN_BYTES}, to leave room for a notice.")

    def set_budget(call: Call, next: Handler) -> Awaitable[Result[Any]]:
        call.exchange.budget = limit
        return next(call)

    return set_budget


async def budget(call: Call, next: Handler) -> Result[Any]:
    is_tool = call.method == "tools/call"
    try:
        result = await next(call)
    except ToolError as error:
        room = (call.exchange.budget or DEFAULT_BYTES) // 2
        error.message, error.hint = (
            _shortened(error.message, room),
            error.hint and _shortened(str(error.hint), room // 2),
        )
        if error.data is not None and len(json.encode(error.data)) > 2 * room:
            error.data = {"notice": "The error's data was too large to send."}
        raise
    limit = call.exchange.budget or DEFAULT_BYTES
    text_size, structured = result.measure(), result.structured_json() or b""
    if not is_tool or (text_size <= limit and len(structured) <= limit):
        return result
    with _whole(result, structured) as source:
        reply = await _store(call, source, limit)
    reply.content += [part for part in result.content if _is_media(part)]
    reply.is_error, reply.meta, reply.size = result.is_error, result.meta, result.size
    if reply.is_error:
        reply.structured = None
    return reply


def _whole(result: Result[Any], structured: bytes) -> IO[bytes]:
    """All the text, and then the structured half if that is not the same."""
    text = result.text.encode(errors="replace")
    source = next((part.file for part in result.content if isinstance(part, Spilled)), None) or io.BytesIO()
    for part in (text, b"" if structured in (text, b'{"result":%b}' % text) else structured):
        if part:
            source.write(b"\n\n" + part if source.seek(0, io.SEEK_END) else part)
    return source


async def _store(call: Call, source: IO[bytes], limit: int) -> Result[Any]:
    source.seek(0)
    beginning = cut(shelf.head(source, limit // 4), 0, limit // 4)
    try:
        handle, size = await shelf.put(call.exchange, source, limit)
    except StoreError:
        message = (
            f"The tool ran, but its result has {source.seek(0, io.SEEK_END)} bytes and the server could not keep it. "
            "This is its beginning. If the call is safe to repeat, ask for less at a time."
        )
        return Result.of_notice("too_large", [beginning.text, f"[{message}]"], message, beginning=beginning.text)
    message = (
        f"The result has {size} bytes, and this is its beginning{beginning.remark}. For more, call "
        f"read_result(handle={json.brief(handle)}, offset={beginning.end}) "
        f"within {shelf.life(call.exchange) // 60} minutes."
    )
    link = ResourceLink(shelf.uri(handle), "The whole result", size=size)
    details = {"total_bytes": size, "handle": handle, "next_offset": beginning.end, "uri": link.uri}
    return Result.of_notice(
        "too_large", [beginning.text, f"[{message}]", link], message, **details, beginning=beginning.text
    )


def _is_media(part: Content) -> bool:
    return text_of(part) is None and not isinstance(part, Spilled)


def _shortened(message: str, room: int) -> str:
    if len(message) * 4 <= room or len(data := message.encode(errors="replace")) <= room:
        return message
    start, end = data[: room // 2].decode(errors="ignore"), data[-room // 2 :].decode(errors="ignore")
    return f"{start}\n[{len(data) - room} bytes left out]\n{end}"
