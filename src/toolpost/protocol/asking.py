"""Requests from server to client: who can answer them, and their shape in each revision."""

import os

from . import json, revisions
from .json import Object

ELICIT = "elicitation/create"
SAMPLE = "sampling/createMessage"
ROOTS = "roots/list"


def lacking(method: str, params: Object, capabilities: Object, revision: str) -> Object:
    """The capabilities that a client would need to answer, and does not have."""
    name = method.partition("/")[0]
    declared = capabilities.get(name)
    features = declared if isinstance(declared, dict) else None
    feature = None
    if method == ELICIT:
        feature = params.get("mode", "form")
        fields = params.get("requestedSchema", {}).get("properties", {}).values()
        is_newer = feature == "url" or any(field.get("type") == "array" for field in fields)
        if revision < (revisions.RICHER_QUESTIONS if is_newer else revisions.ELICITATION):
            features = None
        elif features is not None and "url" not in features:  # one that names no mode takes forms
            features = {"form": {}}
    elif method == SAMPLE and params.keys() & {"tools", "toolChoice"}:
        feature = "tools"
        features = features if revision >= revisions.RICHER_QUESTIONS else None
    elif method == SAMPLE and revision < revisions.AUDIO and b'"type":"audio"' in json.encode(params):
        features = None
    if features is not None and (feature is None or feature in features):
        return {}
    return {name: {feature: {}} if feature else {}}


def shaped(method: str, params: Object, revision: str) -> Object:
    if method != ELICIT or revision in revisions.STATELESS:
        return params
    if params.get("mode") == "url":
        return {"elicitationId": os.urandom(16).hex(), **params}
    if revision >= revisions.RICHER_QUESTIONS:
        return params
    schema = params["requestedSchema"]
    fields = {key: _first_form_field(field) for key, field in schema["properties"].items()}
    return {"message": params["message"], "requestedSchema": {**schema, "properties": fields}}


def _first_form_field(field: Object) -> Object:
    """A field as the first revision with forms had it: titles beside choices, and defaults for booleans."""
    field = dict(field)
    if choices := field.pop("oneOf", None):
        field["enum"] = [choice["const"] for choice in choices]
        field["enumNames"] = [choice.get("title", choice["const"]) for choice in choices]
    if field.get("type") != "boolean":
        field.pop("default", None)
    return field
