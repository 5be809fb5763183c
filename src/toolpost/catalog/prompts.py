"""A function as a prompt."""

from collections.abc import Callable
from typing import Any

from ..protocol.content import Message, Result
from ..protocol.json import Object
from ..protocol.shapes import present
from .completions import Completions
from .entry import Entry, EntryOptions, listing
from .faults import expected
from .function import Function
from .output import checked_content


def prompt(body: Callable[..., Any], options: EntryOptions) -> Entry:
    function = Function(body)
    fields, required = function.signature.schema["properties"], function.signature.schema.get("required", ())
    arguments = [
        present(name=key, description=_description(field), required=key in required) for key, field in fields.items()
    ]
    listed = listing(function, options, arguments=arguments)
    return Entry(listed["name"], listed, lambda call: function.run(call, call.arguments, _result), Completions(fields))


def _description(field: Object) -> str | None:
    """A prompt's arguments have no schema, so the description says what any but free text must be."""
    form = expected(field)
    note = None if form in ("a string", "any value") else f"Must be {form}."
    return " ".join(filter(None, (field.get("description"), note))) or None


def _result(value: Any) -> Result[Any]:
    if isinstance(value, Result):
        value = value.content
    return Result([_message(part) for part in (value if isinstance(value, list | tuple) else [value])])


def _message(part: Any) -> Message:
    match part:
        case Message(content, role) | {"role": "user" | "assistant" as role, "content": content}:
            if isinstance(content, dict) and content.get("type") == "text":
                content = content["text"]
            return Message(checked_content([content])[0], role)
    return Message(checked_content([part])[0])
