"""A function as a tool."""

from collections.abc import Callable
from typing import Any

from ..calls.values import to_json
from ..protocol.json import Object
from ..protocol.shapes import present
from .entry import Entry, EntryOptions, checked_name, listing
from .function import Function
from .mirrored import mirrors
from .output import Output


class ToolOptions(EntryOptions, total=False):
    annotations: Object
    read_only: bool
    input_schema: Object
    output_schema: Object


def tool(body: Callable[..., Any], options: ToolOptions) -> Entry:
    function = Function(body, options.get("input_schema"))
    output = Output(function.returns, options.get("output_schema"))
    annotations = present(readOnlyHint=options.get("read_only")) | (options.get("annotations") or {})
    listed = listing(
        function,
        options,
        inputSchema=function.signature.schema,
        outputSchema=output.schema,
        annotations=to_json(annotations, "annotations") or None,
    )
    return Entry(
        checked_name(listed["name"]),
        listed,
        lambda call: function.run(call, call.arguments, output.result),
        mirrors=mirrors(function.signature.schema),
    )
