"""A function as a resource, or as a template for many."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, TypedDict

from ..calls.call import Call
from ..calls.values import to_json, to_json_and_text
from ..protocol.content import Audio, EmbeddedResource, Image, Result, Text
from ..protocol.errors import SetupError
from ..protocol.shapes import present
from .entry import Entry
from .function import Function
from .output import is_content
from .templates import Template


class ResourceOptions(TypedDict, total=False):
    name: str
    title: str
    description: str
    mime_type: str


def resource(uri: str, body: Callable[..., Any], options: ResourceOptions) -> Entry:
    if not isinstance(uri, str) or not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", uri):
        raise SetupError(f'A resource needs a URI with a scheme, such as "notes://today"; got {uri!r}.')
    function = Function(body)
    template = Template(uri) if re.search(r"[{}]", uri) else None
    _check_variables(uri, template, function)
    mime_type = options.get("mime_type")
    listing = present(
        **{"uriTemplate" if template else "uri": uri},
        name=options.get("name") or function.name,
        title=options.get("title"),
        description=options.get("description") or function.description,
        mimeType=mime_type,
    )

    def read(call: Call) -> Awaitable[Result[Any]]:
        return function.run(call, call.arguments, lambda value: _result(value, call.name, mime_type))

    return Entry(uri, listing, read, template)


def _check_variables(uri: str, template: Template | None, function: Function) -> None:
    always, optional = (template.path_names, template.query_names) if template else ([], [])
    schema = function.signature.schema
    for name in always + optional:
        if name not in schema["properties"]:
            raise SetupError(
                f'"{uri}" has the variable "{name}", but {function.name}() has no such parameter.'
            )
    for name in schema.get("required", ()):
        if name not in always:
            raise SetupError(
                f'The parameter "{name}" of {function.name}() may get no value from "{uri}". '
                f"Put {{{name}}} in the URI or give it a default."
            )


def _result(value: Any, uri: str, mime_type: str | None) -> Result[Any]:
    if isinstance(value, Result):
        parts = value.content
    else:
        parts = list(value) if isinstance(value, list | tuple) and is_content(value) else [value]
    return Result([_contents(part, uri, mime_type) for part in parts])


def _contents(value: Any, uri: str, mime_type: str | None) -> EmbeddedResource:
    match value:
        case EmbeddedResource():
            return value
        case Image() | Audio():
            return EmbeddedResource(uri, value.data, value.mime_type)
        case str(text) | Text(text=text):
            return EmbeddedResource(uri, to_json(text, "the resource"), mime_type or "text/plain")
        case bytes() | bytearray() | memoryview():
            return EmbeddedResource(uri, bytes(value), mime_type or "application/octet-stream")
    _, encoded = to_json_and_text(value, "the resource")
    return EmbeddedResource(uri, encoded.decode(), mime_type or "application/json")
