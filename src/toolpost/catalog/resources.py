"""A function as a resource, or as a template for many."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from ..calls.call import Call
from ..calls.values import to_json
from ..protocol.content import NO_CACHING, Audio, CacheHint, EmbeddedResource, Image, Result, Text
from ..protocol.errors import SetupError
from ..protocol.json import Object
from .completions import Completions
from .entry import Entry, EntryOptions, listing
from .function import Function
from .output import Output, is_content
from .templates import Template


class ResourceOptions(EntryOptions, total=False):
    mime_type: str
    annotations: Object
    cache_hint: CacheHint


def resource(uri: str, body: Callable[..., Any], options: ResourceOptions) -> Entry:
    if not isinstance(uri, str) or not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", uri):
        raise SetupError(f'A resource needs a URI with a scheme, such as "notes://today"; got {uri!r}.')
    function = Function(body)
    template = Template(uri) if re.search(r"[{}]", uri) else None
    _check_variables(uri, template, function)
    mime_type, output = options.get("mime_type"), Output(function.returns)
    annotations = to_json(options.get("annotations"), "annotations")
    address = {"uriTemplate" if template else "uri": uri}

    def read(call: Call) -> Awaitable[Result[Any]]:
        def finish(value: Any) -> Result[Any]:
            result = _result(value, call.name, mime_type, output)
            result.cache_hint = options.get("cache_hint", NO_CACHING)
            return result

        return function.run(call, call.arguments, finish)

    listed = listing(function, options, **address, mimeType=mime_type, annotations=annotations)
    return Entry(uri, listed, read, Completions(function.signature.schema["properties"]), template)


def _check_variables(uri: str, template: Template | None, function: Function) -> None:
    always, optional = (template.path_names, template.query_names) if template else ([], [])
    schema = function.signature.schema
    for name in always + optional:
        if name not in schema["properties"]:
            raise SetupError(f'"{uri}" has the variable "{name}", but {function.name}() has no such parameter.')
    for name in schema.get("required", ()):
        if name not in always:
            raise SetupError(
                f'The parameter "{name}" of {function.name}() may get no value from "{uri}". '
                f"Put {{{name}}} in the URI or give it a default."
            )


def _result(value: Any, uri: str, mime_type: str | None, output: Output) -> Result[Any]:
    if isinstance(value, Result):
        parts = value.content
    else:
        parts = list(value) if isinstance(value, list | tuple) and is_content(value) else [value]
    return Result([_contents(part, uri, mime_type, output) for part in parts])


def _contents(value: Any, uri: str, mime_type: str | None, output: Output) -> EmbeddedResource:
    match value:
        case EmbeddedResource():
            return value
        case Image() | Audio():
            return EmbeddedResource(uri, value.data, value.mime_type)
        case str(text) | Text(text=text):
            return EmbeddedResource(uri, to_json(text, "the resource"), mime_type or "text/plain")
        case bytes() | bytearray() | memoryview():
            return EmbeddedResource(uri, bytes(value), mime_type or "application/octet-stream")
    return EmbeddedResource(uri, output.of_data(value).text, mime_type or "application/json")
