"""Each official client uses each feature, on each transport and in each era that it speaks."""

import uuid

import pytest
from interop.drivers import CLIENTS, FEATURES, Client
from support import STATELESS, eventually

BUILT_IN = ("read_result", "cancel_job")
ELICIT = "elicitation/create"
PROGRESS = "notifications/progress"


@pytest.fixture(scope="module", params=CLIENTS)
def connected(request, serve):
    with Client(request.param, serve(FEATURES)) as client:
        yield client


@pytest.fixture
def client(connected):
    connected.do("revision")
    connected.events.clear()
    return connected


@pytest.fixture
def key():
    return uuid.uuid4().hex


def text(result):
    return result["content"][0]["text"]


def accept(**content):
    return {"action": "accept", "content": content}


def test_every_page_of_tools_arrives(client):
    tools = client.do("tools")
    names = "tallied point supplied blocks fail route count recite chatter hold book sign_in interview ask change"
    own = [tool["name"] for tool in tools if tool["name"] not in BUILT_IN]
    assert sorted(own) == sorted(names.split())
    (point,) = (tool for tool in tools if tool["name"] == "point")
    assert (point["title"], len(point["icons"]), point["annotations"]["readOnlyHint"]) == ("Shown", 2, True)


def test_a_result_fits_a_supplied_schema(client):
    assert client.call("supplied", n=2)["structuredContent"] == {"result": [2]}


def test_every_block(client):
    kinds = [block["type"] for block in client.call("blocks")["content"]]
    assert kinds == ["text", "text", "image", "audio", "resource", "resource", "resource_link"]


def test_progress(client, key):
    assert text(client.call("count", key=key)) == "Counted."
    reports = [(each["progress"], each["total"], each["message"]) for each in client.heard(PROGRESS, 3)]
    assert reports == [(1, 3, "step 1"), (2, 3, "step 2"), (3, 3, "step 3")]


def test_a_generator_streams_its_text(client):
    assert text(client.call("recite")) == "床前明月光\u2028\ndone"
    assert [each["message"] for each in client.heard(PROGRESS, 4)] == ["床前", "明月光\u2028", "\n", "done"]


@pytest.mark.parametrize(("level", "count"), [("warning", 2), ("debug", 4)])
def test_logs_at_the_chosen_level(client, level, count):
    said = [("debug", "detail"), ("info", "news"), ("warning", {"disk": 0.9}), ("error", "trouble")]
    client.do("level", level=level)
    client.call("chatter")
    assert [(each["level"], each["data"]) for each in client.heard("notifications/message", count)] == said[-count:]


def test_cancelling_stops_the_body(client, key):
    assert client.call("hold", key=key, cancel=True) is None
    assert eventually(lambda: client.tallied(key)) == 1


def test_an_accepted_form(client, key):
    result = client.call("book", accept(name="李雷", side="window"), flight=key)
    assert result["structuredContent"] == {"name": "李雷", "row": 7, "side": "window", "meal": True}
    (question,) = client.heard(ELICIT)
    assert question["message"] == f"Which seat on {key}?"
    assert question["requestedSchema"]["properties"]["side"]["enum"] == ["aisle", "window"]
    assert client.tallied(key) == 1


@pytest.mark.parametrize(("action", "word"), [("decline", "declined"), ("cancel", "dismissed")])
def test_a_refused_form_stops_the_call(client, key, action, word):
    result = client.call("book", {"action": action}, flight=key)
    assert result["isError"]
    assert word in text(result)
    assert client.tallied(key) == 0


def test_several_rounds(client):
    assert text(client.call("interview", accept(value="Ann"), accept(value=30))) == "Ann is 30."
    assert [question["message"] for question in client.heard(ELICIT)] == ["Name?", "How old is Ann?"]


def test_url_mode(client):
    assert text(client.call("sign_in", {"action": "accept"})) == "Signed in: True"
    (question,) = client.heard(ELICIT)
    assert (question["mode"], question["url"]) == ("url", "https://example.com/sign-in")


def test_sampling(client):
    reply = {"role": "assistant", "content": {"type": "text", "text": "Hello."}, "model": "echo"}
    assert client.call("ask", reply, what="sample")["structuredContent"] == {"value": reply}
    (question,) = client.heard("sampling/createMessage")
    assert question["messages"] == [{"role": "user", "content": {"type": "text", "text": "Say hello."}}]
    assert (question["maxTokens"], question["systemPrompt"]) == (20, "Be brief.")


def test_roots(client):
    roots = [{"uri": "file:///project", "name": "Project"}]
    assert client.call("ask", {"roots": roots}, what="roots")["structuredContent"] == {"value": roots}


def test_change_notices(client):
    client.do("listen", uri="notes://today")
    updated = "notifications/resources/updated"
    eventually(lambda: client.call("change") and client.heard(updated))  # the SDK opens its stream in its own time
    for kind in ("tools", "prompts", "resources"):
        assert client.heard(f"notifications/{kind}/list_changed", 1)
    assert {notice["uri"] for notice in client.heard(updated)} == {"notes://today"}


def test_completion(client):
    def values(ref, name, value, **others):
        argument = {"name": name, "value": value}
        return client.do("complete", ref=ref, argument=argument, context={"arguments": others})["values"]

    assert values({"type": "ref/prompt", "name": "trip"}, "city", "北", country="中国") == ["北京", "北海"]
    assert values({"type": "ref/resource", "uri": "notes://pages/{colour}"}, "colour", "gr") == ["green", "grey"]


@pytest.mark.parametrize(("region", "header"), [("eu-west", "eu-west"), ("华东", "=?base64?5Y2O5Lic?=")])
def test_mirrored_arguments(client, region, header):
    client.do("tools")
    headers = [header, "3"] if client.over_http and client.revision == STATELESS else [None, None]
    result = client.call("route", region=region, shard=3)
    assert result["structuredContent"] == {"arguments": [region, 3], "headers": headers}
