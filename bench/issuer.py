"""A tiny OAuth issuer on loopback, and HTTP with one of its RS256 tokens on each call."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from bench import wrk
from bench.contenders import TOOLPOST, Contender

AUDIENCE = "api://bench"


@contextmanager
def rate(contender: Contender, revision: str) -> Iterator[Callable[[int], float]]:
    """As `wrk.rate`, and only Toolpost is made to authenticate. As from a real client, the token is the same."""
    if contender is not TOOLPOST:
        with wrk.rate(contender, revision) as sample:
            yield sample
        return
    with _issuing() as (url, token):
        guarded = replace(contender, environment={"TOOLPOST_JWT_ISSUER": url, "TOOLPOST_JWT_AUDIENCE": AUDIENCE})
        with wrk.rate(guarded, revision, token) as sample:
            yield sample


@contextmanager
def _issuing() -> Iterator[tuple[str, str]]:
    """The issuer's URL, and a token."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    public = {**jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True), "kid": "bench", "alg": "RS256"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            document = {"keys": [public]} if self.path == "/keys" else {"issuer": url, "jwks_uri": f"{url}/keys"}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer((wrk.HOST, 0), Handler) as server:
        url = f"http://{wrk.HOST}:{server.server_port}"
        claims = {"iss": url, "aud": AUDIENCE, "sub": "bench", "exp": int(time.time()) + 86_400}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield url, jwt.encode(claims, key, "RS256", {"kid": "bench"})
        finally:
            server.shutdown()
