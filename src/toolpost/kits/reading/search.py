"""Searching the text of files, line by line, in linear time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from toolpost import CallerError
from toolpost.kits.folder.root import Entry
from toolpost.kits.folder.text import Text
from toolpost.kits.folder.walk import Walk
from toolpost.kits.reading.listing import matcher
from toolpost.kits.reply import compose, count, fit, paging, shorten

SAMPLES_PER_FILE = 10
_SAMPLE_BYTES = 240
_OVERLAP = 4096  # the longest match that is sure to be found in a line longer than a block


class Sample(NamedTuple):
    heading: str
    line: int
    text: str


class Search:
    """One search: counts every matching line, and keeps the samples of one page."""

    def __init__(self, walk: Walk, pattern: Any, offset: int, limit: int) -> None:
        self._walk = walk
        self._find = pattern.search
        self._page = range(offset, offset + limit)
        self._per_file = SAMPLES_PER_FILE if walk.start.kind == "folder" else float("inf")
        self._samples: list[Sample] = []
        self._searched = self._files = self._lines = self._listed = 0

    def run(self, file_pattern: str | None) -> str:
        self._walk.read(matcher(file_pattern, self._walk.start) if file_pattern else None, self._visit)
        searched = count(self._searched, "file")
        heading = f"No match in {searched} searched."
        if self._lines:
            heading = f"{count(self._lines, 'matching line')} in {self._files:,} of {searched} searched."
        rows = fit(self._rows())
        notices = paging(self._page.start, len(rows), self._listed, "narrow the text, path or file_pattern")
        if self._listed < self._lines:
            notices.append(f"Cut: at most {SAMPLES_PER_FILE} lines of a file are listed. For all, give it as path.")
        if file_pattern and not self._searched:
            notices.append("No text file matches file_pattern.")
        return compose([heading, *rows], notices + self._walk.notices(found=bool(self._lines)))

    def _visit(self, entry: Entry, text: Text) -> None:
        self._searched += 1
        matches, kept = 0, []
        for line, block, position in self._matches(text):
            matches += 1
            if matches <= self._per_file:
                if self._listed in self._page:
                    kept.append((line, _excerpt(block, position)))
                self._listed += 1
        if matches:
            self._files += 1
            self._lines += matches
        if kept:
            encoding = "" if text.encoding == "utf-8" else f", {text.encoding}"
            heading = f"{entry} ({count(matches, 'matching line')}{encoding})"
            self._samples += [Sample(heading, *sample) for sample in kept]

    def _matches(self, text: Text) -> Iterator[tuple[int, bytes, int]]:
        """Each matching line's number, with a block that holds the match and its position there."""
        line, reported, previous, counted = 1, 0, b"", 0
        for block, is_last in text.blocks():
            position = 0
            if previous:
                if self._walk.must_stop():
                    return
                line += previous.count(b"\n", counted)
                if not previous.endswith(b"\n"):
                    # The first byte is context only, so that ^ does not match in mid-line.
                    block, position = previous[-_OVERLAP:] + block, 1
            previous, counted = block, 0
            # The last byte is context too: a line feed, or a place in mid-line where $ must not match.
            stop = len(block) - (not is_last or block.endswith(b"\n"))
            while position <= stop and (match := self._find(block, position, stop)):
                start = match.start()
                line, counted = line + block.count(b"\n", counted, start), start
                if line != reported:
                    yield (reported := line), block, start
                position = block.find(b"\n", start) + 1 or stop + 1

    def _rows(self) -> Iterator[str]:
        """A row for each sample. A file's heading is part of its first, so that a cut never parts them."""
        for heading, samples in groupby(self._samples, lambda sample: sample.heading):
            for index, sample in enumerate(samples):
                yield ("" if index else heading + "\n") + f"  {sample.line}: {sample.text}"


def compile_pattern(text: str, *, regex: bool, case_sensitive: bool) -> Any:
    import re2

    if "\n" in text:
        raise CallerError("A search matches within one line, and text holds several.", hint="Search for one of them.")
    options = re2.Options()
    options.literal, options.case_sensitive = not regex, case_sensitive
    options.never_nl, options.never_capture, options.log_errors = True, True, False
    try:
        return re2.compile((f"(?m){text}" if regex else text).encode(errors="replace"), options)
    except re2.error as error:
        fault = shorten(error.args[0].decode(errors="replace").replace("(?m)", "", 1))
        raise CallerError(
            f"text is not a valid regular expression: {fault}",
            hint="RE2 syntax has no look-around or back-references. For plain text, pass regex=false.",
        ) from None


def _excerpt(block: bytes, position: int) -> str:
    """The line around a position, or a part of it, with nothing in it that could start another line."""
    line_start = block.rfind(b"\n", 0, position) + 1
    line_end = len(block) if (feed := block.find(b"\n", position)) < 0 else feed
    start = max(line_start, min(position - _SAMPLE_BYTES // 4, line_end - _SAMPLE_BYTES))
    end = min(line_end, start + _SAMPLE_BYTES)
    text = "".join(char if char.isprintable() else " " for char in block[start:end].decode(errors="ignore"))
    return "..." * (start > line_start) + text.strip() + "..." * (end < line_end)
