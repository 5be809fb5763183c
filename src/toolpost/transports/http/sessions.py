"""Sessions of the handshake revisions.

A session's id is signed and carries what the handshake settled, so any process can serve it. What a client
sets later, its log level and subscriptions, is remembered while it is connected or among the latest.
"""

import asyncio
import os
from collections import OrderedDict
from weakref import WeakValueDictionary

from ...catalog.service import Service
from ...protocol import json
from ...protocol.json import Object
from ...protocol.params import Envelope
from ..session import Session
from .asgi import Refusal

MAX_REMEMBERED = 1000
MAX_CAPABILITY_BYTES = 1024

_BINDING = b"session"


class Sessions:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._in_use: WeakValueDictionary[str, Session] = WeakValueDictionary()
        self._latest: OrderedDict[str, Session] = OrderedDict()

    async def id_for(self, handshake: Envelope) -> str:
        data = json.encode([os.urandom(16), handshake.revision, _fitted(handshake.capabilities)])
        return await self._service.signer.sign(data, _BINDING)

    async def find(self, id: str, loop: asyncio.AbstractEventLoop) -> Session:
        """Requests that overlap get the same object, so that one can cancel or answer another."""
        if id in self._latest:
            self._latest.move_to_end(id)
            return self._latest[id]
        data = await self._service.signer.verify(id, _BINDING)
        if data is None:
            raise Refusal(404, 'This session is unknown. Start another with "initialize".')
        _, revision, capabilities = json.decode(data)
        session = self._in_use.setdefault(id, Session(self._service, loop, Envelope(revision, capabilities)))
        self._latest[id] = session
        if len(self._latest) > MAX_REMEMBERED:
            self._latest.popitem(last=False)
        return session


def _fitted(capabilities: Object) -> Object:
    """As many capabilities as fit in a header, leaving out the largest."""
    fitted: Object = {}
    room = MAX_CAPABILITY_BYTES
    for size, name in sorted((len(json.encode(item)), item[0]) for item in capabilities.items()):
        if (room := room - size) >= 0:
            fitted[name] = capabilities[name]
    return fitted
