"""Holds a server's message to the published schema of a revision, closed against fields that it does not name."""

import functools

from conformance.published import definitions
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

RESULTS = {
    "initialize": "InitializeResult",
    "server/discover": "DiscoverResult",
    "ping": "EmptyResult",
    "logging/setLevel": "EmptyResult",
    "resources/subscribe": "EmptyResult",
    "resources/unsubscribe": "EmptyResult",
    "subscriptions/listen": "SubscriptionsListenResult",
    "completion/complete": "CompleteResult",
    "tools/list": "ListToolsResult",
    "tools/call": "CallToolResult",
    "prompts/list": "ListPromptsResult",
    "prompts/get": "GetPromptResult",
    "resources/list": "ListResourcesResult",
    "resources/templates/list": "ListResourceTemplatesResult",
    "resources/read": "ReadResourceResult",
}
ERRORS = {
    -32020: "HeaderMismatchError",
    -32021: "MissingRequiredClientCapabilityError",
    -32022: "UnsupportedProtocolVersionError",
}
OPEN = {"_meta", "inputSchema", "outputSchema", "ResultMetaObject", "NotificationMetaObject"}  # the author's to fill


def check(revision, message, methods):
    """Raises AssertionError for a misfit. `methods` has the method of each of the client's requests, by id."""
    types = definitions(revision)
    _fit(revision, "JSONRPCMessage", message, closed=False)
    if isinstance(message, list):
        for each in message:
            check(revision, each, methods)
    elif "method" in message:
        union = "ServerRequest" if "id" in message else "ServerNotification"
        assert union in types, f"{revision} has no {union}: {message}"
        names = [option["$ref"].rpartition("/")[2] for option in types[union]["anyOf"]]
        name = next((n for n in names if types[n]["properties"]["method"]["const"] == message["method"]), None)
        assert name, f"{revision} has no such {union}: {message}"
        framing = {"jsonrpc", "id"} - types[name]["properties"].keys()  # older revisions state it apart
        _fit(revision, name, {key: value for key, value in message.items() if key not in framing})
    elif "error" in message:
        _fit(revision, "JSONRPCError" if "JSONRPCError" in types else "JSONRPCErrorResponse", message)
        if name := ERRORS.get(message["error"]["code"]):
            _fit(revision, name, message, closed=False)
    else:
        assert message.keys() == {"jsonrpc", "id", "result"}, message
        is_interim = message["result"].get("resultType") == "input_required"
        _fit(revision, "InputRequiredResult" if is_interim else RESULTS[methods[message["id"]]], message["result"])


def _fit(revision, name, value, closed=True):
    assert name in definitions(revision), f"{revision} has no {name}: {value}"
    error = best_match(_validator(revision, name, closed).iter_errors(value))
    assert error is None, f"Not a {name} of {revision}, at {error.json_path}: {error.message}"


@functools.cache
def _validator(revision, name, closed):
    types = _each_closed(definitions(revision)) if closed else definitions(revision)
    return Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": types})


def _each_closed(schemas):
    return {name: schema if name in OPEN else _closed(schema) for name, schema in schemas.items()}


def _closed(schema):
    schema = dict(schema)
    if schema.get("properties"):
        schema |= {"properties": _each_closed(schema["properties"]), "additionalProperties": False}
    if "items" in schema:
        schema["items"] = _closed(schema["items"])
    if "anyOf" in schema:
        schema["anyOf"] = [_closed(option) for option in schema["anyOf"]]
    return schema
