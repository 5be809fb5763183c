import datetime as dt
import enum
import uuid
from dataclasses import dataclass, field
from typing import Annotated, Literal

import mcp
import pytest
from mcp.types import ElicitResult
from msgspec import Meta
from support import SERVERS, Http, Stdio, request, text_of

from toolpost import Ask, Context, InputRequired, Server, SetupError, connect
from toolpost.guards import rounds

pytestmark = pytest.mark.anyio

DESK = SERVERS / "desk.py"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
YES = {"action": "accept", "content": {"value": True}}


class Size(enum.Enum):
    S = "s"
    L = "l"


@dataclass
class Delivery:
    day: dt.date
    size: Size = Size.S
    boxes: Annotated[int, Meta(gt=0)] = 1


@pytest.fixture(params=["auto", "legacy"])
def user(request):
    """Connects as a user who gives these answers in turn. `user.asked` has the questions."""

    def user(server, *answers):
        replies = iter(answers)

        async def answer(context, params):
            user.asked.append(params)
            reply = next(replies)
            return (
                ElicitResult(action=reply) if isinstance(reply, str) else ElicitResult(action="accept", content=reply)
            )

        return connect(server, mode=request.param, elicitation_callback=answer)

    user.asked = []
    return user


async def test_a_form_is_answered_before_the_body_runs_once(user):
    server, runs = Server("test"), []

    @server.tool
    def ship(order: str, delivery: Annotated[Delivery, Ask("When should {order} go?")], sure: bool = Ask("Sure?")):
        runs.append((delivery, sure))

    async with user(server, {"day": "2025-01-02"}, {"value": True}) as client:
        assert list((await client.list_tools()).tools[0].input_schema["properties"]) == ["order"]
        assert (await client.call_tool("ship", {"order": "A1", "sure": True})).is_error
        await client.call_tool("ship", {"order": "A1"})
    assert runs == [(Delivery(dt.date(2025, 1, 2)), True)]
    assert [question.message for question in user.asked] == ["When should A1 go?", "Sure?"]
    assert user.asked[0].requested_schema["properties"]["size"] == {
        "type": "string",
        "default": "s",
        "enum": ["s", "l"],
    }


@pytest.mark.parametrize(("action", "word"), [("decline", "declined"), ("cancel", "dismissed")])
async def test_a_refusal_stops_the_call_unless_the_answer_is_optional(user, action, word):
    server = Server("test")

    @server.tool
    def needs(name: Annotated[str, Ask("Name?")]):
        pytest.fail("ran")

    @server.tool
    def wants(name: Annotated[str | None, Ask("Name?")], ctx: Context) -> str:
        return f"{name} {ctx.answers['name'].action}"

    async with user(server, action, action) as client:
        assert f"the user {word}" in (await client.call_tool("needs")).content[0].text
        assert (await client.call_tool("wants")).content[0].text == f"None {action}"


async def test_an_answer_that_does_not_fit_is_an_error(user):
    server = Server("test")

    @server.tool
    def ship(delivery: Annotated[Delivery, Ask("When?")]):
        pytest.fail("ran")

    async with user(server, {"day": "2025-01-02", "boxes": 0}) as client:
        with pytest.raises(mcp.MCPError, match="boxes: got 0"):
            await client.call_tool("ship")


async def test_rounds_accumulate_in_tools_prompts_and_resources(user):
    def interview(ctx: Context, notes: list | None = None) -> str:
        if notes is not None:
            notes.append("changed")
        if "age" not in ctx.answers:
            raise InputRequired({"age": int})
        if "city" not in ctx.answers:
            raise InputRequired({"city": {"type": "object", "properties": {"name": {"type": "string"}}}})
        return f"{ctx.answers['age'].value} {ctx.answers['city'].value['name']} {notes}"

    server = Server("test")
    server.resource("people://me")(server.prompt(server.tool(interview)))
    async with user(server, *[{"value": 30}, {"name": "北京"}] * 3) as client:
        assert (await client.call_tool("interview", {"notes": []})).content[0].text == "30 北京 ['changed']"
        assert (await client.get_prompt("interview")).messages[0].content.text == "30 北京 None"
        assert (await client.read_resource("people://me")).contents[0].text == "30 北京 None"


async def test_endless_questions_and_expired_state(user, monkeypatch):
    server = Server("test")

    @server.tool
    def nag():
        raise InputRequired({"again": bool})

    monkeypatch.setattr(rounds, "MAX_ROUNDS", 3)
    async with user(server, *[{"value": True}] * 9) as client:
        assert "without end" in (await client.call_tool("nag")).content[0].text
        monkeypatch.setattr(rounds, "ANSWER_SECONDS", -1)
        try:
            message = (await client.call_tool("nag")).content[0].text
        except mcp.MCPError as error:
            message = error.message
    assert "has expired" in message or "no answer to its question in time" in message


def test_a_type_that_no_form_can_hold_is_refused_at_registration():
    def tool(nested: Annotated[list[Delivery], Ask("?")]): ...

    with pytest.raises(SetupError, match=r'"nested".*a form holds only'):
        Server("test").add_tool(tool)


def ask(server, name, arguments, capabilities=None, **more):
    meta = {CAPABILITIES: {"elicitation": {}} if capabilities is None else capabilities}
    return server.ask("tools/call", {"name": name, "arguments": arguments, "_meta": meta, **more})


def test_state_is_bound_to_its_request_and_works_in_another_process():
    with Stdio(DESK) as first, Stdio(DESK) as second:
        state = ask(first, "delete", {"path": "a"})["result"]["requestState"]
        answers = {"inputResponses": {"sure": YES, "surplus": 1}}
        assert ask(second, "delete", {"path": "b"}, requestState=state, **answers)["error"]["code"] == -32602
        assert ask(second, "delete", {"path": "a"}, requestState="A" + state, **answers)["error"]["code"] == -32602
        assert ask(second, "delete", {"path": "a"}, **answers)["result"]["resultType"] == "input_required"
        assert "sure" in ask(second, "delete", {"path": "a"}, requestState=state)["result"]["inputRequests"]
        assert text_of(ask(second, "delete", {"path": "a"}, requestState=state, **answers)) == '["a"]'


def test_state_is_bound_to_the_callers_credentials_and_a_missing_capability_is_400():
    with Http(DESK, "http") as server:
        params = {"name": "delete", "arguments": {"path": "a"}, "_meta": {CAPABILITIES: {"elicitation": {}}}}
        state = server.post(request("tools/call", params), {"Authorization": "Bearer a"}).reply["result"][
            "requestState"
        ]
        retry = request("tools/call", params | {"requestState": state, "inputResponses": {"sure": YES}})
        assert "error" in server.post(retry, {"Authorization": "Bearer b"}).reply
        assert text_of(server.post(retry, {"Authorization": "Bearer a"}).reply) == '["a"]'
        response = server.post(request("tools/call", params | {"_meta": {}}))
        assert (response.status, response.reply["error"]["code"]) == (400, -32021)


@pytest.mark.parametrize(
    ("revision", "capabilities", "tool", "needed"),
    [
        ("2025-03-26", {"elicitation": {}}, "count", {"elicitation": {"form": {}}}),
        ("2025-06-18", {"elicitation": {}}, "tags", {"elicitation": {"form": {}}}),
        ("2025-11-25", {"elicitation": {}}, "sign_in", {"elicitation": {"url": {}}}),
        ("2025-11-25", {"elicitation": {"url": {}}}, "count", {"elicitation": {"form": {}}}),
        ("2025-11-25", {"elicitation": {}}, "muse", {"sampling": {}}),
    ],
)
def test_a_client_that_cannot_answer_is_told_so(revision, capabilities, tool, needed):
    with Stdio(DESK) as server:
        server.speak(revision, capabilities)
        reply = server.call(tool)
    assert "this client cannot give" in text_of(reply)
    assert f'{next(iter(needed))}":' in text_of(reply)
    if revision >= "2025-06-18":
        assert reply["result"]["_meta"]["toolpost/error"]["data"]["requiredCapabilities"] == needed


def test_an_older_client_is_sent_requests_that_it_knows():
    with Stdio(DESK) as server:
        server.speak("2025-06-18", {"elicitation": {}})
        server.start("tools/call", {"name": "count"})
        question = server.read()
        assert question["params"]["requestedSchema"]["properties"] == {"value": {"type": "integer"}}
        assert text_of(server.call("route")) == "routed"
        server.send({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept", "content": {}}})
        assert text_of(server.read()) == "3"

        server.start("tools/call", {"name": "count"})
        server.send({"jsonrpc": "2.0", "id": server.read()["id"], "error": {"code": 1, "message": "no screen"}})
        assert "no screen" in text_of(server.read())

        call = server.start("tools/call", {"name": "count"})
        question = server.read()
        server.cancel(call)
        assert server.read()["params"] == {"requestId": question["id"]}


@dataclass
class Order:
    tags: set[str]
    id: uuid.UUID = field(default_factory=uuid.uuid4)


@dataclass
class Wishes:
    note: str | None
    size: Literal[10, 20] = 10


async def test_a_question_is_stable_and_its_form_says_every_rule(user):
    server = Server("test")

    @server.tool
    def place(order: Order, wishes: Annotated[Wishes, Ask("Place {order}?")] = Wishes(None, 20)) -> Wishes:  # noqa: B008
        return wishes

    async with user(server, {}) as client:
        result = await client.call_tool("place", {"order": {"tags": ["b", "a"]}})
    assert result.structured_content == {"note": None, "size": 20}
    [question] = user.asked
    assert question.message == 'Place {"tags":["b","a"]}?'
    assert question.requested_schema["properties"]["size"]["description"] == "Must be one of 10, 20."
    assert "required" not in question.requested_schema


async def test_progress_goes_on_after_a_question(user):
    server, seen = Server("test"), []

    @server.tool
    def tool(ctx: Context):
        ctx.report_progress(1 if ctx.answers else 100, None, str(len(ctx.answers)))
        if not ctx.answers:
            raise InputRequired({"go": bool})

    async def note(progress, total, message):
        seen.append(message)

    async with user(server, {"value": True}) as client:
        await client.call_tool("tool", progress_callback=note)
    assert seen == ["0", "1"]


def test_too_many_open_questions_are_refused_and_answers_are_still_read():
    with Stdio(DESK) as server:
        server.speak("2025-11-25", {"elicitation": {}})
        for _ in range(2500):
            server.start("tools/call", {"name": "delete", "arguments": {"path": "a"}})
        questions = [message for message in (server.read() for _ in range(2500)) if "method" in message]
        assert len(questions) == 1024
        server.send({"jsonrpc": "2.0", "id": questions[0]["id"], "result": YES})
        assert text_of(server.read()) == '["a"]'
