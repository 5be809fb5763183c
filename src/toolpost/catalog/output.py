"""A tool's return value as a result that matches its output schema."""

from enum import Enum
from typing import Any, Literal, get_args, get_origin

from ..calls import tables
from ..calls.values import to_json, to_json_and_text
from ..protocol.content import Block, Result
from ..protocol.errors import ServerError
from ..protocol.json import Object
from . import hints, schemas
from .adapters import adapt
from .faults import Misfit
from .rules import Rule, Rules


class Output:
    """
    Attributes:
        schema: The output schema, or None if the tool may return something with no structured half.
    """

    def __init__(self, hint: Any) -> None:
        self.schema: Object | None = None
        self._rule: Rule | None = None
        if get_origin(hint) is Result:
            hint = get_args(hint)[0]
        if not _is_always_data(hint):
            return
        try:
            described = adapt(hint, output=True).schema
        except (TypeError, NameError):  # the values may convert all the same, as a base class's often do
            return
        definitions: Object = {}
        schema = schemas.normalize(described, definitions)
        self.schema = schemas.for_output(schema, definitions)
        self._rule = Rules(definitions, repair=False).compile(schema)

    def result(self, value: Any) -> Result[Any]:
        if isinstance(value, Result):
            return self._by_hand(value)
        if self._rule is None and is_content(value):
            return Result(checked_content(value))
        return self._of_data(value)

    def _of_data(self, value: Any) -> Result[Any]:
        return Result.of_json(*to_json_and_text(value, "the result", self._check))

    def _by_hand(self, given: Result[Any]) -> Result[Any]:
        has_data = not given.is_error and (given.structured is not None or self._rule is not None)
        data = self._of_data(given.structured) if has_data else Result()
        content = checked_content(given.content) or data.content
        return Result(content, data.structured, is_error=given.is_error, meta=to_json(given.meta, "the meta"))

    def _check(self, data: Any) -> Any:
        try:
            return data if self._rule is None else self._rule.fit(data)
        except Misfit as misfit:
            raise ServerError(
                f"The tool ran, but its result does not match its declared type:\n{misfit}",
                hint="Do not repeat the call. Tell the user: the server's code must be fixed.",
            ) from None


def is_content(value: Any) -> bool:
    """Whether a value is for reading alone: text, a block, or a list with a block in it."""
    if isinstance(value, (list, tuple)):
        return any(issubclass(kind, Block) for kind in set(map(type, value)))
    return isinstance(value, (str, Block)) and not isinstance(value, Enum)


def checked_content(value: Any) -> list[str | Block]:
    """Content that is sure to encode. Data among blocks becomes its JSON text."""
    return [_checked(part) for part in (value if isinstance(value, (list, tuple)) else [value])]


def _checked(part: Any) -> str | Block:
    if type(part) is str and part.isascii():
        return part
    if isinstance(part, Block):
        return part
    data, text = to_json_and_text(part, "the result")
    return data if isinstance(part, str) else text.decode()


def _is_always_data(hint: Any) -> bool:
    if hint is None or hint is type(None):
        return False
    for member in hints.members(hint):
        cls = get_origin(member) or member
        if cls is Literal and any(isinstance(choice, str) for choice in get_args(member)):
            return False
        if cls in (Any, object, str, Result) or (isinstance(cls, type) and tables.is_known(cls)):
            return False
        if cls in (list, tuple) and set(get_args(member)) <= {Any, object, ...}:  # it could hold blocks
            return False
    try:
        return not any(isinstance(part, type) and issubclass(part, Block) for part in hints.parts(hint))
    except NameError:
        return False
