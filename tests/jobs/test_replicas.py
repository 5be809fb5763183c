"""Two processes with one store, and no sticky routing."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Redis, events, eventually, request, text_of

OLD = "2025-11-25"


def call(name, **arguments):
    return request("tools/call", {"name": name, "arguments": arguments}, revision=OLD)


@pytest.fixture
def replicas(office):
    return office.http("--sse"), office.http("--sse")


def test_one_session_on_two_replicas(office, replicas):
    a, b = replicas
    session = a.session(OLD, {"elicitation": {}})

    with ThreadPoolExecutor() as pool:  # a cancel
        napping = pool.submit(b.post, call("nap", label="long", seconds=60), session)
        eventually(lambda: "long began" in office.events())
        a.post({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}, session)
        assert (napping.result().messages, office.events()[-1]) == ([], "long stopped")

    asking = (message for _, message in events(a.open(call("greet"), session)) if message)  # an answer
    b.post(
        {"jsonrpc": "2.0", "id": next(asking)["id"], "result": {"action": "accept", "content": {"value": "li"}}},
        session,
    )
    assert text_of(next(asking)) == "Hello, li."

    a.post(request("logging/setLevel", {"level": "debug"}, revision=OLD), session)  # settings
    b.post(request("resources/subscribe", {"uri": "notes://b"}, revision=OLD), session)
    a.post(request("resources/subscribe", {"uri": "notes://a"}, revision=OLD), session)
    assert len(b.post(call("nap", label="short", seconds=0), session).messages) == 2

    old = events(a.open(None, session, "GET"))  # change notices
    new = events(a.open(request("subscriptions/listen", {"notifications": {"resourceSubscriptions": ["notes://b"]}})))
    next(old), next(new)
    b.call("touch", uri="notes://b")
    assert next(old)[1]["params"]["uri"] == next(new)[1]["params"]["uri"] == "notes://b"

    connection = a.open(call("nap", label="resumed", seconds=0.8), session)  # a cut stream
    last, _ = next(events(connection))
    connection.close()
    time.sleep(0.3)
    assert text_of(b.post(None, session | {"Last-Event-ID": last}, "GET").reply) == "resumed"


def old_stream(server, headers=None):
    response = server.open(None, headers, "GET", "/sse").getresponse()
    return (line.decode().removeprefix("data: ").strip() for line in response if line.startswith(b"data"))


def test_the_old_transport_on_two_replicas(replicas):
    a, b = replicas
    lines = old_stream(a)
    path = next(lines)
    assert b.post(request("initialize", {"protocolVersion": "2024-11-05"}, revision=OLD), path=path).status == 202
    assert json.loads(next(lines))["result"]["protocolVersion"] == "2024-11-05"
    a.post(call("nap", label="old", seconds=0), path=path)
    assert text_of(json.loads(next(lines))) == "old"
    assert a.post(call("nap"), path=path + "x").status == 404
    assert a.post(call("nap"), {"Authorization": "Bearer other"}, path=path).status == 404


def test_the_old_transport_behind_a_prefix_and_after_its_stream_has_closed(office):
    server = office.http("--sse", "--public-url", "https://mcp.example.com/team/mcp")
    path = next(old_stream(server))
    assert path.startswith("/team/messages?")
    eventually(lambda: server.post(call("nap"), path=path.removeprefix("/team")).status == 404)


def test_on_the_old_transport_a_call_has_the_rights_of_its_own_post(office):
    before = {"Authorization": f"Bearer {office.token('create', 'ci', '--scope', 'admin')}"}
    a, b = (office.http("--sse", "--auth", "tokens") for _ in range(2))
    path = next(lines := old_stream(a, before))
    office.token("revoke", "ci")
    after = {"Authorization": f"Bearer {office.token('create', 'ci', '--scope', 'read')}", "X-Tenant": "north"}
    a.post(request("initialize", {"protocolVersion": OLD}, revision=OLD), after, path=path)
    next(lines)
    for replica in (a, b):
        replica.post(call("whoami"), after, path=path)
        seen = json.loads(next(lines))["result"]["structuredContent"]
        assert seen["scopes"] == ["read"] and "x-tenant" in seen["headers"]
    eventually(lambda: '"source":"token"' in "".join(a.log))


def test_while_redis_is_down_guarded_calls_fail_closed_and_the_rest_go_on(make_office, tmp_path):
    redis = Redis(tmp_path)
    office = make_office(redis.url)
    with redis:
        server, other = office.http(), office.http()
        session = server.session(OLD)
        listening = events(
            server.open(request("subscriptions/listen", {"notifications": {"resourceSubscriptions": ["a:"]}}))
        )
        next(listening)
        first = text_of(server.call("pay", order="1"))
    for name, arguments in [("pay", {"order": "2"}), ("work", {"label": "never"})]:
        assert "did not run, because the server cannot use its store" in text_of(server.call(name, **arguments))
    assert text_of(server.post(call("nap", label="fine", seconds=0), session).reply) == "fine"
    with redis:
        eventually(lambda: text_of(server.call("pay", order="1")) == first)
        other.call("touch", uri="a:")
        assert next(listening)[1]["params"]["uri"] == "a:"
    assert office.events() == ["paid 1", "fine began"]
