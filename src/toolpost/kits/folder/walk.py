"""A bounded walk over what is visible, which keeps account of all that it passes over."""

import errno
import os
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter

from toolpost.kits.folder.budget import Budget
from toolpost.kits.folder.ignore import DEFAULTS, IGNORE_FILES, Rules
from toolpost.kits.folder.root import Entry, Kind, Root, explained, kind_of, reason
from toolpost.kits.folder.text import BinaryError, Text
from toolpost.kits.reply import shorten

MAX_DEPTH = 64
MAX_ENTRIES = 500_000
_MAX_IGNORE_BYTES = 100_000
_EXAMPLES = 5

_IGNORED = "by ignore rules (use_ignore_files=false takes them in)"
_BINARY = "as binary"
_UNREADABLE = "as unreadable"
NO_LANGUAGE = "as in no known language"
_ROUTINE = (_IGNORED, _BINARY, NO_LANGUAGE)


class Walk:
    """A single file, or all below a folder: shallowest first, then by name. Links are not followed."""

    def __init__(
        self, root: Root, start: Entry, budget: Budget, *, use_ignore_files: bool, depth: int | None = None
    ) -> None:
        self.root = root
        self.start = start
        self._is_late = False
        self._budget = budget
        self._use_ignore_files = use_ignore_files
        self._depth = depth
        self._room = MAX_ENTRIES
        self._skipped: Counter[str] = Counter()
        self._examples: defaultdict[str, list[str]] = defaultdict(list)

    def __iter__(self) -> Iterator[Entry]:
        if self.start.kind != "folder":
            yield self.start
            return
        queue = deque([(self.start, self._rules_above(), 1)])
        while queue and self._room >= 0:
            folder, rules, depth = queue.popleft()
            prefix = folder.path and folder.path + "/"
            items = self._scan(folder)
            rules = self._rules_in(prefix, rules, [item.name for item in items if item.name in IGNORE_FILES])
            for item in items:
                if self.must_stop():
                    return
                path, kind = prefix + item.name, _kind(item)
                if not (self._shows_link(path) if kind == "link" else self.root.shows(path, kind)):
                    continue
                entry = Entry(path, kind)
                if rules and rules.ignore(path + "/" if kind == "folder" else path):
                    self.skip(entry, _IGNORED)
                    continue
                yield entry
                if kind == "folder" and depth == MAX_DEPTH:
                    self.skip(entry, f"as over {MAX_DEPTH} levels deep (give one as path)")
                elif kind == "folder" and depth != self._depth:
                    queue.append((entry, rules, depth + 1))

    def read(self, wanted: Callable[[Entry], bool] | None, visit: Callable[[Entry, Text], None]) -> None:
        """Visit each wanted text file, and note those that are something else or cannot be read."""
        for entry in self:
            if entry.kind == "folder" or (wanted and not wanted(entry)):
                continue
            if entry.kind == "link":
                self.skip(entry, "as links (give one as path to follow it)")
                continue
            try:
                with self.root.open(entry) as file:
                    visit(entry, Text(file))
            except BinaryError:
                self.skip(entry, _BINARY)
            except OSError as error:
                self.skip(entry, _UNREADABLE, reason(error))

    def must_stop(self) -> bool:
        """Ask before each piece of work; a yes marks the walk as cut."""
        self._is_late = self._budget.is_spent()
        return self._is_late

    def skip(self, entry: Entry, why: str, detail: str = "") -> None:
        self._skipped[why] += 1
        if self._skipped[why] <= _EXAMPLES:
            self._examples[why].append(shorten(str(entry), 90) + (detail and f" ({detail})"))

    def notices(self, *, found: bool) -> list[str]:
        """What was left out. Routine skips are named only if nothing was found, and otherwise counted."""
        notices = []
        if self._is_late or self._room < 0:
            limit = f"{MAX_ENTRIES:,} entries" if self._room < 0 else "its time limit"
            notices.append(f"Cut: the walk stopped at {limit}, so totals are partial. Give a deeper path.")
        for why, number in self._skipped.items():
            names = ", ".join(self._examples[why]) + (", ..." if number > _EXAMPLES else "")
            notices.append(f"Skipped {number:,} {why}" + ("." if found and why in _ROUTINE else f": {names}"))
        return notices

    def _scan(self, folder: Entry) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self.root.locate(folder.path)) as scan:
                items = list(islice(scan, self._room + 1))
        except OSError as error:
            if folder is self.start:
                with explained(str(folder)):
                    raise
            self.skip(folder, _UNREADABLE, reason(error))
            return []
        self._room -= len(items)
        return sorted(items, key=attrgetter("name"))

    def _shows_link(self, path: str) -> bool:
        """A link to something hidden or missing is hidden too. One that leads outside is only a name."""
        try:
            self.root.follow(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            return self.root.shows(path, "link")
        return True

    def _rules_above(self) -> Rules | None:
        rules, prefix = None, ""
        for name in filter(None, self.start.path.split("/")):
            present = [file for file in IGNORE_FILES if os.path.lexists(self.root.locate(prefix + file))]
            rules = self._rules_in(prefix, rules, present)
            prefix += name + "/"
        return rules

    def _rules_in(self, prefix: str, outer: Rules | None, ignore_files: list[str]) -> Rules | None:
        if not self._use_ignore_files:
            return None
        texts = [] if prefix else [DEFAULTS]
        texts += [self._read_ignore_file(Entry(prefix + name, "file")) for name in ignore_files]
        return Rules("\n".join(texts), prefix, outer) if texts else outer

    def _read_ignore_file(self, entry: Entry) -> str:
        try:
            with self.root.open(entry) as file:
                if file.size > _MAX_IGNORE_BYTES:
                    raise OSError(errno.EFBIG, "File too large")
                return Text(file).whole().decode()
        except (OSError, BinaryError):
            if self.root.shows(*entry):
                self.skip(entry, "as unusable ignore files")
            return ""


def _kind(item: os.DirEntry[str]) -> Kind:
    """An item's kind, from what the scan already knows."""
    if item.is_file(follow_symlinks=False):
        return "file"
    if sys.platform == "win32":
        return kind_of(item.stat(follow_symlinks=False))
    if item.is_dir(follow_symlinks=False):
        return "folder"
    return "link" if item.is_symlink() else "special"
