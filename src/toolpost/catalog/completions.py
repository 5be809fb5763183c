"""Suggestions for the arguments of a prompt or a resource template."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ..calls.call import Call
from ..calls.values import to_json
from ..protocol import json
from ..protocol.content import Result
from ..protocol.errors import CallerError, SetupError
from ..protocol.json import Object
from ..protocol.shapes import MAX_COUNTED_COMPLETIONS
from .function import Function
from .nearest import suggestion
from .yielded import Enough


class _Candidates(list[Any]):
    def append(self, piece: Any) -> None:
        super().append(piece)
        if len(self) >= MAX_COUNTED_COMPLETIONS:
            raise Enough


class Completer(Function):
    def sink(self, call: Call) -> _Candidates:
        return _Candidates()

    def finish(self, value: Any, call: Call) -> Result[Any]:
        return _texts(value)


class Completions:
    """A handler. Its call's arguments are `argument`, the `value` typed so far, and the `others` given."""

    def __init__(self, fields: Object) -> None:
        self._fields = fields
        self._functions: dict[str, Completer] = {}

    def add(self, argument: str, body: Callable[..., Any]) -> None:
        if argument not in self._fields:
            raise SetupError(self._unknown(argument))
        if argument in self._functions:
            raise SetupError(f'"{argument}" already has a function that completes it.')
        function = Completer(body)
        if "value" not in function.signature.schema["properties"]:
            raise SetupError(f'{function.name}() needs a parameter "value", for what has been typed so far.')
        self._functions[argument] = function

    async def __call__(self, call: Call) -> Result[Any]:
        argument, value = call.arguments["argument"], call.arguments["value"]
        if argument not in self._fields:
            raise CallerError(self._unknown(argument))
        if function := self._functions.get(argument):
            schema = function.signature.schema
            given = {key: other for key, other in call.arguments["others"].items() if key in schema["properties"]}
            given["value"] = value
            if not given.keys() >= set(schema.get("required", ())):  # an argument that it needs is still blank
                return Result()
            return await function.run(replace(call, arguments=given))
        choices = _texts(_choices(self._fields[argument])).content
        return Result([choice for choice in choices if str(choice).casefold().startswith(value.casefold())])

    def _unknown(self, argument: str) -> str:
        return f"There is no argument {json.brief(argument)}. {suggestion(argument, self._fields, 'argument')}"


def _choices(field: Object) -> list[Any]:
    if field.get("type") == "boolean":
        return [True, False]
    return [*field.get("enum", ()), *(choice for each in field.get("anyOf", ()) for choice in _choices(each))]


def _texts(values: Any) -> Result[Any]:
    plain = to_json([values] if isinstance(values, str) else values or [], "the completions")
    return Result([each if isinstance(each, str) else json.encode(each).decode() for each in plain])
