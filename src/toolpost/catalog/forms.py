"""Whatever an author asks for, as a request for the client; and the client's reply, checked."""

import os
from typing import Any

import msgspec
from msgspec import Struct

from ..calls.questions import Answer, Ask, Roots, Sample
from ..calls.values import to_json
from ..protocol import json, shapes
from ..protocol.asking import ELICIT, ROOTS, SAMPLE
from ..protocol.errors import INVALID_PARAMS, ProtocolError
from ..protocol.json import Object
from ..protocol.params import field
from ..protocol.shapes import present
from . import schemas
from .adapters import adapt
from .faults import Misfit, expected
from .rules import Rules

_FIELD_KEYWORDS = {
    "string": ("minLength", "maxLength", "format", "enum"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "boolean": (),
    "array": ("minItems", "maxItems", "items"),
}
_FORMATS = ("email", "uri", "date", "date-time")


class Form(Struct):
    """
    Attributes:
        shown: The schema that the client gets, which has only the keywords that forms allow.
        full: The schema that the answer is held to.
        is_single: Whether it is one value under the key "value".
    """

    shown: Object
    full: Object
    is_single: bool = False


class Expected(Struct, array_like=True):
    """What is needed to read a reply, perhaps in another process."""

    method: str
    digest: str
    schema: Object | None = None
    is_single: bool = False
    nonce: str = msgspec.field(default_factory=lambda: os.urandom(16).hex())

    def read(self, key: str, reply: Any) -> Answer:
        try:
            if type(reply) is not dict:
                raise ProtocolError(INVALID_PARAMS, f"Got {json.brief(reply)}; expected an object.")
            if self.method == ROOTS:
                return Answer("accept", field(reply, "roots", list), self.digest)
            if self.method == SAMPLE:
                field(reply, "content", list if type(reply.get("content")) is list else dict)
                return Answer("accept", reply, self.digest)
            action: Any = field(reply, "action", str, choices=("accept", "decline", "cancel"))
            value = self._filled(field(reply, "content", dict, {})) if action == "accept" else None
            return Answer(action, value, self.digest, self.nonce)
        except (ProtocolError, Misfit) as error:
            raise ProtocolError(INVALID_PARAMS, f"The answer to {json.brief(key)} is not valid:\n{error}") from None

    def _filled(self, content: Object) -> Any:
        if self.schema is None:
            return None
        fields = self.schema["properties"]
        defaults = {key: each["default"] for key, each in fields.items() if "default" in each}
        given = defaults | {key: value for key, value in content.items() if key in fields}
        filled = defaults | Rules({}, repair=True).compile(self.schema).fit(given)
        return filled["value"] if self.is_single else filled


class Question(Struct):
    """
    Attributes:
        must_be_asked: Whether an answer counts only if the client was in fact asked.
    """

    method: str
    params: Object
    form: Form | None = None
    must_be_asked: bool = False

    def expected(self) -> Expected:
        import hashlib

        digest = hashlib.sha256(msgspec.json.encode(self.params, order="sorted")).hexdigest()[:32]
        if self.form is None:
            return Expected(self.method, digest)
        return Expected(self.method, digest, self.form.full, self.form.is_single)


def question(key: str, request: Any, revision: str) -> Question:
    """Raises TypeError for a request that cannot be put to a client."""
    match request:
        case Question():
            return request
        case Ask(message, url=str(url)):
            return Question(ELICIT, {"mode": "url", "message": message, "url": url})
        case Ask(message, hint):
            return form_question(message, form(hint))
        case Roots():
            return Question(ROOTS, {})
        case Sample(messages, max_tokens, system_prompt, extra):
            turns = [shapes.message(each, revision) for each in ([messages] if isinstance(messages, str) else messages)]
            if any(turn["content"]["type"] not in ("text", "image", "audio") for turn in turns):
                raise TypeError("sampling takes only text, images and audio")
            params = present(messages=turns, maxTokens=max_tokens, systemPrompt=system_prompt, **extra)
            return Question(SAMPLE, to_json(params, "the request"))
        case {"method": str(method), **rest} if method in (ELICIT, SAMPLE, ROOTS):
            params = to_json(rest.get("params", {}), "the request")
            return Question(method, params, form(params["requestedSchema"]) if "requestedSchema" in params else None)
    made = form(request)
    return form_question(made.full.get("description") or f"Please give: {key}", made)


def form_question(message: str, form: Form, *, must_be_asked: bool = False) -> Question:
    return Question(ELICIT, {"message": message, "requestedSchema": form.shown}, form, must_be_asked)


def form(hint: Any, extra: Object | None = None) -> Form:
    """The form for a type or a raw schema. `extra` may give a description and a default for the whole."""
    is_raw = isinstance(hint, dict)
    given = to_json(hint, "the form") if is_raw else adapt(hint).schema
    full, extra = schemas.without_null(schemas.normalize(given, {})), extra or {}
    if is_single := "properties" not in full:
        given, full = _single(given), _single(full | extra)
    elif "default" in extra:
        fields = full["properties"].items()
        full["properties"] = {key: each | present(default=extra["default"].get(key)) for key, each in fields}
    for each in full["properties"].values():
        if {"type": "null"} in each.get("anyOf", ()):  # a form says None by leaving the field out
            each.setdefault("default", None)
    shown = {key: _shown(key, schemas.without_null(each)) for key, each in full["properties"].items()}
    required = [key for key in full.get("required", ()) if full["properties"][key].get("default", 0) is not None]
    published = given if is_raw else present(properties=shown, required=required or None)
    return Form({"type": "object", **published}, {"type": "object", **full}, is_single)


def _single(field: Object) -> Object:
    return {"properties": {"value": field}, "required": ["value"]}


def _shown(key: str, schema: Object) -> Object:
    """A field in the keywords that forms allow. Its description says any rule that they cannot."""
    kind, items = schema.get("type"), schema.get("items", {})
    choices = [choice for each in items.get("anyOf", [items]) for choice in each.get("enum", [None])]
    if kind not in _FIELD_KEYWORDS or (kind == "array" and not all(isinstance(each, str) for each in choices)):
        raise TypeError(f'a form holds only text, numbers, booleans and choices, and "{key}" is none of these')
    allowed = ("type", "description", "default", *_FIELD_KEYWORDS[kind])
    shown = {
        word: schema[word] for word in allowed if word in schema and (word != "format" or schema[word] in _FORMATS)
    }
    if expected(shown) != expected(schema):
        shown["description"] = f"{schema.get('description', '')} Must be {expected(schema)}.".strip()
    return shown
