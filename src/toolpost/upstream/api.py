"""Where an API is, and what every request to it carries."""

import base64
import os
import re
import ssl
from collections.abc import Mapping
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from ..protocol.errors import CallerError, SetupError
from ..secrets import Secret
from . import encoding

_CREDENTIAL = re.compile(r"(auth|authorization|cookie|key|password|secret|sig|signature|token)$", re.IGNORECASE)


class Api:
    """Takes the credentials out of the base URL, and makes a Secret of each one that it is given."""

    def __init__(
        self,
        base_url: str,
        token: str | None,
        auth: tuple[str, str] | None,
        headers: Mapping[str, object],
        params: encoding.Fields,
    ) -> None:
        url = split_url(base_url, "base URL")
        self.host = url.netloc.rpartition("@")[2]
        self.url = f"{url.scheme}://{self.host}{url.path}"
        self.params = [*parse_qsl(url.query, keep_blank_values=True), *encoding.pairs(params)]
        auth = auth or _login_in(url)
        if token and auth:
            raise SetupError("Upstream got both a token and a user name. Give one of them.")
        authorization = f"Bearer {token}" if token else _basic(*auth) if auth else None
        try:
            self.headers = encoding.headers({"authorization": authorization, **headers})
        except CallerError as error:
            raise SetupError(f"{error.message} {error.hint}") from None
        for name, value in (*self.headers.items(), *self.params):
            if _CREDENTIAL.search(name):
                Secret(value.split(" ", 1)[-1] if name == "authorization" else value)


def split_url(url: str, role: str) -> SplitResult:
    """Raises SetupError, which does not quote the URL since a password may be in it."""
    try:
        parts = urlsplit(url.strip())
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.fragment
    except ValueError:
        is_sound = False
    if not is_sound:
        raise SetupError(
            f"Upstream's {role} must look like https://host:port/path. "
            "In a password there, write / as %2F, ? as %3F and # as %23."
        )
    if login := _login_in(parts):
        _basic(*login)
    return parts


def tls_context(ca: str | os.PathLike[str] | ssl.SSLContext) -> ssl.SSLContext:
    if isinstance(ca, ssl.SSLContext):
        return ca
    try:
        return ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise SetupError(f"Cannot read {os.path.abspath(ca)} as CA certificates in PEM: {error.strerror}.") from None


def _login_in(url: SplitResult) -> tuple[str, str] | None:
    return None if url.username is None else (unquote(url.username), unquote(url.password or ""))


def _basic(user: str, password: str) -> str:
    Secret(password or user)  # some APIs take their key as the user name
    return "Basic " + Secret(base64.b64encode(f"{user}:{password}".encode()).decode())
