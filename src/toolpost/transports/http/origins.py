"""Keeps out web pages that reach a private server through the user's browser.

Under DNS rebinding both Origin and Host name the page's own site, so each is held to a list.
"""

import functools
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from ...auth.options import several
from ...auth.urls import is_loopback
from ...protocol import json
from .asgi import Refusal

_AUTHORITY = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[0-9a-z._-]+))(?::\d+)?")
_ADDRESS = re.compile(r"[0-9.]+|.*:.*")


class Origins:
    def __init__(self, hosts: Iterable[str], origins: Iterable[str], public_url: str | None) -> None:
        self._hosts = _entries(hosts)
        self._origins = _entries(origins)
        self._takes_addresses = False
        if public_url:
            public = urlsplit(public_url.lower())
            self._hosts.add(public.hostname or "")
            self._origins.add(f"{public.scheme}://{public.netloc}")
        self.check = functools.lru_cache(maxsize=64)(self._check)

    def open_to_network(self, bound_host: str, *, is_authenticated: bool) -> None:
        """Rebinding needs a name, so any address will do. So will any name if none is listed and a page would
        need credentials, which it lacks."""
        self._takes_addresses = True
        self._hosts.add("*" if is_authenticated and not self._hosts else bound_host.lower())

    def allows_origin(self, origin: str) -> bool:
        scheme, _, authority = origin.lower().partition("://")
        return origin.lower() in self._origins or (scheme in ("http", "https") and is_loopback(host_name(authority)))

    def _allows_host(self, host: str) -> bool:
        name = host_name(host)
        is_listed = not self._hosts.isdisjoint((name, host.lower(), "*"))
        is_address = self._takes_addresses and _ADDRESS.fullmatch(name) is not None
        return bool(name) and (is_listed or is_address or is_loopback(name))

    def _check(self, host: str, origin: str | None) -> None:
        if not self._allows_host(host):
            raise Refusal(
                403,
                f"The host {json.brief(host)} is not allowed. To serve it, add it to allowed_hosts, "
                "pass --allow-host, or set TOOLPOST_PUBLIC_URL.",
            )
        if origin is not None and not self.allows_origin(origin):
            raise Refusal(
                403,
                f"The origin {json.brief(origin)} is not allowed. To serve it, add it to allowed_origins "
                "or pass --allow-origin.",
            )


def host_name(authority: str) -> str:
    """Empty if it is malformed."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return found["address"] or found["name"] if found else ""


def _entries(values: Iterable[str]) -> set[str]:
    return {value.lower().rstrip("/") for value in several(values)} - {""}
