"""The pydantic side of `adapters.py`."""

import warnings
from collections.abc import Callable, Container
from typing import Any

import msgspec
import pydantic
from pydantic.json_schema import GenerateJsonSchema

from ..calls.failures import is_authored
from ..protocol import json
from ..protocol.json import Object
from . import hints
from .faults import Fault, Misfit
from .schemas import LENIENT


def adapt_with_pydantic(hint: Any, packages: Container[str], output: bool) -> tuple[Object, Callable[[Any], Any]]:
    hint = hints.replace_extras(hint, _as_field)
    parts = list(hints.parts(hint))
    if any(map(hints.has_bounds, parts)):
        raise TypeError("it needs pydantic, which would ignore the msgspec.Meta in it; use pydantic.Field there")
    config = None
    if any(part is bytes for part in parts) and not hints.fields(hints.unwrap(hint)[0]):
        config = pydantic.ConfigDict(val_json_bytes="base64", ser_json_bytes="base64")
    try:
        with warnings.catch_warnings(action="ignore"):  # about a Field's default or alias, which we apply
            adapter = pydantic.TypeAdapter(hint, config=config)
            schema = adapter.json_schema(mode="serialization" if output else "validation", schema_generator=_Honest)
    except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation) as error:
        raise TypeError(error.message.partition(". ")[0]) from None

    def build(data: Any) -> Any:
        try:
            return adapter.validate_json(json.encode(data))  # as JSON, or a strict model would refuse dates
        except pydantic.ValidationError as error:
            raise Misfit([_fault(detail, data, packages) for detail in error.errors()]) from None

    return schema, build


class _Honest(GenerateJsonSchema):
    """Makes no promise that the author's own serializers and validators may break."""

    def ser_schema(self, schema: Any) -> Any:
        described = super().ser_schema(schema)
        return {} if described is None and _is_authors(schema.get("function")) else described

    def str_schema(self, schema: Any) -> Any:
        return super().str_schema(schema) | ({LENIENT: True} if self._reads(schema.get("strip_whitespace")) else {})

    def decimal_schema(self, schema: Any) -> Any:
        return {"type": "string", "format": "decimal"}

    def dataclass_args_schema(self, schema: Any) -> Any:
        fields = [field for field in schema["fields"] if not self._reads(field.get("init") is False)]
        return super().dataclass_args_schema(schema | {"fields": fields})

    def function_before_schema(self, schema: Any) -> Any:
        return self._widened(super().function_before_schema(schema), schema)

    def function_wrap_schema(self, schema: Any) -> Any:
        return self._widened(super().function_wrap_schema(schema), schema)

    def _widened(self, described: Object, schema: Any) -> Object:
        is_field = schema["schema"]["type"] not in ("model", "model-fields", "dataclass", "dataclass-args")
        is_lenient = self._reads(is_field and _is_authors(schema["function"]["function"]))
        return described | {LENIENT: True} if is_lenient else described

    def _reads(self, condition: object) -> bool:
        return self.mode == "validation" and bool(condition)


def _is_authors(function: Any) -> bool:
    return function is not None and not hints.is_pydantic(getattr(function, "func", function))


def _fault(detail: Any, data: Any, packages: Container[str]) -> Fault:
    """pydantic quotes what a validator raised. Let it only where a tool's own error would pass."""
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, ValueError) and not (is_authored(cause, packages) or is_authored(cause, ["pydantic"])):
        raise cause
    location = []
    for step in detail["loc"]:  # which also names the sides of unions
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and isinstance(step, int)):
            location.append(step)
            data = data[step] if isinstance(data, dict) or step < len(data) else None
    return Fault(tuple(location), f"got {json.brief(detail['input'])}; {detail['msg'].removeprefix('Value error, ')}")


def _as_field(extra: Any) -> Any:
    if isinstance(extra, str):
        return pydantic.Field(description=extra)
    if not isinstance(extra, msgspec.Meta) or extra.tz is not None:
        return extra
    settings: Object = {name: value for name, value in extra.__rich_repr__() if name != "extra"}
    return pydantic.Field(json_schema_extra=settings.pop("extra_json_schema", None), **settings)
