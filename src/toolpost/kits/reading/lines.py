"""Finding lines by number in a text of any size."""

from collections.abc import Iterator

from toolpost import CallerError
from toolpost.kits.folder.budget import Budget
from toolpost.kits.folder.text import BLOCK, Text


def count_feeds(text: Text, stop: int) -> int:
    """The number of line feeds before a position."""
    return sum(units.count("\n") for _, units in _forwards(text, text.start, stop))


def count_lines(text: Text) -> int:
    size = text.file.size
    return 0 if size == text.start else count_feeds(text, before_feed(text, size)) + 1


def before_feed(text: Text, position: int) -> int:
    """The position, moved back over the line feed that it follows, if it follows one."""
    previous = max(position - text.unit, text.start)
    return previous if text.units(text.read(previous, position)) == "\n" else position


def skip_forwards(text: Text, start: int, lines: int, budget: Budget) -> int:
    """The position just after so many more line feeds, or the end."""
    for position, units in _forwards(text, start, text.file.size):
        if (feeds := units.count("\n")) >= lines:
            return position + (len(units) - len(units.split("\n", lines)[-1])) * text.unit
        if budget.is_spent():
            raise _too_far(position, lines + 1)
        lines -= feeds
    return text.file.size


def skip_backwards(text: Text, stop: int, lines: int, budget: Budget) -> int | None:
    """The position of the line feed that is so many back from `stop`, or None if there are too few."""
    while lines and stop > text.start:
        start = max(stop - BLOCK, text.start)
        units = text.units(text.read(start, stop))
        if (feeds := units.count("\n")) >= lines:
            return start + len(units.rsplit("\n", lines)[0]) * text.unit
        if budget.is_spent():
            raise _too_far(stop + text.unit, -lines - 1)
        stop, lines = start, lines - feeds
    return None if lines else stop


def _forwards(text: Text, start: int, stop: int) -> Iterator[tuple[int, str]]:
    for position in range(start, stop, BLOCK):
        yield position, text.units(text.read(position, min(position + BLOCK, stop)))


def _too_far(byte_offset: int, offset: int) -> CallerError:
    return CallerError(
        "That line is too far into the file to reach in one call.",
        hint=f"Carry on from where this call stopped: byte_offset={byte_offset}, offset={offset}.",
    )
