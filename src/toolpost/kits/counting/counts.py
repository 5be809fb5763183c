"""The figures of a count, and their table."""

from msgspec import Struct
from msgspec.structs import astuple


class Counts(Struct):
    """The figures for one language, or for all. Code, comments and blanks add up to lines."""

    language: str
    files: int
    lines: int
    code: int
    comments: int
    blanks: int
    todo: int
    fixme: int

    @classmethod
    def sum(cls, language: str, parts: "list[Counts]") -> "Counts":
        figures = [astuple(part)[1:] for part in parts] or [(0,) * (len(cls.__struct_fields__) - 1)]
        return cls(language, *map(sum, zip(*figures, strict=True)))


class CodeStats(Struct):
    """Figures by language, most code first, and in total. The notes say what is estimated or left out."""

    path: str
    languages: list[Counts]
    total: Counts
    notes: list[str]


def table(rows: list[Counts]) -> list[str]:
    cells = [Counts.__struct_fields__, *([str(cell) for cell in astuple(row)] for row in rows)]
    name_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  ".join([name.ljust(name_width), *map(str.rjust, figures, widths)]) for name, *figures in cells]
