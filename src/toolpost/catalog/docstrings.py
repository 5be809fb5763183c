"""Splits a docstring into its description and what it says of each parameter or field."""

import inspect
import re
from collections.abc import Container
from typing import Any

_TITLES = r"Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments|Attributes|参数|参数说明|參數|属性|字段"
_NAMES = r"\w+(?:, *\w+)* *(?:[:：].*)?(?:\n|\Z)(?!-{3})"
_INDENTED = r"(?:\n*[ \t]+\S.*(?:\n|\Z))"

# Only these parts are cut out and parsed, so that nothing else the author wrote is lost.
_SECTIONS = {
    "GOOGLE": rf"(?m)^(?:{_TITLES}) ?[:：] *\n(?P<body>{_INDENTED}+)",
    "NUMPYDOC": rf"(?m)^(?:{_TITLES}|Other Parameters) *\n-{{3,}} *\n(?P<body>(?:\n*{_NAMES}{_INDENTED}+|{_NAMES})+)",
    "REST": rf"(?m)^(?P<body>:(?:param|arg|key|type|rtype|ivar)\w*\b.*\n?{_INDENTED}*)",
}
_HEADINGS = {"GOOGLE": "Args:\n", "NUMPYDOC": "Parameters\n----------\n"}
_DECORATION = r"(?m)^([ \t]+)(?:[-*] +)?[`*]*(\w+)[`*]*(?= *[:：(（])"  # as in Markdown
_WIDE_COLON = r"(?m)^([ \t]*(?::\w+ )?\w+)[ \t]*(?:[(（]([^)）\n]*)[)）])?[ \t]*：[ \t]*"


def split(docstring: str | None, names: Container[str]) -> tuple[str | None, dict[str, str]]:
    """An entry that is about none of `names` stays in the description."""
    text = inspect.cleandoc(docstring or "")
    notes: dict[str, str] = {}
    for style, section in _SECTIONS.items() if "\n" in text or text.startswith(":") else ():
        for found in re.finditer(section, text):
            if (entries := _entries(found["body"], style)) is None:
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


def _entries(body: str, style: str) -> list[Any] | None:
    from docstring_parser import DocstringStyle, ParseError, parse

    body = re.sub(_DECORATION, r"\1\2", body)
    if style != "NUMPYDOC":
        body = re.sub(_WIDE_COLON, r"\1: ", body)
    try:
        return parse(f"\n{_HEADINGS.get(style, '')}{body}", DocstringStyle[style]).params
    except ParseError:
        return None
