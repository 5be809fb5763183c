"""One small interface over msgspec and pydantic: a hint's schema, and building its value from JSON data.

pydantic is slow to import, so it serves only hints that use it or that msgspec cannot express.
"""

import os
import warnings
from collections.abc import Callable, Container
from typing import Any, NamedTuple

import msgspec

from ..calls.failures import is_authored
from ..protocol import json
from ..protocol.json import Object
from . import hints
from .describe import describe
from .faults import Fault, Misfit


class Adapter(NamedTuple):
    schema: Object
    build: Callable[[Any], Any] | None  # None where the data is the value already; raises Misfit


def adapt(hint: Any, packages: Container[str] = (), *, output: bool = False) -> Adapter:
    """Raises TypeError for a hint with no JSON form. `packages` hold the author's own validators."""
    parts = list(hints.parts(hint))
    uses_pydantic = any(map(hints.is_pydantic, parts))
    try:
        return (_with_pydantic if uses_pydantic else _with_msgspec)(hint, packages, output)
    except TypeError as reason:
        if uses_pydantic and not output:
            raise
        try:
            return (_with_msgspec if uses_pydantic else _with_pydantic)(hint, packages, output)
        except TypeError as second:
            is_union = "Type unions" in str(reason)  # pydantic takes more unions, so its reason matters
            raise (second if is_union else reason) from None


def _with_msgspec(hint: Any, packages: Container[str], output: bool) -> Adapter:
    hint = hints.replace_extras(hint, lambda extra: _meta(extra) if isinstance(extra, str) else extra)

    def build(data: Any) -> Any:
        try:
            return msgspec.convert(data, hint, str_keys=True, dec_hook=_build_custom)
        except msgspec.ValidationError as error:
            _reraise_crash(error.__cause__, packages)
            problem, _, where = str(error).partition(" - at `$")
            raise Misfit([Fault((), f"{problem}{where and f' (at {where[:-1]})'}")]) from None

    return Adapter(describe(hint, output=output), None if hint in (str, int, bool, Any) else build)


def _with_pydantic(hint: Any, packages: Container[str], output: bool) -> Adapter:
    import pydantic

    hint = hints.replace_extras(hint, _as_field)
    if any(map(hints.has_bounds, hints.parts(hint))):
        raise TypeError(
            "it needs pydantic, which would ignore the msgspec.Meta in it; use pydantic.Field there"
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # about a Field's default or alias, which we apply
            adapter = pydantic.TypeAdapter(hint)
            schema = adapter.json_schema(mode="serialization" if output else "validation")
    except (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation) as error:
        raise TypeError(error.message.partition(". ")[0]) from None

    def build(data: Any) -> Any:
        try:
            return adapter.validate_json(json.encode(data))  # as JSON, or a strict model would refuse dates
        except pydantic.ValidationError as error:
            faults = []
            for detail in error.errors():
                _reraise_crash(detail.get("ctx", {}).get("error"), packages)
                problem = detail["msg"].removeprefix("Value error, ")
                faults.append(Fault(detail["loc"], f"got {json.brief(detail['input'])}; {problem}"))
            raise Misfit(faults) from None

    return Adapter(schema, build)


def _reraise_crash(cause: object, packages: Container[str]) -> None:
    """Both libraries quote what a validator raised. Let them only where a tool's own error would pass."""
    if isinstance(cause, Exception) and not (
        is_authored(cause, packages) or is_authored(cause, ("pydantic",))
    ):
        raise cause


def _build_custom(cls: type, data: Any) -> Any:
    return cls(data) if issubclass(cls, os.PathLike) else data  # type: ignore[call-arg]


def _meta(description: str) -> msgspec.Meta:
    return msgspec.Meta(description=description)


def _as_field(extra: Any) -> Any:
    import pydantic

    if isinstance(extra, str):
        return pydantic.Field(description=extra)
    if not isinstance(extra, msgspec.Meta) or extra.tz is not None:
        return extra
    settings: Object = {name: value for name, value in extra.__rich_repr__() if name != "extra"}
    return pydantic.Field(json_schema_extra=settings.pop("extra_json_schema", None), **settings)
