"""Serves a download link. The link is the credential, since the browser that follows it has no other."""

import re
from urllib.parse import quote

from ...calls.call import Call
from ...calls.caller import Caller
from ...calls.exchange import Exchange, NoChannel
from ...guards.audit import Audit
from ...guards.downloads import Stored
from ...protocol.content import Result
from ...store.store import Store, StoreError
from .asgi import Header, HttpRequest, Refusal, until_disconnect


async def serve(handle: str, method: str, request: HttpRequest, store: Store, audit: Audit) -> None:
    try:
        stored = await Stored.find(store, handle)
    except StoreError:
        raise Refusal(503, "The server cannot reach its store just now. Try again shortly.") from None
    if stored is None:
        raise Refusal(404, "This link has expired, or was never valid. Ask for the file again.")
    channel = NoChannel()
    channel.address = request.address
    exchange = Exchange(request.loop, channel, store, Caller(stored.caller, source=stored.source, user=stored.user))

    async def stream() -> None:
        async for chunk in stored.chunks(store):
            await request.send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def send_file(call: Call) -> Result[None]:
        exchange.cancelled = await until_disconnect(request.receive, stream())
        result: Result[None] = Result()
        result.notice_kind, result.size = "file", stored.size
        return result

    await request.send({"type": "http.response.start", "status": 200, "headers": _headers(stored)})
    if method == "GET":
        await audit(Call("download", stored.name, {}, exchange), send_file)
    if not exchange.cancelled:
        await request.send({"type": "http.response.body"})


def _headers(stored: Stored) -> list[Header]:
    """A browser saves the file, and never runs it as a page of this site."""
    plain = re.sub(r"[^\w .()+-]", "_", stored.name, flags=re.ASCII)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(stored.name, safe='')}"
    return [
        (b"content-type", stored.mime_type.strip().encode()),
        (b"content-length", b"%d" % stored.size),
        (b"content-disposition", disposition.encode()),
        (b"content-security-policy", b"sandbox"),
        (b"x-content-type-options", b"nosniff"),
        (b"cache-control", b"no-store"),
    ]
