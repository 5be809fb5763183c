"""uvicorn's connection, made to name the client's certificate and to send a response in one system call, not two."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from . import tls

_JSON_FOLLOWS = b"content-type: application/json\r\n\r\n"  # as `asgi.respond` ends a head that has a body


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = _Joining(transport, self)  # type: ignore[assignment]
        if subject := tls.client_subject(transport):
            self.app_state = self.app_state | {tls.SUBJECT_KEY: subject}


class _Joining:
    def __init__(self, transport: asyncio.Transport, connection: Connection) -> None:
        self.is_closing = transport.is_closing
        self._transport = transport
        self._connection = connection
        self._head = b""

    def write(self, data: bytes) -> None:
        is_head = not self._head and data.endswith(_JSON_FOLLOWS) and data.startswith(b"HTTP/")
        if is_head and self._connection.scope.get("method") == "POST":  # after a HEAD, no body would follow
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
