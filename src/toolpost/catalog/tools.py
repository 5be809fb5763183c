"""A function as a tool."""

from collections.abc import Callable
from typing import Any, TypedDict

from ..protocol.json import Object
from ..protocol.shapes import present
from .entry import Entry, checked_name
from .function import Function
from .output import Output


class ToolOptions(TypedDict, total=False):
    name: str
    title: str
    description: str
    annotations: Object
    read_only: bool


def tool(body: Callable[..., Any], options: ToolOptions) -> Entry:
    function = Function(body)
    output = Output(function.returns)
    name = checked_name(options.get("name") or function.name)
    annotations = present(readOnlyHint=options.get("read_only")) | (options.get("annotations") or {})
    listing = present(
        name=name,
        title=options.get("title"),
        description=options.get("description") or function.description,
        inputSchema=function.signature.schema,
        outputSchema=output.schema,
        annotations=annotations or None,
    )
    return Entry(name, listing, lambda call: function.run(call, call.arguments, output.result))
