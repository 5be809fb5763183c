"""Tells whoever is listening that a list, or one resource, has changed."""

from collections.abc import Callable
from typing import NamedTuple


class Change(NamedTuple):
    kind: str  # "tools", "prompts" or "resources"
    uri: str | None = None  # for a resource's content, as against the list
    is_relayed: bool = False  # from another process


class Changes:
    """Listeners are called on the thread that made the change."""

    def __init__(self) -> None:
        self.listeners: set[Callable[[Change], None]] = set()

    def publish(self, change: Change) -> None:
        for listener in list(self.listeners):
            listener(change)
