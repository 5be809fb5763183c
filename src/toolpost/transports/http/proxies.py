"""What listed proxies say of a request. Anyone can send these headers, so no one else is believed."""

from collections.abc import Iterable

from ...auth.networks import proxy_check
from .asgi import HttpRequest, Scope


class Proxies:
    def __init__(self, networks: Iterable[str]) -> None:
        self._is_listed = proxy_check(networks)

    def apply(self, request: HttpRequest, scope: Scope) -> None:
        """The client is the last hop that is not a listed proxy. What comes before it is the client's own claim."""
        if not self._is_listed(request.address):
            return
        if (scheme := request.headers.get("x-forwarded-proto")) in ("http", "https"):
            scope["scheme"] = scheme
        for hop in map(str.strip, reversed(request.headers.get("x-forwarded-for", "").split(","))):
            if (is_listed := self._is_listed(hop)) is not None:
                request.address = hop
            if not is_listed:
                break
