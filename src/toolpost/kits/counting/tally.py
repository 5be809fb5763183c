"""Counting files with tokei, a few at a time."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from toolpost.kits.counting.counts import Counts
from toolpost.kits.counting.docstrings import in_long_strings
from toolpost.kits.folder.root import Entry
from toolpost.kits.folder.text import Text
from toolpost.kits.folder.walk import NO_LANGUAGE, Walk

MAX_FILE_BYTES = 10_000_000
# tokei holds the GIL for the whole of a call, so a batch is what it can count in some 20 ms.
_BATCH_FILES = 400
_BATCH_BYTES = 1_000_000
# tokei takes the character '"' for the start of a string, and misses the end of one after an escaped backslash.
# It would count the comments and blanks that follow as code.
_MISREAD = re.compile(rb"""'"'(?<=[\s(=,b]'"')(?=[\s),;:])|'\\"'(?=[\s),;:])|\\\\""")


class Source(NamedTuple):
    entry: Entry
    text: bytes  # in UTF-8
    is_verbatim: bool  # whether the file on disk says the same, line ends aside


class Tally:
    """The figures, by language, of the files that a walk finds."""

    def __init__(self, walk: Walk) -> None:
        import re2

        self._walk = walk
        self._marks = re2.compile(rb"\b(?:TODO|FIXME)\b")
        self._batch: list[Source] = []
        self._batch_bytes = 0
        self._languages: dict[str, Counts] = {}

    def run(self, extensions: list[str]) -> list[Counts]:
        suffixes = tuple("." + extension.strip().lstrip("*.").lower() for extension in extensions)
        self._walk.read((lambda entry: entry.path.lower().endswith(suffixes)) if suffixes else None, self._visit)
        self._count_batch()
        return sorted(self._languages.values(), key=lambda counts: (-counts.code, counts.language))

    def _visit(self, entry: Entry, text: Text) -> None:
        if text.file.size > MAX_FILE_BYTES:
            self._walk.skip(entry, f"as over {MAX_FILE_BYTES:,} bytes")
            return
        content, mended = _MISREAD.subn(b"__", text.whole())
        is_verbatim = text.encoding == "utf-8" and not text.start and not mended
        self._batch.append(Source(entry, content, is_verbatim))
        self._batch_bytes += len(content)
        if len(self._batch) >= _BATCH_FILES or self._batch_bytes >= _BATCH_BYTES:
            self._count_batch()

    def _count_batch(self) -> None:
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        with ExitStack() as copies:
            sources = {self._location(source, copies): source for source in batch}
            for language, reports in _tokei(list(sources)):
                parts = [self._counts(language, sources.pop(report.name), report.stats) for report in reports]
                if language in self._languages:
                    parts.append(self._languages[language])
                self._languages[language] = Counts.sum(language, parts)
        for source in sources.values():
            self._walk.skip(source.entry, NO_LANGUAGE)

    def _location(self, source: Source, copies: ExitStack) -> str:
        """A path for tokei, in UTF-8, that holds the source's text: the file's own, or a passing copy's."""
        location = self._walk.root.locate(source.entry.path)
        if source.is_verbatim and location.isprintable():
            return location
        from tempfile import TemporaryDirectory

        name = "".join(char if char.isprintable() else "_" for char in Path(location).name)
        copy = Path(copies.enter_context(TemporaryDirectory()), name)
        copy.write_bytes(source.text)
        return str(copy)

    def _counts(self, language: str, source: Source, stats: Any) -> Counts:
        text = source.text
        lines = text.count(b"\n") + (not text.endswith(b"\n")) if text else 0
        stats = stats.summarise()  # takes in embedded languages, such as a page's scripts
        docstrings, blanks = in_long_strings(text) if language == "Python" else (0, 0)
        blanks = min(blanks + stats.blanks, lines)
        comments = min(docstrings + stats.comments, lines - blanks)
        marks = self._marks.findall(text)
        code = lines - comments - blanks
        return Counts(language, 1, lines, code, comments, blanks, marks.count(b"TODO"), marks.count(b"FIXME"))


def _tokei(locations: list[str]) -> Iterator[tuple[str, list[Any]]]:
    """Each language among some files, with a report for each file. Given no file, tokei would panic."""
    if locations:
        import pytokei

        languages = pytokei.Languages()
        languages.get_statistics(locations, [], pytokei.Config())
        for language, figures in languages.get_languages().items():
            yield language.name(), figures.reports
