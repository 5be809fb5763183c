"""Turn typed functions and folders into fast, safe Model Context Protocol servers."""

import importlib
from typing import TYPE_CHECKING, Any

from .calls.call import Call
from .calls.context import Context
from .calls.questions import Answer, Ask, InputRequired, Roots, Sample
from .catalog.mirrored import Header
from .protocol.content import Audio, CacheHint, EmbeddedResource, Image, Message, ResourceLink, Result, Text
from .protocol.errors import CallerError, DependencyError, ProtocolError, ServerError, SetupError, ToolError
from .secrets import Secret
from .server import Server

if TYPE_CHECKING:
    from . import kits
    from .client import connect
else:

    def __getattr__(name: str) -> Any:
        """Load on first use what a plain server does not need."""
        if name == "connect":
            return importlib.import_module(".client", __name__).connect
        if name == "kits":
            return importlib.import_module(".kits", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Answer",
    "Ask",
    "Audio",
    "CacheHint",
    "Call",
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
    "SetupError",
    "Text",
    "ToolError",
    "connect",
    "kits",
]
