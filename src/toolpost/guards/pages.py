"""Cuts a page of text out of stored bytes."""

import base64
import codecs
from typing import NamedTuple

from ..protocol import json

CONTEXT_BYTES = 3  # the most that an offset can lie inside a character


class Page(NamedTuple):
    text: str
    start: int
    end: int
    is_base64: bool = False

    @property
    def remark(self) -> str:
        return ", as Base64 since it is not text" if self.is_base64 else ""


def cut(data: bytes, start: int, room: int, *, is_last: bool = False) -> Page:
    """From the character at `start`, as much as fits in `room` bytes, also as a JSON string."""
    first = start
    while first > max(0, start - CONTEXT_BYTES) and first < len(data) and data[first] & 0xC0 == 0x80:
        first -= 1
    size = room
    while True:
        piece = data[first : first + size]
        try:
            text, used = codecs.utf_8_decode(piece, "strict", is_last and first + size >= len(data))
        except UnicodeDecodeError:
            piece = data[start : start + room // 4 * 3]
            return Page(base64.b64encode(piece).decode(), start, start + len(piece), is_base64=True)
        if (encoded := len(json.encode(text))) <= room:
            return Page(text, first, first + used)
        size = len(piece) * room // encoded - 1
