"""What listed proxies say of a request. Anyone can send these headers, so no one else is believed."""

import functools
import ipaddress
from collections.abc import Iterable

from ...protocol.errors import SetupError
from .asgi import HttpRequest, Scope


class Proxies:
    def __init__(self, networks: Iterable[str]) -> None:
        try:
            self._networks = [ipaddress.ip_network(network) for network in networks]
        except ValueError as error:
            raise SetupError(f"A trusted proxy is an address or a network, such as 10.0.0.0/24: {error}.") from None
        self._look_up = functools.lru_cache(maxsize=1024)(self._is_listed)

    def apply(self, request: HttpRequest, scope: Scope) -> None:
        """The client is the last hop that is not a listed proxy. What comes before it is the client's own claim."""
        if not self._look_up(request.address):
            return
        if (scheme := request.headers.get("x-forwarded-proto")) in ("http", "https"):
            scope["scheme"] = scheme
        for hop in map(str.strip, reversed(request.headers.get("x-forwarded-for", "").split(","))):
            if (is_listed := self._look_up(hop)) is not None:
                request.address = hop
            if not is_listed:
                break

    def _is_listed(self, address: str) -> bool | None:
        """None if it is no address."""
        try:
            ip = ipaddress.ip_address(address)
        except ValueError:
            return None
        ip = getattr(ip, "ipv4_mapped", None) or ip
        return any(ip in network for network in self._networks)
