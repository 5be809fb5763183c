"""Keeps out web pages that reach a local server through the user's browser.

Under DNS rebinding both Origin and Host name the page's own site, so each is held to a list.
"""

import functools
import ipaddress
import re
from collections.abc import Iterable

from ...protocol import json
from .asgi import Refusal

_AUTHORITY = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[^:/@\[\]]+))(?::\d+)?")


class Origins:
    def __init__(self, hosts: Iterable[str], origins: Iterable[str]) -> None:
        self._hosts = _entries(hosts)
        self._origins = _entries(origins)
        self.check = functools.lru_cache(maxsize=64)(self._check)

    def _check(self, host: str, origin: str | None) -> None:
        name = _host_name(host.lower())
        if not (is_loopback(name) or name in self._hosts or host.lower() in self._hosts):
            raise Refusal(
                403,
                f"The host {json.brief(host)} is not allowed. To serve it, add it to allowed_hosts "
                "or pass --allow-host.",
            )
        if origin is not None and origin.lower() not in self._origins:
            scheme, _, authority = origin.lower().partition("://")
            if scheme not in ("http", "https") or not is_loopback(_host_name(authority)):
                raise Refusal(
                    403,
                    f"The origin {json.brief(origin)} is not allowed. To serve it, add it to allowed_origins "
                    "or pass --allow-origin.",
                )


def is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _host_name(authority: str) -> str:
    found = _AUTHORITY.fullmatch(authority)
    return found["address"] or found["name"] if found else ""


def _entries(values: Iterable[str]) -> set[str]:
    return {value.lower().rstrip("/") for value in ([values] if isinstance(values, str) else values)} - {""}
