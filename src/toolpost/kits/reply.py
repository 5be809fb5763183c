"""Replies that fit a context window and say what they leave out."""

from collections.abc import Iterable, Sequence

MAX_BYTES = 40_000
BODY_BYTES = 36_000  # leaves room for a heading and notices


def fit(rows: Iterable[str]) -> list[str]:
    """The leading rows that fit in one reply."""
    kept, room = [], BODY_BYTES
    for row in rows:
        room -= len(row.encode()) + 1
        if room < 0:
            break
        kept.append(row)
    return kept


def paging(offset: int, shown: int, total: int, narrow: str) -> list[str]:
    """The notice for a page of a list, if it is not the whole list."""
    if shown == total:
        return []
    if not shown:
        return [f"offset={offset} is past the last of {total:,}. Use a smaller offset."]
    span = f"{offset + 1:,}-{offset + shown:,} of {total:,}"
    if offset + shown == total:
        return [f"Showing {span}."]
    return [f"Cut: showing {span}. Continue with offset={offset + shown}, or {narrow}."]


def compose(lines: Iterable[str], notices: Sequence[str]) -> str:
    """A reply's text: its lines, then each notice in brackets."""
    return "\n".join([*lines, *(f"[{notice}]" for notice in notices)])


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shorten(text: str, limit: int = 200) -> str:
    """At most about `limit` bytes of a text, taken from both ends."""
    data = text.encode(errors="replace")
    if len(data) > limit:
        data = data[: limit // 2] + b"..." + data[-limit // 2 :]
    return data.decode(errors="ignore")
