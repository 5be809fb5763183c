"""The protocol's published JSON schemas, read as data from the conformance package's bundle.

No package has the schema of 2024-11-05. Its stand-in is that of 2025-03-26, less what that revision added.
"""

import ast
import functools
import json
import re

from conformance.suite import PACKAGE, install

BUNDLED = ["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]  # in the bundle's order

_START = re.compile(r"\{\$schema:`[^`]+`,(?:definitions|\$defs):\{Annotations:")
_TOKEN = re.compile(r"""`(?:\\.|[^`\\])*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|![01]|[\w$.-]+|.""", re.S)


@functools.cache
def definitions(revision):
    """The revision's types by name, with references of the form `#/$defs/Name`."""
    if revision == "2024-11-05":
        return _before_2025(json.loads(json.dumps(definitions("2025-03-26"))))
    install()
    bundle = (PACKAGE / "dist" / "index.js").read_text(encoding="utf-8")
    starts = dict(zip(BUNDLED, _START.finditer(bundle), strict=True))
    schema = json.loads(_as_json(bundle, starts[revision].start()).replace("#/definitions/", "#/$defs/"))
    types = schema.get("$defs") or schema["definitions"]
    # The bundle predates a correction: by the TypeScript source, which rules, these need not be integers.
    for keyword, field in types.get("NumberSchema", {}).get("properties", {}).items():
        if keyword in ("minimum", "maximum", "default"):
            field["type"] = "number"
    return types


def _as_json(source, start):
    """The minified JavaScript object literal that begins at `start`."""
    parts, depth = [], 0
    for match in _TOKEN.finditer(source, start):
        token = match[0]
        if token[0] in "`\"'":
            text = re.sub(r"\\([`$])", r"\1", token[1:-1])
            token = json.dumps(ast.literal_eval(f"'''{text} '''")[:-1])
        elif token[0] == "!":
            token = json.dumps(token == "!0")
        elif re.match(r"[A-Za-z_$]", token) and source[match.end()] == ":":
            token = json.dumps(token)
        parts.append(token)
        depth += (token == "{") - (token == "}")
        if not depth:
            break
    return "".join(parts)


def _before_2025(types):
    added = ["AudioContent", "ToolAnnotations", "JSONRPCBatchRequest", "JSONRPCBatchResponse"]
    for name in added:
        del types[name]
    del types["Tool"]["properties"]["annotations"]
    del types["ServerCapabilities"]["properties"]["completions"]
    del types["ProgressNotification"]["properties"]["params"]["properties"]["message"]

    def is_added(option):
        return option.get("type") == "array" or option.get("$ref", "").rpartition("/")[2] in added

    def prune(node):
        if "anyOf" in node:
            node["anyOf"] = [option for option in node["anyOf"] if not is_added(option)]
        return node

    return json.loads(json.dumps(types), object_hook=prune)
