"""One use of each feature of the protocol, with every optional field set."""

import asyncio
import json
import time
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta

from toolpost import (
    Ask,
    Audio,
    CacheHint,
    Context,
    EmbeddedResource,
    Header,
    Image,
    InputRequired,
    Message,
    ProtocolError,
    ResourceLink,
    Result,
    Roots,
    Sample,
    Server,
    Text,
    ToolError,
)

ICONS = ["data:image/png;base64,AA==", {"src": "data:image/svg+xml,x", "sizes": ["any"], "theme": "dark"}]
SHOWN = {"title": "Shown", "description": "Described.", "icons": ICONS, "meta": {"example/tag": 1}}
NOTES = {"audience": ["user"], "priority": 0.5, "lastModified": "2025-01-02T03:04:05Z"}
BLOCKS = [
    "plain",
    Text("noted", annotations=NOTES),
    Image(b"image", annotations=NOTES),
    Audio(b"audio", annotations=NOTES),
    EmbeddedResource("notes://text", "text", "text/plain", annotations=NOTES),
    EmbeddedResource("notes://bytes", b"bytes"),
    ResourceLink("notes://today", "today", "Linked.", "text/plain", 5, annotations=NOTES),
]

server = Server(
    "features",
    version="1.0",
    instructions="Try everything.",
    title="Features",
    description="One of each.",
    website_url="https://example.com",
    icons=ICONS,
    page_size=4,
    cache_hint=CacheHint(60, public=True),
)
tally = Counter()


@server.tool
def tallied(key: str) -> int:
    """How often a body has recorded the key."""
    return tally[key]


# Results


@dataclass
class Point:
    x: int
    y: int = 0


@server.tool(**SHOWN, read_only=True, annotations={"title": "Shown", "openWorldHint": False})
def point(x: int) -> Point:
    return Point(x)


@server.tool(
    input_schema={"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}},
    output_schema={"type": "array", "items": {"type": "integer"}},
)
def supplied(n=0):
    return [n]


@server.tool
def blocks():
    return Result(BLOCKS, meta={"example/tag": 1})


@server.tool
def fail(how: Literal["politely", "in protocol", "by crashing"]):
    if how == "politely":
        raise ToolError("No.", hint="Ask later.", retry_after=1, data={"why": None})
    raise ProtocolError(1234, "No.", {"why": None}) if how == "in protocol" else KeyError(how)


@server.tool
def route(region: Annotated[str, Header("Region")], shard: Annotated[int, Header("Shard")], ctx: Context) -> dict:
    return {"arguments": [region, shard], "headers": [ctx.headers.get(f"mcp-param-{n}") for n in ("region", "shard")]}


# Long work


@server.tool
async def count(key: str, ctx: Context) -> str:
    tally[key] += 1
    for step in (1, 2, 3):
        ctx.report_progress(step, 3, f"step {step}")
        await asyncio.sleep(0.06)
    return "Counted."


@server.tool
def recite():
    for piece in ("床前", "明月光\u2028", "\n", "done"):
        yield piece
        time.sleep(0.02)


@server.tool
async def chatter(ctx: Context) -> str:
    ctx.debug("detail")
    ctx.info("news")
    ctx.warning({"disk": 0.9})
    ctx.error("trouble")
    return "Said."


@server.tool
async def hold(key: str, ctx: Context):
    """Wait to be cancelled. The progress message is the request's id, which not every client reveals."""
    ctx.report_progress(0, message=json.dumps(ctx.request_id))
    try:
        await asyncio.sleep(60)
    except asyncio.CancelledError:
        tally[key] += 1
        raise


# Questions


@dataclass
class Seat:
    name: Annotated[str, Meta(min_length=1, description="Who sits there.")]
    row: Annotated[int, Meta(ge=1, le=40)] = 7
    side: Literal["aisle", "window"] = "aisle"
    meal: bool = True


@dataclass
class Extras:
    day: date
    weight: Annotated[float, Meta(ge=0.5)] = 1.5
    note: str | None = None


@server.tool
def book(flight: str, seat: Annotated[Seat, Ask("Which seat on {flight}?")]) -> Seat:
    tally[flight] += 1
    return seat


@server.tool
def sign_in(done: Annotated[bool, Ask("Sign in.", url="https://example.com/sign-in")]) -> str:
    return f"Signed in: {done}"


@server.tool
def interview(ctx: Context) -> str:
    if "name" not in ctx.answers:
        raise InputRequired({"name": Ask("Name?", str)})
    if "age" not in ctx.answers:
        raise InputRequired({"age": Ask(f"How old is {ctx.answers['name'].value}?", int)})
    return f"{ctx.answers['name'].value} is {ctx.answers['age'].value}."


TITLED = [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]
QUESTIONS = {
    "sample": Sample("Say hello.", max_tokens=20, system_prompt="Be brief."),
    "sample blocks": Sample([Message(BLOCKS[2]), Message(BLOCKS[3], "assistant")], extra={"temperature": 0.5}),
    "sample tools": Sample("Add.", extra={"tools": [{"name": "add", "inputSchema": {"type": "object"}}]}),
    "roots": Roots(),
    "formats": Extras,
    "several": Ask("Which?", list[Literal["a", "b"]]),
    "titled": {"type": "object", "properties": {"size": {"type": "string", "oneOf": TITLED, "default": "s"}}},
}


@server.tool
def ask(what: str, ctx: Context) -> dict:
    if what not in ctx.answers:
        raise InputRequired({what: QUESTIONS[what]})
    return {"value": ctx.answers[what].value}


# Resources, prompts and changes


@server.resource("notes://today", **SHOWN, mime_type="text/plain", annotations=NOTES, cache_hint=CacheHint(5))
def today() -> str:
    return "Rain."


@server.resource("notes://pages/{colour}", **SHOWN, annotations=NOTES)
def page(colour: Literal["green", "grey", "red"]) -> bytes:
    return colour.encode()


@server.prompt(**SHOWN)
def trip(country: str, city: str = ""):
    return [*BLOCKS, Message(f"{city}, {country}", "assistant")]


@server.complete("trip", "city")
def cities(value: str, country: str = "") -> list[str]:
    return [city for city in {"中国": ["北京", "北海", "上海"]}.get(country, ["Paris"]) if city.startswith(value)]


@server.tool
async def change() -> str:
    """Change every list and put it back, and update two resources."""
    server.add_tool(today, name="passing")
    server.add_prompt(today, name="passing")
    server.add_resource("notes://passing", today)
    server.remove_tool("passing")
    server.remove_prompt("passing")
    server.remove_resource("notes://passing")
    server.resource_updated("notes://pages/red")
    server.resource_updated("notes://today")
    return "Changed."
