"""Takes the caller from a client certificate, which TLS has verified here or at a proxy."""

import re
from collections.abc import Iterable, Mapping

from ..calls.caller import Caller
from .denied import Denied
from .identity import Identity
from .networks import proxy_check

_ESCAPE = re.compile(rb"\\(?:([89A-Fa-f][0-9A-Fa-f])|.)")


class Certificates:
    def __init__(self, proxies: Iterable[str], header: str) -> None:
        self._is_proxy = proxy_check(proxies)
        self._header = header.lower()

    def check(self, headers: Mapping[str, str], address: str, subject: str | None) -> Identity | None:
        """None if there is no certificate. A proxy's own never counts, or all behind it would pass as the proxy."""
        if self._is_proxy(address):
            subject = _readable(headers.get(self._header, ""))
        elif self._header in headers and not subject:
            reason = f"it sent {self._header}, but is not a trusted proxy"
            raise Denied(401, "A certificate's subject is only taken from a trusted proxy.", reason=reason)
        if not subject or "=" not in subject:  # some proxies write "(null)" or "-" for none
            return None
        return Identity(Caller(subject, claims={"subject": subject}, source="certificate"))


def _readable(header: str) -> str:
    """A subject as direct TLS gives it. Proxies send what is not ASCII as UTF-8, with its bytes escaped or not."""
    data = _ESCAPE.sub(lambda match: bytes([int(match[1], 16)]) if match[1] else match[0], header.encode("latin-1"))
    return data.decode(errors="backslashreplace")
