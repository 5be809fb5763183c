"""Turn typed functions and folders into fast, safe Model Context Protocol servers."""

import importlib
from typing import TYPE_CHECKING, Any

from .calls.call import Call
from .calls.caller import Caller
from .calls.context import Context
from .calls.questions import Answer, Ask, InputRequired, Roots, Sample
from .calls.records import log_as_json
from .catalog.mirrored import Header
from .protocol.content import Audio, CacheHint, EmbeddedResource, Image, Message, ResourceLink, Result, Text
from .protocol.errors import CallerError, DependencyError, ProtocolError, ServerError, SetupError, ToolError
from .secrets import Secret
from .server import Server

if TYPE_CHECKING:
    from . import kits
    from .client import connect
    from .settings import Settings
    from .upstream import Upstream
else:

    def __getattr__(name: str) -> Any:
        """Load on first use what a plain server does not need."""
        if module := {"connect": ".client", "Settings": ".settings", "Upstream": ".upstream"}.get(name):
            return getattr(importlib.import_module(module, __name__), name)
        if name == "kits":
            return importlib.import_module(".kits", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Answer",
    "Ask",
    "Audio",
    "CacheHint",
    "Call",
    "Caller",
    "CallerError",
    "Context",
    "DependencyError",
    "EmbeddedResource",
    "Header",
    "Image",
    "InputRequired",
    "Message",
    "ProtocolError",
    "ResourceLink",
    "Result",
    "Roots",
    "Sample",
    "Secret",
    "Server",
    "ServerError",
    "Settings",
    "SetupError",
    "Text",
    "ToolError",
    "Upstream",
    "connect",
    "kits",
    "log_as_json",
]
