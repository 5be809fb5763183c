"""Turns a client's messages into calls and replies, whatever the transport.

Each request gets exactly one reply, or none if it was cancelled. A stateless request brings its revision and
capabilities with it; for the handshake revisions the session remembers them.
"""

import asyncio
from typing import Any

from ..calls.call import Call
from ..calls.exchange import Channel, Exchange
from ..calls.failures import explain
from ..catalog.nearest import suggestion
from ..catalog.service import Service
from ..protocol import json, messages, revisions, shapes
from ..protocol.errors import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    ProtocolError,
    ToolError,
)
from ..protocol.json import Object
from ..protocol.messages import Id, Incoming, Invalid, Request
from ..protocol.params import Envelope, envelope_of, field
from . import discovery


class Session:
    def __init__(
        self, service: Service, loop: asyncio.AbstractEventLoop, revision: str | None = None
    ) -> None:
        self.service = service
        self.revision = revision
        self.capabilities: Object = {}
        self.log_level = "info"
        self.running: dict[Id | None, tuple[asyncio.Task[None], Exchange]] = {}
        self._loop = loop

    def receive(self, message: Incoming, channel: Channel) -> None:
        """Take a message. `channel.finish` is called once for it, now or later."""
        if isinstance(message, Request) and message.id is not None:
            self._begin(message, channel)
        elif isinstance(message, Invalid):
            self._refuse(message.id, message.error, channel, 400)
        else:
            if isinstance(message, Request) and message.method == "notifications/cancelled":
                self.cancel(message.params.get("requestId"))
            channel.finish(None, 202)

    def cancel(self, id: Any) -> None:
        if messages.is_id(id) and id in self.running:
            task, exchange = self.running.pop(id)
            task.cancel()
            exchange.finish(None)

    async def close(self, grace: float) -> None:
        """Let calls finish for `grace` seconds, then cancel the rest and let them clean up briefly."""
        tasks = [task for task, _ in self.running.values()]
        if tasks:
            await asyncio.wait(tasks, timeout=grace)
            for id in list(self.running):
                self.cancel(id)
            await asyncio.wait(tasks, timeout=0.25)

    def _begin(self, request: Request, channel: Channel) -> None:
        try:
            exchange = self._open(request, channel)
        except ProtocolError as error:
            self._refuse(request.id, error, channel, 400)
            return
        method = request.method
        try:
            if exchange.revision not in revisions.METHODS.get(method, ()):
                raise _unknown_method(method, exchange.revision)
            if method in self.service.registries:
                task = self._loop.create_task(self._serve(_call(request, exchange)))
                self.running[request.id] = (task, exchange)
            else:
                self._reply(exchange, method, self._answer(request, exchange.revision))
        except ProtocolError as error:
            self._fail(exchange, error)

    def _open(self, request: Request, channel: Channel) -> Exchange:
        if request.id in self.running:
            raise ProtocolError(INVALID_REQUEST, "A request with this id is still running. Use a new id.")
        revision = self.revision
        if revision is None and request.method in ("initialize", "ping"):
            revision = revisions.HANDSHAKE[-1]
        handshake = Envelope(revision, self.capabilities, self.log_level) if revision else None
        envelope, progress_token = envelope_of(request.params, handshake)
        return Exchange(self._loop, channel, request.id, *envelope, progress_token)

    def _answer(self, request: Request, revision: str) -> Object:
        """The result of a method that runs none of the author's code."""
        match request.method:
            case "initialize":
                wanted = field(request.params, "protocolVersion", str)
                self.capabilities = field(request.params, "capabilities", dict, {})
                self.revision = wanted if wanted in revisions.HANDSHAKE else revisions.HANDSHAKE[-1]
                return discovery.initialized(self.service, self.revision)
            case "server/discover":
                return discovery.discovered(self.service)
            case "logging/setLevel":
                self.log_level = field(request.params, "level", str, choices=revisions.LOG_LEVELS)
                return {}
            case "ping":
                return {}
        return discovery.listed(self.service, request.method, request.params, revision)

    async def _serve(self, call: Call) -> None:
        exchange, method, name = call.exchange, call.method, call.name
        try:
            try:
                body = shapes.result(method, await self.service.handle(call), exchange.revision)
            except ToolError as error:
                body = shapes.failure(method, name, error, exchange.revision)
            self._reply(exchange, method, body)
        except ProtocolError as error:
            self._fail(exchange, error)
        except Exception as error:  # a result made by hand that does not encode
            self._fail(exchange, ProtocolError(INTERNAL_ERROR, str(explain(error, name))))

    def _reply(self, exchange: Exchange, method: str, body: Object) -> None:
        if exchange.revision in revisions.STATELESS:
            discovery.stamp(self.service, method, body)
        self._finish(exchange, messages.result(exchange.id, body), 200)

    def _fail(self, exchange: Exchange, error: ProtocolError) -> None:
        is_missing = error.code == METHOD_NOT_FOUND and exchange.revision in revisions.STATELESS
        self._finish(exchange, messages.error(exchange.id, error), 404 if is_missing else 200)

    def _finish(self, exchange: Exchange, reply: bytes, status: int) -> None:
        if not exchange.finished:
            self.running.pop(exchange.id, None)
            exchange.finish(reply, status)

    def _refuse(self, id: Id | None, error: ProtocolError, channel: Channel, status: int) -> None:
        null_id = self.revision is not None and self.revision < revisions.ERRORS_WITHOUT_ID
        channel.finish(messages.error(id, error, null_id=null_id), status)


def _call(request: Request, exchange: Exchange) -> Call:
    if request.method == "resources/read":
        return Call(request.method, field(request.params, "uri", str), {}, exchange)
    name, arguments = field(request.params, "name", str), field(request.params, "arguments", dict, {})
    return Call(request.method, name, arguments, exchange)


def _unknown_method(method: str, revision: str) -> ProtocolError:
    methods = [name for name, served in revisions.METHODS.items() if revision in served]
    advice = suggestion(method, methods, "method")
    return ProtocolError(METHOD_NOT_FOUND, f"There is no method {json.brief(method)} in {revision}. {advice}")
