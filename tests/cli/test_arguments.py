import click
import pytest

from toolpost.cli import arguments

DEFINITIONS = {
    "Code": {"enum": ["1", "2"]},
    "Loop": {"anyOf": [{"$ref": "#/$defs/Loop"}, {"type": "string"}]},
}


@pytest.mark.parametrize(
    ("schema", "word", "value"),
    [
        ({"type": "string"}, "x=42", "42"),
        ({"type": "string"}, "x=", ""),
        ({"type": "string"}, "x=a=b", "a=b"),
        ({"type": ["string", "null"]}, "x=true", "true"),
        ({"type": ["string", "null"]}, "x:=null", None),
        ({"anyOf": [{"type": "integer"}, {"type": "string"}]}, "x=007", "007"),
        ({"$ref": "#/$defs/Code"}, "x=1", "1"),
        ({"$ref": "#/$defs/Loop"}, "x=1", "1"),
        ({"const": "1"}, "x=1", "1"),
        ({"enum": [1, 2]}, "x=1", 1),
        ({"type": "integer"}, f"x={2**70}", 2**70),
        ({"type": "integer"}, "x=many", "many"),
        ({"type": "number"}, "x=NaN", "NaN"),
        ({"type": "boolean"}, "x=false", False),
        ({"type": "array", "items": {"type": "string"}}, 'x=["1"]', ["1"]),
        ({}, 'x={"a": 1}', {"a": 1}),
        (True, "x=plain words", "plain words"),
        ({"$ref": "#/nowhere/at/all", "anyOf": 5, "type": {}}, "x=1", 1),
    ],
)
def test_the_schema_decides_between_text_and_json(schema, word, value):
    root = {"type": "object", "properties": {"x": schema}, "$defs": DEFINITIONS}
    typed = arguments.typed(arguments.parse([word]), root)["x"]
    assert (typed, type(typed)) == (value, type(value))


@pytest.mark.parametrize(
    "root",
    [{"allOf": [{"properties": {"x": {"type": "string"}}}]}, {"additionalProperties": {"type": "string"}}],
)
def test_a_type_declared_indirectly_counts(root):
    assert arguments.typed(arguments.parse(["x=1"]), root) == {"x": "1"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["x"], "not key=value"),
        (["=1"], "not key=value"),
        (["x=1", "x:=2"], "twice"),
        (["x:=a"], "takes JSON"),
    ],
)
def test_malformed_words_are_refused(words, message):
    with pytest.raises(click.UsageError, match=message):
        arguments.parse(words)
