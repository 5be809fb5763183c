"""Splits a docstring into its description and what it says of each parameter or field."""

import inspect
import re
from collections.abc import Container

from docstring_parser import DocstringStyle, ParseError, parse

_TITLES = r"Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments|Attributes|参数|参数说明|參數|属性|字段"
_NAMES = r"\w+(?:, *\w+)* *(?:[:：].*)?(?:\n|\Z)(?!-{3})"
_INDENTED = r"(?:\n*[ \t]+\S.*(?:\n|\Z))"

# Only these parts are cut out and parsed, so that nothing else the author wrote is lost.
_SECTIONS = {
    DocstringStyle.GOOGLE: re.compile(rf"^(?:{_TITLES}) ?[:：] *\n(?P<body>{_INDENTED}+)", re.M),
    DocstringStyle.NUMPYDOC: re.compile(
        rf"^(?:{_TITLES}|Other Parameters) *\n-{{3,}} *\n"
        rf"(?P<body>(?:\n*{_NAMES}{_INDENTED}+|{_NAMES})+)",
        re.M,
    ),
    DocstringStyle.REST: re.compile(rf"^(?P<body>:(?:param|arg|key|type|rtype|ivar)\w*\b.*\n?{_INDENTED}*)", re.M),
}
_HEADINGS = {DocstringStyle.GOOGLE: "Args:\n", DocstringStyle.NUMPYDOC: "Parameters\n----------\n"}
_DECORATION = re.compile(r"^([ \t]+)(?:[-*] +)?[`*]*(\w+)[`*]*(?= *[:：(（])", re.M)  # as in Markdown
_WIDE_COLON = re.compile(r"^([ \t]*(?::\w+ )?\w+)[ \t]*(?:[(（]([^)）\n]*)[)）])?[ \t]*：[ \t]*", re.M)


def split(docstring: str | None, names: Container[str]) -> tuple[str | None, dict[str, str]]:
    """An entry that is about none of `names` stays in the description."""
    text = inspect.cleandoc(docstring or "")
    notes: dict[str, str] = {}
    for style, section in _SECTIONS.items():
        for found in section.finditer(text):
            body = _DECORATION.sub(r"\1\2", found["body"])
            if style is not DocstringStyle.NUMPYDOC:
                body = _WIDE_COLON.sub(r"\1: ", body)
            try:
                entries = parse(f"\n{_HEADINGS.get(style, '')}{body}", style).params
            except ParseError:
                continue
            kept = ""
            for entry in entries:
                subjects = [name.strip() for name in re.split(r"[:：]", entry.arg_name)[0].split(",")]
                if not any(subject in names for subject in subjects):
                    kept += f"{entry.arg_name}: {entry.description or entry.type_name or ''}".removesuffix(": ") + "\n"
                elif entry.description:
                    notes.update(dict.fromkeys(subjects, entry.description))
            text = text.replace(found[0], kept, 1)
    return re.sub(r"\n{3,}", "\n\n", text).strip() or None, notes
