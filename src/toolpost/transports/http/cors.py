"""Lets a page from an allowed origin read the responses. Cookies are never allowed."""

from .asgi import Event, HttpRequest, Send, respond

_EXPOSED = b"mcp-session-id, mcp-protocol-version, www-authenticate, retry-after, content-disposition"


def readable_by(origin: str, send: Send) -> Send:
    added = [
        (b"access-control-allow-origin", origin.encode("latin-1")),
        (b"access-control-expose-headers", _EXPOSED),
        (b"vary", b"origin"),
    ]

    async def send_with_headers(event: Event) -> None:
        if event["type"] == "http.response.start":
            event["headers"] = [*event.get("headers", ()), *added]
        await send(event)

    return send_with_headers


def is_preflight(method: str, request: HttpRequest) -> bool:
    return method == "OPTIONS" and "access-control-request-method" in request.headers


async def grant(preflight: HttpRequest) -> None:
    """Any header is allowed, since tools name their own."""
    asked = preflight.headers
    granted = [
        (b"access-control-allow-methods", asked["access-control-request-method"].encode("latin-1")),
        (b"access-control-allow-headers", asked.get("access-control-request-headers", "").encode("latin-1")),
        (b"access-control-max-age", b"600"),
    ]
    await respond(preflight.send, 200, b"", granted)
