"""The built-in tool and resource that give out stored results."""

from typing import Annotated, Any

from msgspec import Meta

from ..calls.exchange import Exchange, running
from ..protocol import json
from ..protocol.content import EmbeddedResource, Result
from ..protocol.errors import CallerError
from . import deadline, shelf
from .pages import CONTEXT_BYTES, Page, cut

NOTICE_BYTES = 400
RESOURCE_PAGE_BYTES = 8 * 1024 * 1024

Offset = Annotated[int, Meta(ge=0)]


async def read_result(
    handle: Annotated[str, "As that reply gave it."],
    offset: Annotated[Offset, "Where to start, in bytes. Each page gives the next offset."] = 0,
) -> Result[Any]:
    """Read on in a result that was too large, or wait for a job's. Use it only with a handle from a reply."""
    exchange = running()
    if exchange.service.has_jobs:
        from ..jobs import handles

        deadline.reschedule(exchange, deadline.DEFAULT_SECONDS)  # longer than the wait
        if outcome := await handles.read(exchange, handle):
            return outcome
    size, exchange.budget = await shelf.label(exchange, handle)
    page = await _page(exchange, handle, offset, size, exchange.budget - NOTICE_BYTES)
    following = page.end if page.end < size else None
    step = f"Next: read_result(handle={json.brief(handle)}, offset={following})." if following else "That is the end."
    data = {"base64" if page.is_base64 else "text": page.text, "offset": page.start, "next_offset": following}
    notice = f"[Bytes {page.start} to {page.end} of {size}{page.remark}. {step}]"
    return Result([page.text, notice], data | {"total_bytes": size})


async def stored_result(handle: str, offset: Offset = 0) -> list[EmbeddedResource]:
    exchange, uri = running(), shelf.uri(handle)
    size, _ = await shelf.label(exchange, handle)
    page = await _page(exchange, handle, offset, size, RESOURCE_PAGE_BYTES)
    content = await shelf.read(exchange, handle, page.start, page.end) if page.is_base64 else page.text
    parts = [EmbeddedResource(uri, content, "application/octet-stream" if page.is_base64 else "text/plain")]
    if page.end < size:
        rest = f"{uri}?offset={page.end}"
        parts.append(
            EmbeddedResource(rest, f"[Bytes {page.start} to {page.end} of {size}. Next: {rest}]", "text/plain")
        )
    return parts


async def _page(exchange: Exchange, handle: str, offset: int, size: int, room: int) -> Page:
    if offset > size:
        raise CallerError(f"The offset {offset} is past the end: the result has {size} bytes.", hint="Use a lower one.")
    base, end = max(0, offset - CONTEXT_BYTES), min(size, offset + room)
    page = cut(await shelf.read(exchange, handle, base, end), offset - base, room, is_last=end == size)
    return page._replace(start=base + page.start, end=base + page.end)
