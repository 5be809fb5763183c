"""What the official conformance suite expects a server to offer, written with the public API alone."""

import asyncio
import base64
import io
import itertools
import wave
from dataclasses import dataclass
from typing import Annotated, Literal

from toolpost import (
    Ask,
    Audio,
    Context,
    EmbeddedResource,
    Header,
    Image,
    InputRequired,
    ProtocolError,
    Roots,
    Sample,
    Server,
    ToolError,
)

server = Server("conformance", version="1.0")

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)
serial = itertools.count()


def answers(ctx, **requests):
    """The answer to each request, asking for those that are still open."""
    if unanswered := {key: request for key, request in requests.items() if key not in ctx.answers}:
        raise InputRequired(unanswered)
    return [ctx.answers[key] for key in requests]


def text_form(name, kind="string"):
    return {"type": "object", "properties": {name: {"type": kind}}, "required": [name]}


# Content


@server.tool
def test_simple_text() -> str:
    """Return text."""
    return "This is a simple text response for testing."


@server.tool
def test_image_content() -> Image:
    """Return an image."""
    return Image(PIXEL)


@server.tool
def test_audio_content() -> Audio:
    """Return a moment of silence."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16))
    return Audio(file.getvalue())


@server.tool
def test_embedded_resource() -> EmbeddedResource:
    """Return a resource."""
    return EmbeddedResource("test://embedded-resource", "This is an embedded resource content.", "text/plain")


@server.tool
def test_multiple_content_types():
    """Return text, an image and a resource."""
    resource = EmbeddedResource("test://mixed-content-resource", '{"test":"data","value":123}', "application/json")
    return ["Multiple content types test:", Image(PIXEL), resource]


@server.tool
def test_error_handling():
    """Fail."""
    raise ToolError("This tool intentionally returns an error for testing")


# Long work


@server.tool
@server.tool(name="test_logging_tool")
async def test_tool_with_logging(ctx: Context) -> str:
    """Log three messages."""
    for message in ["Tool execution started", "Tool processing data", "Tool execution completed"]:
        ctx.info(message)
        await asyncio.sleep(0.05)
    return "Logged."


@server.tool
async def test_tool_with_progress(ctx: Context) -> str:
    """Report progress three times."""
    for progress in (0, 50, 100):
        ctx.report_progress(progress, 100)
        await asyncio.sleep(0.05)
    return "Done."


@server.tool
async def test_reconnection() -> str:
    """Take long enough for the reply to come on a stream that can be resumed."""
    await asyncio.sleep(0.5)
    return "Done."


# Questions


@dataclass
class Account:
    username: Annotated[str, "User's response"]
    email: Annotated[str, "User's email address"]


@dataclass
class Profile:
    name: str = "John Doe"
    age: int = 30
    score: float = 95.5
    status: Literal["active", "inactive", "pending"] = "active"
    verified: bool = True


@dataclass
class Name:
    name: str


@dataclass
class Confirmation:
    ok: bool


@server.tool
@server.tool(name="test_missing_capability")
def test_sampling(ctx: Context, prompt: str = "Hello") -> str:
    """Ask the client's model."""
    [answer] = answers(ctx, reply=Sample(prompt, max_tokens=100))
    return f"LLM response: {answer.value['content']['text']}"


@server.tool
def test_elicitation(message: str, account: Annotated[Account | None, Ask("{message}")]) -> str:
    """Ask the user."""
    return f"User response: {account}"


@server.tool
def test_elicitation_sep1034_defaults(profile: Annotated[Profile | None, Ask("Check your profile.")]) -> str:
    """Ask with defaults."""
    return f"Elicitation completed: {profile}"


@server.tool
def test_elicitation_sep1330_enums(ctx: Context) -> str:
    """Ask with every kind of choice."""
    plain = {"type": "string", "enum": ["option1", "option2", "option3"]}
    titled = [{"const": f"value{n}", "title": f"Choice {n}"} for n in (1, 2, 3)]
    fields = {
        "untitledSingle": plain,
        "titledSingle": {"type": "string", "oneOf": titled},
        "legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
        "untitledMulti": {"type": "array", "items": plain},
        "titledMulti": {"type": "array", "items": {"anyOf": titled}},
    }
    [answer] = answers(ctx, choices=Ask("Choose.", {"type": "object", "properties": fields}))
    return f"Elicitation completed: action={answer.action}, content={answer.value}"


@server.tool
@server.tool(name="test_streaming_elicitation")
def test_input_required_result_elicitation(ctx: Context) -> str:
    """Ask for a name."""
    [answer] = answers(ctx, user_name=Ask("What is your name?", Name))
    return f"Hello, {answer.value['name']}!"


@server.tool
def test_input_required_result_sampling(ctx: Context) -> str:
    """Ask the client's model."""
    [answer] = answers(ctx, capital_question=Sample("What is the capital of France?", max_tokens=100))
    return answer.value["content"]["text"]


@server.tool
def test_input_required_result_list_roots(ctx: Context) -> str:
    """Ask for the roots."""
    [answer] = answers(ctx, client_roots=Roots())
    return ", ".join(root["uri"] for root in answer.value)


@server.tool
@server.tool(name="test_input_required_result_tampered_state")
def test_input_required_result_request_state(confirm: Annotated[Confirmation, Ask("Please confirm")]) -> str:
    """Run only once valid state has come back."""
    return f"state-ok: {confirm.ok}"


@server.tool
def test_input_required_result_multiple_inputs(ctx: Context) -> str:
    """Ask three things at once."""
    given = answers(
        ctx,
        user_name=Ask("What is your name?", Name),
        greeting=Sample("Generate a greeting", max_tokens=50),
        client_roots=Roots(),
    )
    return str([answer.value for answer in given])


@server.tool
def test_input_required_result_multi_round(ctx: Context) -> str:
    """Ask two things in turn."""
    [name] = answers(ctx, step1=Ask("Step 1: What is your name?", text_form("name")))
    [color] = answers(ctx, step2=Ask("Step 2: What is your favorite color?", text_form("color")))
    return f"{name.value['name']} likes {color.value['color']}."


@server.tool
def test_input_required_result_capabilities(ctx: Context) -> str:
    """Ask only what the client can answer."""
    requests = {"elicitation": Ask("What is your name?", Name), "sampling": Sample("Hello"), "roots": Roots()}
    given = answers(ctx, **{name: request for name, request in requests.items() if name in ctx.capabilities})
    return f"{len(given)} answers."


@server.prompt
def test_input_required_result_prompt(ctx: Context) -> str:
    """Ask for a context."""
    [answer] = answers(ctx, user_context=Ask("What context should the prompt use?", text_form("context")))
    return f"Use this context: {answer.value['context']}"


# Jobs


@server.tool
def greet(name: str) -> str:
    """Greet at once."""
    return f"Hello, {name}!"


@server.tool(task=True)
async def slow_compute(seconds: float = 0, label: str = "") -> str:
    """Take some time."""
    await asyncio.sleep(seconds)
    return f"Computed {label}."


@server.tool(task="required")
def failing_job():
    """Fail as a tool does."""
    raise ToolError("The job failed on purpose.")


@server.tool(task=True)
def protocol_error_job():
    """Fail with a protocol error."""
    raise ProtocolError(-32603, "The job broke on purpose.")


@server.tool(task=True)
def confirm_delete(filename: str, ctx: Context) -> str:
    """Park for one answer."""
    [answer] = answers(ctx, sure=Ask(f"Delete {filename}?", text_form("confirm", "boolean")))
    return f"Deleted {filename}." if answer.value and answer.value["confirm"] else f"Kept {filename}."


@server.tool(task=True)
def multi_input(ctx: Context) -> str:
    """Park for two answers."""
    given = answers(ctx, name=Ask("Name?", Name), sure=Ask("Sure?", text_form("confirm", "boolean")))
    return str([answer.value for answer in given])


@server.tool(task="required")
def test_tool_with_task(user_name: Annotated[Name, Ask("What is your name?")]) -> str:
    """Ask first, then run as a job."""
    return f"Hello, {user_name.name}!"


# Schemas, headers and changes

CONTACT = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {
        "address": {
            "$anchor": "addressDef",
            "type": "object",
            "properties": {"street": {"type": "string"}, "city": {"type": "string"}},
        }
    },
    "properties": {
        "name": {"type": "string"},
        "address": {"$ref": "#/$defs/address"},
        "contactMethod": {"type": "string", "enum": ["phone", "email"]},
        "phone": {"type": "string"},
        "email": {"type": "string"},
    },
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


@server.tool(input_schema=CONTACT)
def json_schema_2020_12_tool(**contact):
    """Take a schema that uses the wider vocabulary."""
    return contact


@server.tool
def test_header(region: Annotated[str, Header("Region")]) -> str:
    """Have an argument mirrored in a header."""
    return region


@server.tool
def test_trigger_tool_change() -> str:
    """Add a tool."""
    server.add_tool(lambda: "New.", name=f"added_{next(serial)}", description="Added later.")
    return "Added."


@server.tool
def test_trigger_prompt_change() -> str:
    """Add a prompt."""
    server.add_prompt(lambda: "New.", name=f"added_{next(serial)}", description="Added later.")
    return "Added."


# Resources


@server.resource("test://static-text", mime_type="text/plain")
@server.resource("test://watched-resource", name="watched")
def static_text() -> str:
    """Some text."""
    return "This is the content of the static text resource."


@server.resource("test://static-binary", mime_type="image/png")
def static_binary() -> bytes:
    """One pixel."""
    return PIXEL


@server.resource("test://template/{id}/data")
def template(id: str):
    """Data for an id."""
    return {"id": id, "templateTest": True, "data": f"Data for ID: {id}"}


# Prompts


@server.prompt
def test_simple_prompt() -> str:
    """A prompt with no arguments."""
    return "This is a simple prompt for testing."


@server.prompt
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    """A prompt with two arguments."""
    return f"Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"


@server.complete("test_prompt_with_arguments", "arg1")
def words(value: str) -> list[str]:
    return [word for word in ("paris", "park", "party") if word.startswith(value)]


@server.prompt
def test_prompt_with_embedded_resource(resourceUri: str):
    """A prompt with a resource."""
    resource = EmbeddedResource(resourceUri, "Embedded resource content for testing.", "text/plain")
    return [resource, "Please process the embedded resource above."]


@server.prompt
def test_prompt_with_image():
    """A prompt with an image."""
    return [Image(PIXEL), "Please analyze the image above."]
