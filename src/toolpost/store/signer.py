"""Signs what a client carries for us. The client can read it, but not change it."""

import base64
import contextlib
import os

from .store import Store, StoreError


class Signer:
    """The key is kept in the store, so any process of this server accepts what another has signed.

    While the store cannot be used, a key of this process's own serves: what it signs is refused elsewhere.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._own_key = os.urandom(32)
        self._shared_key: bytes | None = None

    async def sign(self, data: bytes, binding: bytes) -> str:
        """A token in visible ASCII, valid only together with the same `binding`."""
        body = base64.urlsafe_b64encode(data)
        return (body + b"." + _signature(await self._key(), body, binding)).decode()

    async def verify(self, token: str, binding: bytes) -> bytes | None:
        from hmac import compare_digest

        body, _, signature = token.encode().partition(b".")
        for key in (await self._key(), self._own_key):
            if compare_digest(signature, _signature(key, body, binding)):
                return base64.urlsafe_b64decode(body)
        return None

    async def _key(self) -> bytes:
        if self._shared_key is None:
            with contextlib.suppress(StoreError):
                self._shared_key = await self._store.add("signing-key", self._own_key, durable=True) or self._own_key
        return self._shared_key or self._own_key


def _signature(key: bytes, body: bytes, binding: bytes) -> bytes:
    import hmac

    return base64.urlsafe_b64encode(hmac.digest(key, body + b"." + binding, "sha256")).rstrip(b"=")
