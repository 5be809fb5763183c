"""Python's triple-quoted strings, which tokei counts wholly as code."""

import re

# Steps over code, comments and short strings, so that quotes within those open nothing.
_NEXT_LONG_STRING = re.compile(
    rb"""(?: [^\#"']++ | \#[^\n]*+ | "(?!"")(?:[^"\\\n]++|\\.)*+"? | '(?!'')(?:[^'\\\n]++|\\.)*+'? )*+
         ( "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{3} | '{3} (?:[^'\\]++|\\.|'(?!''))*+ '{3} )""",
    re.VERBOSE | re.DOTALL,
)
_OPENS_STATEMENT = re.compile(rb"(?:\A|[^(\[,\\]\n)[ \t]*[rRuU]?\Z")


def in_long_strings(source: bytes) -> tuple[int, int]:
    """The number of lines of docstring, and of blank lines within any triple-quoted string."""
    docstring_lines = blanks = position = 0
    end = max(source.rfind(b'"""'), source.rfind(b"'''")) + 3
    while found := _NEXT_LONG_STRING.match(source, position, end):
        start, position = found.span(1)
        lines = found[1].split(b"\n")
        filled = sum(1 for line in lines if line.strip())
        blanks += len(lines) - filled
        if _OPENS_STATEMENT.search(source, max(start - 80, 0), start):
            docstring_lines += filled
    return docstring_lines, blanks
