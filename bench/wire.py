"""The messages that every contender is sent, and the replies that it must give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from bench import BenchError

STATELESS = "2026-07-28"
HANDSHAKE = "2025-11-25"

NUMBER = "<n>"
"""Stands for the request's number, so that no two calls or answers are alike."""


@dataclass(frozen=True)
class Work:
    tool: str
    arguments: Mapping[str, object]
    answer: Callable[[int], object]  # from the request's number


_ORDERS = [{"id": n, "customer": f"customer {n}", "total": n + 0.25, "paid": n % 2 == 0} for n in range(200)]

ADDEND = 2
ADD = Work("add", {"a": NUMBER, "b": ADDEND}, lambda n: n + ADDEND)
ADD_SYNC = Work("add_sync", ADD.arguments, ADD.answer)
ORDERS = Work("list_orders", {"limit": len(_ORDERS)}, lambda n: {"orders": _ORDERS})

INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'


def request(revision: str, method: str, number: int | str, **params: object) -> bytes:
    if revision == STATELESS:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": revision,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    return msgspec.json.encode({"jsonrpc": "2.0", "id": number, "method": method, "params": params})


def initialize() -> bytes:
    client = {"name": "bench", "version": "1"}
    return request(HANDSHAKE, "initialize", "open", protocolVersion=HANDSHAKE, capabilities={}, clientInfo=client)


def call_template(revision: str, work: Work) -> bytes:
    """A call with `NUMBER`, unquoted, wherever its number goes."""
    message = request(revision, "tools/call", NUMBER, name=work.tool, arguments=work.arguments)
    return message.replace(msgspec.json.encode(NUMBER), NUMBER.encode())


class Reply(msgspec.Struct):
    id: int | str
    result: dict[str, Any]


def parse(message: bytes) -> Reply:
    try:
        return msgspec.json.decode(message, type=Reply)
    except msgspec.DecodeError:
        raise BenchError(f"Expected a result, got {message[:500]!r}") from None


def check_opening(revision: str, reply: Reply) -> None:
    if revision not in reply.result.get("supportedVersions", [reply.result.get("protocolVersion")]):
        raise BenchError(f"Revision {revision} is not served: {reply}")


def check_tools(reply: Reply) -> None:
    typed = {tool["name"] for tool in reply.result["tools"] if "outputSchema" in tool}
    if missing := {ADD.tool, ADD_SYNC.tool, ORDERS.tool} - typed:
        raise BenchError(f"Not listed with an output schema: {missing}")


def check_answer(work: Work, reply: Reply) -> None:
    """Both halves of the result must hold the right answer to this very request."""
    match reply:
        case Reply(int(number), {"content": [{"text": text}], "structuredContent": structured}):
            answer = work.answer(number)
            if structured in (answer, {"result": answer}) and msgspec.json.decode(text) == answer:
                return
    raise BenchError(f"Wrong reply from {work.tool}: {str(reply)[:500]}")
