"""Arguments as they may be written down: short, and without what looks like a credential."""

import functools
import re
from typing import Any

from .. import secrets
from ..protocol import json

MAX_TEXT_LENGTH = 500
MAX_VALUES = 200

_WORDS = (
    r"pass(?:word|wd|phrase|code)?s?|pwd|secrets?|token|credentials?|authorization|cookie|jwt|otp|pin|cvv"
    r"|(?:api|access|private|secret|signing)[ _-]?key|密码|口令|令牌|密钥"
)
_SENSITIVE_NAME = re.compile(rf"(?<![a-z])(?:{_WORDS})(?![a-z])|password|token$")
_ASSIGNMENT = re.compile(
    rf"""((?<![a-z])(?:{_WORDS})\\?["']?\s?[:=：]\s?(?:bearer |basic )?)("[^"]*"|'[^']*'|[^\s&;,]+)"""
    r"|(://[^/:@\s]*:)([^/@\s]+)(?=@)",
    re.IGNORECASE,
)


class Redaction:
    """For the arguments of one call. It remembers what it hid, which an error may quote."""

    __slots__ = ("_hidden", "_known", "_room")

    def __init__(self) -> None:
        self._hidden: list[Any] = []
        self._known = secrets.known()
        self._room = MAX_VALUES

    def data(self, value: Any) -> Any:
        self._room -= 1
        if type(value) is dict:
            copy: dict[str, Any] = {}
            for key, item in value.items():
                if self._room <= 0:
                    copy["..."] = f"{len(value) - len(copy)} more"
                    break
                label = key[:100]
                copy[label] = self._hide(item) if _is_sensitive(label) else self.data(item)
            return copy
        if type(value) is str:
            return self.text(value)
        if type(value) in (list, tuple):
            items = [self.data(item) for item in value[:MAX_VALUES] if self._room > 0]
            return items if len(items) == len(value) else [*items, f"{len(value) - len(items)} more"]
        return secrets.MASK if self._known and str(value) in self._known else value

    def text(self, text: str, limit: int = MAX_TEXT_LENGTH) -> str:
        if self._known:
            text = secrets.masked(text, self._known)
        if len(text) > limit:
            text = f"{text[:limit]}... ({len(text)} characters)"
        if ":" in text or "=" in text or "：" in text:
            text = _ASSIGNMENT.sub(lambda found: (found[1] or found[3]) + self._hide(found[2] or found[4]), text)
        return text if text.isascii() else text.encode(errors="replace").decode()

    def spellings(self) -> tuple[str, ...]:
        """Of what was hidden, whole and as a message would quote its start."""
        texts = [
            str(item).strip("\"'") for level in json.levels(self._hidden) for item in level if type(item) in (str, int)
        ]
        return secrets.spellings_of([*texts, *(text[:30] for text in texts)][: 2 * MAX_VALUES])

    def _hide(self, value: Any) -> str:
        self._room -= 1
        self._hidden.append(value)
        return secrets.MASK


@functools.lru_cache(maxsize=1024)
def _is_sensitive(key: str) -> bool:
    return bool(_SENSITIVE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()))
