"""A function as a prompt."""

from collections.abc import Callable
from typing import Any, TypedDict

from ..protocol.content import Message, Result
from ..protocol.json import Object
from ..protocol.shapes import present
from .entry import Entry
from .faults import expected
from .function import Function
from .output import checked_content


class PromptOptions(TypedDict, total=False):
    name: str
    title: str
    description: str


def prompt(body: Callable[..., Any], options: PromptOptions) -> Entry:
    function = Function(body)
    name = options.get("name") or function.name
    schema = function.signature.schema
    listing = present(
        name=name,
        title=options.get("title"),
        description=options.get("description") or function.description,
        arguments=[
            present(name=key, description=_description(field), required=key in schema.get("required", ()))
            for key, field in schema["properties"].items()
        ],
    )
    return Entry(name, listing, lambda call: function.run(call, call.arguments, _result))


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
