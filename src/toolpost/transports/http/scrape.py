"""Serves the metrics: to a caller with their scope, or with no authentication to this machine alone."""

from ...auth.urls import is_loopback
from ...guards.metrics import Metrics
from .asgi import HttpRequest, Refusal, Scope
from .entrance import Entrance, require
from .origins import host_name

SCOPE = "metrics"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")
_HEADERS = [(b"content-type", b"text/plain; version=0.0.4; charset=utf-8")]


async def serve(metrics: Metrics, entrance: Entrance, request: HttpRequest, scope: Scope) -> None:
    await entrance.admit(request, scope)
    if entrance.gate:
        require(request, [SCOPE])
    elif not _is_local(request):
        raise Refusal(403, "With no authentication, metrics are served only on loopback, and not through a proxy.")
    body = metrics.exposition()
    await request.send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
    await request.send({"type": "http.response.body", "body": body})


def _is_local(request: HttpRequest) -> bool:
    is_direct = request.headers.keys().isdisjoint(_PROXY_HEADERS)
    return is_direct and is_loopback(request.address) and is_loopback(host_name(request.headers["host"]))
