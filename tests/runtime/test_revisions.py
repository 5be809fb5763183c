"""Discovery, lists, calls, reads and prompts, in each revision on each transport."""

import pytest
from support import HANDSHAKE, REVISIONS, SERVERS, STATELESS, Http, Stdio, hello, request, text_of

WORKSHOP = SERVERS / "workshop.py"


@pytest.fixture(scope="module")
def http():
    with Http(WORKSHOP, "http") as server:
        yield server


@pytest.fixture(scope="module", params=REVISIONS)
def revision(request):
    return request.param


@pytest.fixture(scope="module", params=["stdio", "http"])
def transport(request):
    return request.param


@pytest.fixture(scope="module")
def ask(transport, revision, http):
    if transport == "stdio":
        with Stdio(WORKSHOP) as server:
            server.speak(revision)
            yield server.ask
    else:
        headers = None if revision == STATELESS else http.session(revision)
        yield lambda method, params=None: http.post(request(method, params, 1, revision), headers).reply


def test_a_listing_has_only_what_the_revision_knows(ask, revision):
    result = ask("tools/list")["result"]
    tools = {tool["name"]: tool for tool in result["tools"]}
    assert ("annotations" in tools["echo"]) == (revision >= "2025-03-26")
    assert ("title" in tools["echo"]) == ("outputSchema" in tools["point"]) == (revision >= "2025-06-18")
    stateless = {"resultType", "ttlMs", "cacheScope", "_meta"} if revision == STATELESS else set()
    assert set(result) == {"tools"} | stateless


def test_data(ask, revision):
    result = ask("tools/call", {"name": "point", "arguments": {"x": 2}})["result"]
    assert result["content"] == [{"type": "text", "text": '{"x":2,"y":4}'}]
    assert result.get("structuredContent") == ({"x": 2, "y": 4} if revision >= "2025-06-18" else None)


def test_newer_blocks_become_text_for_older_clients(ask, revision):
    audio, link = ask("tools/call", {"name": "media"})["result"]["content"]
    assert audio["type"] == ("audio" if revision >= "2025-03-26" else "text")
    assert link["type"] == ("resource_link" if revision >= "2025-06-18" else "text")
    assert "notes://today" in str(link)


def test_bad_arguments(ask, revision):
    reply = ask("tools/call", {"name": "point", "arguments": {"x": "two"}})
    if revision >= "2025-11-25":
        assert reply["result"]["isError"]
        assert "structuredContent" not in reply["result"]
        message = text_of(reply)
    else:
        assert reply["error"]["code"] == -32602
        message = reply["error"]["message"]
    assert 'x: got "two"; expected an integer.' in message


def test_resources(ask):
    assert [item["uri"] for item in ask("resources/list")["result"]["resources"]] == ["notes://today"]
    templates = ask("resources/templates/list")["result"]["resourceTemplates"]
    assert [item["uriTemplate"] for item in templates] == ["notes://day/{number}"]
    assert ask("resources/read", {"uri": "notes://day/3"})["result"]["contents"] == [
        {"uri": "notes://day/3", "mimeType": "application/json", "text": '{"x":3,"y":0}'}
    ]


def test_prompts(ask):
    assert ask("prompts/list")["result"]["prompts"][0]["arguments"] == [{"name": "name", "required": True}]
    assert ask("prompts/get", {"name": "greet", "arguments": {"name": "李"}})["result"]["messages"] == [
        {"role": "user", "content": {"type": "text", "text": "Greet 李."}}
    ]


def test_unknown_names_give_the_nearest(ask, revision):
    for method, params, code, nearest in [
        ("tools/call", {"name": "ecko"}, -32602, "echo"),
        ("prompts/get", {"name": "great"}, -32602, "greet"),
        (
            "resources/read",
            {"uri": "notes://todya"},
            -32602 if revision == STATELESS else -32002,
            "notes://today",
        ),
        ("tool/list", {}, -32601, "tools/list"),
    ]:
        error = ask(method, params)["error"]
        assert error["code"] == code
        assert f'Did you mean "{nearest}"?' in error["message"]


def test_ping_belongs_to_the_handshake_era(ask, revision):
    assert ask("ping").get("result") == ({} if revision in HANDSHAKE else None)


def test_discover_then_initialize_on_one_pipe():
    with Stdio(WORKSHOP) as server:
        found = server.ask("server/discover")["result"]
        assert found["supportedVersions"] == [STATELESS]
        assert found["instructions"] == "Handle with care."
        assert found["_meta"]["io.modelcontextprotocol/serverInfo"] == {"name": "workshop", "version": "1.2"}
        assert server.speak("2025-06-18")["result"]["serverInfo"] == {"name": "workshop", "version": "1.2"}
        assert "resultType" not in server.call("echo", text="old")["result"]
        server.revision = STATELESS
        assert server.call("echo", text="new")["result"]["resultType"] == "complete"


@pytest.mark.parametrize("wanted", ["1999-01-01", STATELESS])
def test_the_handshake_offers_its_newest_revision_for_any_other(http, wanted):
    reply = http.post(request("initialize", hello(wanted), revision=None)).reply
    assert reply["result"]["protocolVersion"] == "2025-11-25"
