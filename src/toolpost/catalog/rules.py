"""Holds a value to a schema that we generated, and finds every fault in one pass.

Arguments are repaired, by these rules alone:
- text is decoded once as JSON where the type is not free text;
- a whole float is an integer, and a number that is surely exact is a decimal;
- an optional key whose null, "" or "null" does not fit is left out, so that its default applies.

Results are never repaired, but keys that their type does not declare are left out.
"""

import contextlib
import operator
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any

import msgspec

from ..protocol import json
from ..protocol.json import Object
from .faults import FORMATS, MAX_FAULTS, Fault, Misfit, expected, mismatch
from .nearest import suggestion

_KINDS: dict[str | None, frozenset[type]] = {
    "null": frozenset({type(None)}),
    "boolean": frozenset({bool}),
    "integer": frozenset({int}),
    "number": frozenset({int, float}),
    "string": frozenset({str}),
    "array": frozenset({list, tuple}),
    "object": frozenset({dict}),
}
_KINDS[None] = frozenset().union(*_KINDS.values())

_TESTS: dict[str, Callable[[Any, Any], object]] = {
    "enum": lambda value, choices: any(
        value == c and (type(value) is bool) == (type(c) is bool) for c in choices
    ),
    "minimum": operator.ge,
    "exclusiveMinimum": operator.gt,
    "maximum": operator.le,
    "exclusiveMaximum": operator.lt,
    "multipleOf": lambda value, step: Fraction(str(value)) % Fraction(str(step)) == 0,
    "pattern": lambda value, pattern: re.search(pattern, value),
    "format": lambda value, name: _has_format(value, name),
    **dict.fromkeys(("minLength", "minItems", "minProperties"), lambda value, size: len(value) >= size),
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), lambda value, size: len(value) <= size),
}
_EXACT_DIGITS = 15  # any decimal this short survives being read as a float


class Rules:
    """Compiles schemas in the normal form of `schemas.normalize`."""

    def __init__(self, definitions: Object, *, repair: bool) -> None:
        self.repair = repair
        self._definitions = definitions
        self._compiled: dict[str, Rule] = {}

    def compile(self, schema: Object) -> "Rule":
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name not in self._compiled:
                self._compiled[name] = rule = self._start(self._definitions[name])
                rule.link(self)
            return self._compiled[name]
        rule = self._start(schema)
        rule.link(self)
        return rule

    def _start(self, schema: Object) -> "Rule":
        kinds: dict[str | None, type[Rule]] = {"array": Array, "object": Record}
        return (Union if "anyOf" in schema else kinds.get(schema.get("type"), Rule))(schema, self.repair)


class Rule:
    """The rule for a scalar or for any value, and the base of the others.

    Attributes:
        kinds: The Python types that can fit.
        plain: Those that fit whatever the value, so that a container need not ask.
        is_text: Whether the schema takes free text, which is never reinterpreted.
    """

    def __init__(self, schema: Object, repair: bool) -> None:
        self.schema = schema
        self.repair = repair
        self.kinds = _KINDS[schema.get("type")]
        self.tests = [(test, schema[word]) for word, test in _TESTS.items() if _is_checked(word, schema)]
        self.plain = self.kinds if type(self) is Rule and not self.tests else frozenset()
        self.is_text = str in self.kinds and "enum" not in schema and schema.get("format") not in FORMATS

    def link(self, rules: Rules) -> None:
        """Compile the parts. This follows construction, so that a type can contain itself."""

    def fit(self, value: Any) -> Any:
        """The value, or a repaired copy. Raises Misfit."""
        return value if self.admits(value) else self.mend(value)

    def admits(self, value: Any) -> bool:
        """Whether the value fits, not looking inside it."""
        if type(value) not in self.kinds:
            return False
        return not self.tests or all(test(value, argument) for test, argument in self.tests)

    def takes_all(self, values: Sequence[Any]) -> bool:
        """Whether many values surely fit as they are. Asking by column lets C do the looping."""
        if not self.tests:
            return self.kinds.issuperset(map(type, values))
        return all(map(self.admits, values))

    def resembles(self, value: Any) -> bool:
        """Whether the value seems meant for this side of a union."""
        return self.admits(value)

    def mend(self, value: Any) -> Any:
        mended = value
        if type(value) is float and value.is_integer() and abs(value) <= 2**53 and float not in self.kinds:
            mended = int(value)
        if self.repair and type(value) is str and not self.is_text:
            with contextlib.suppress(ValueError):
                decoded = json.decode(value.encode())
                mended = value if type(decoded) is str else decoded
        elif self.repair and self.schema.get("format") == "decimal" and _is_exact(value):
            mended = repr(value)
        if mended is value:
            raise mismatch(value, self.schema)
        if type(mended) in (list, dict) and type(mended) in self.kinds:
            return self.fit(mended)
        try:
            return self.fit(mended)
        except Misfit:
            raise mismatch(value, self.schema) from None


class Array(Rule):
    def link(self, rules: Rules) -> None:
        self.first = [rules.compile(schema) for schema in self.schema.get("prefixItems", ())]
        self.rest = rules.compile(self.schema.get("items") or {})

    def takes_all(self, values: Sequence[Any]) -> bool:
        if self.first or not super().takes_all(values):
            return False
        return not any(values) or self.rest.takes_all(list(chain.from_iterable(values)))

    def fit(self, value: Any) -> Any:
        if type(value) not in self.kinds:
            return self.mend(value)
        faults = [] if self.admits(value) else mismatch(value, self.schema).faults
        if self.first or not self.rest.takes_all(value):
            value, first, rest = list(value), self.first, self.rest
            for index, item in enumerate(value):
                try:
                    value[index] = (first[index] if first and index < len(first) else rest).fit(item)
                except Misfit as misfit:
                    faults += misfit.within(index)
                    if len(faults) >= MAX_FAULTS:
                        break
        if faults:
            raise Misfit(faults)
        return value


class Record(Rule):
    """An object with named keys, or a mapping."""

    def link(self, rules: Rules) -> None:
        self.fields = {
            key: rules.compile(schema) for key, schema in self.schema.get("properties", {}).items()
        }
        self.required = frozenset(self.schema.get("required", ()))
        others = self.schema.get("additionalProperties", True)
        self.others = None if others is False else rules.compile({} if others is True else others)
        self.keys = rules.compile(self.schema["propertyNames"]) if "propertyNames" in self.schema else None

    def takes_all(self, values: Sequence[Any]) -> bool:
        if self.keys is not None or not super().takes_all(values):
            return False
        if not self.fields and self.others is not None:
            return not any(values) or self.others.takes_all(
                list(chain.from_iterable(map(dict.values, values)))
            )
        unchecked = sum(map(len, values))
        for key, rule in self.fields.items():
            try:
                column = list(map(operator.itemgetter(key), values))
            except KeyError:
                if key in self.required:
                    return False
                column = [value[key] for value in values if key in value]
            if column and not rule.takes_all(column):
                return False
            unchecked -= len(column)
        return unchecked == 0

    def resembles(self, value: Any) -> bool:
        return (
            type(value) is dict
            and self.required <= value.keys()
            and (self.others is not None or value.keys() <= self.fields.keys())
            and all(rule.admits(value[key]) for key, rule in self._tags() if key in value)
        )

    def fit(self, value: Any) -> Any:
        if type(value) is not dict:
            return self.mend(value)
        fitted, fields = value, self.fields
        faults: list[Fault] = []
        for key, item in value.items():
            if key in fields and type(item) in fields[key].plain:
                continue
            try:
                fitted_item = self._fit_member(key, item)
            except Misfit as misfit:
                faults += misfit.within(key)
                if len(faults) >= MAX_FAULTS:
                    break
                continue
            if fitted_item is not item:
                fitted = dict(value) if fitted is value else fitted
                fitted[key] = fitted_item
                if fitted_item is msgspec.UNSET:
                    del fitted[key]
        if faults or self.tests or not self.required <= value.keys():
            faults += self._faults_of_whole(value)
            if faults:
                raise Misfit(faults)
        return fitted

    def _fit_member(self, key: str, item: Any) -> Any:
        """The item, repaired, or UNSET to leave it out."""
        if (rule := self.fields.get(key)) is not None:
            try:
                return rule.fit(item)
            except Misfit:
                is_blank = item is None or (item in ("", "null") and not rule.is_text)
                if self.repair and is_blank and key not in self.required:
                    return msgspec.UNSET
                raise
        if self.others is None:
            if not self.repair:
                return msgspec.UNSET
            advice = suggestion(key, self.fields, "name")
            raise Misfit([Fault((), f"unknown name, given {json.brief(item, 40)}. {advice}")])
        if self.keys is not None and not self.keys.admits(key):
            raise Misfit([Fault((), f"bad key; expected {expected(self.keys.schema)}.")])
        return self.others.fit(item)

    def _faults_of_whole(self, value: Object) -> list[Fault]:
        faults = [] if self.admits(value) else mismatch(value, self.schema).faults
        return faults + [
            Fault((key,), f"missing; expected {expected(rule.schema)}.")
            for key, rule in self.fields.items()
            if key in self.required and key not in value
        ]

    def _tags(self) -> list[tuple[str, Rule]]:
        return [(key, rule) for key, rule in self.fields.items() if len(rule.schema.get("enum", ())) == 1]


class Union(Rule):
    def link(self, rules: Rules) -> None:
        self.options = [rules.compile(schema) for schema in self.schema["anyOf"]]
        self.kinds = frozenset().union(*(option.kinds for option in self.options))
        self.plain = frozenset().union(*(option.plain for option in self.options))
        self.is_text = any(option.is_text for option in self.options)

    def takes_all(self, values: Sequence[Any]) -> bool:
        for kind in set(map(type, values)) - self.plain:
            column = [value for value in values if type(value) is kind]
            options = [option for option in self.options if kind in option.kinds]
            if len(options) != 1 or not options[0].takes_all(column):
                return False
        return True

    def fit(self, value: Any) -> Any:
        if type(value) in self.plain:
            return value
        if type(value) not in (list, tuple, dict):
            return value if any(option.admits(value) for option in self.options) else self._mend_scalar(value)
        options = [option for option in self.options if type(value) in option.kinds]
        if len(options) > 1:
            options = [option for option in options if option.resembles(value)] or options
        misfits = []
        for option in options:
            try:
                return option.fit(value)
            except Misfit as misfit:
                misfits.append(misfit)
        raise min(misfits, key=lambda misfit: len(misfit.faults)) if misfits else mismatch(value, self.schema)

    def _mend_scalar(self, value: Any) -> Any:
        if type(value) is not str:
            for option in self.options:
                with contextlib.suppress(Misfit):
                    return option.fit(value)
        return self.mend(value)


def _is_checked(keyword: str, schema: Object) -> bool:
    if keyword not in schema or (keyword != "enum" and "type" not in schema):
        return False
    if keyword == "pattern":
        try:
            re.compile(schema["pattern"])
        except re.error:  # pydantic's dialect, which pydantic goes on to check
            return False
    return keyword != "format" or schema["format"] in FORMATS


def _has_format(text: str, name: str) -> bool:
    try:
        value: object = msgspec.convert(text, FORMATS[name][0])
    except msgspec.ValidationError:
        return False
    return not isinstance(value, Decimal) or value.is_finite()


def _is_exact(value: Any) -> bool:
    if type(value) is float:
        return len(Decimal(repr(value)).normalize().as_tuple().digits) <= _EXACT_DIGITS
    return type(value) is int
