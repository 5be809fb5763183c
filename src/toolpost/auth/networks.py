"""Tells whether an address is one of the trusted proxies."""

import functools
import ipaddress
from collections.abc import Callable, Iterable

from ..protocol.errors import SetupError


def proxy_check(proxies: Iterable[str]) -> Callable[[str], bool | None]:
    """A function that says whether an address is listed, or None if it is no address."""
    try:
        networks = [ipaddress.ip_network(proxy) for proxy in proxies]
    except ValueError as error:
        raise SetupError(f"A trusted proxy is an address or a network, such as 10.0.0.0/24: {error}.") from None

    @functools.lru_cache(maxsize=1024)
    def is_listed(address: str) -> bool | None:
        try:
            ip = ipaddress.ip_address(address)
        except ValueError:
            return None
        ip = getattr(ip, "ipv4_mapped", None) or ip
        return any(ip in network for network in networks)

    return is_listed
