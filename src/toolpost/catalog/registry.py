"""The tools, the resources or the prompts of one server."""

from collections.abc import Callable

from ..protocol import json
from ..protocol.errors import INVALID_PARAMS, CallerError, ProtocolError, SetupError
from ..protocol.json import Object
from .entry import Entry
from .nearest import suggestion
from .templates import MAX_URI_LENGTH

Watcher = Callable[[str, Entry | None], None]


class Registry:
    """Entries in the order of their registration. It may be changed from any thread while serving.

    Attributes:
        watchers: Told of each entry added, or None for one removed. One may refuse an entry by raising.
    """

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.watchers: list[Watcher] = []
        self._entries: dict[str, Entry] = {}

    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def add(self, entry: Entry) -> None:
        if self._entries.setdefault(entry.key, entry) is not entry:
            raise SetupError(f'There is already a {self.noun} "{entry.key}". Rename one, or remove the first.')
        try:
            self._tell(entry.key, entry)
        except SetupError:
            del self._entries[entry.key]
            raise

    def remove(self, key: str) -> None:
        if self._entries.pop(key, None) is None:
            raise SetupError(self._unknown(key))
        self._tell(key, None)

    def peek(self, key: str) -> Entry | None:
        return self._entries.get(key)

    def get(self, key: str) -> Entry:
        entry = self._entries.get(key)
        if entry is None:
            raise ProtocolError(INVALID_PARAMS, self._unknown(key))
        return entry

    def find(self, name: str, arguments: Object) -> tuple[Entry, Object]:
        """The entry for a call, and its arguments."""
        return self.get(name), arguments

    def _unknown(self, key: str) -> str:
        advice = suggestion(key, list(self._entries), self.noun)
        return f"There is no {self.noun} {json.brief(key, 200)}. {advice}"

    def _tell(self, key: str, entry: Entry | None) -> None:
        for watcher in list(self.watchers):
            watcher(key, entry)


class ResourceRegistry(Registry):
    """Finds a fixed URI, or else the most specific template, whose variables are the arguments."""

    def find(self, name: str, arguments: Object) -> tuple[Entry, Object]:
        if (entry := self._entries.get(name)) and entry.template is None:
            return entry, {}
        if len(name) > MAX_URI_LENGTH:
            raise CallerError(f"The URI is longer than {MAX_URI_LENGTH} characters.", hint="Use a shorter one.")
        matches = [
            (entry.template.specificity, entry, values)
            for entry in self.entries()
            if entry.template and (values := entry.template.match(name)) is not None
        ]
        if not matches:
            raise CallerError(self._unknown(name))
        return max(matches, key=lambda match: match[0])[1:]
