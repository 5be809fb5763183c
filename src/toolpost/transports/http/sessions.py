"""Sessions of the handshake revisions.

A session's id carries what the handshake settled, so any process can serve it and none need remember it.
"""

import asyncio
import base64
import os
from weakref import WeakValueDictionary

import msgspec

from ...catalog.service import Service
from ...protocol import json, revisions
from ...protocol.json import Object
from ..session import Session
from .asgi import Refusal

MAX_CAPABILITY_BYTES = 1024


class Sessions:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._busy: WeakValueDictionary[str, Session] = WeakValueDictionary()

    def id_for(self, session: Session) -> str:
        capabilities = (
            session.capabilities if len(json.encode(session.capabilities)) <= MAX_CAPABILITY_BYTES else {}
        )
        data = json.encode([os.urandom(16).hex(), session.revision, capabilities])
        return base64.urlsafe_b64encode(data).decode()

    def find(self, id: str, loop: asyncio.AbstractEventLoop) -> Session:
        """Requests that overlap get the same object, so that one can cancel another."""
        session = self._busy.get(id)
        if session is None:
            try:
                _, revision, capabilities = msgspec.json.decode(
                    base64.urlsafe_b64decode(id), type=tuple[str, str, Object]
                )
                revisions.HANDSHAKE.index(revision)
            except (ValueError, RecursionError):
                raise Refusal(404, 'This session is unknown. Start another with "initialize".') from None
            session = self._busy[id] = Session(self._service, loop, revision)
            session.capabilities = capabilities
        return session
