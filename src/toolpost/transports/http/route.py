"""A route as its author declares it. Declaring one loads nothing, since the server may yet be run on stdio."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...protocol.errors import SetupError

_RESERVED = ("/mcp", "/healthz", "/readyz", "/metrics")


@dataclass(frozen=True, eq=False)
class Route:
    path: str
    function: Callable[..., Any]
    methods: Sequence[str]
    public: bool
    scopes: Sequence[str]

    def __post_init__(self) -> None:
        if not self.path.startswith("/") or self.path.rstrip("/") in _RESERVED:
            raise SetupError(f'A route\'s path must begin with "/", and be none of {", ".join(_RESERVED)}.')
        if self.public and self.scopes:
            raise SetupError(f"The route {self.path} is public, so it cannot need scopes. Drop one of the two.")
