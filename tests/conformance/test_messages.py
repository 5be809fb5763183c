"""Every kind of message that we send fits the published schema of its revision, and has no field beyond it.

The schemas come from the conformance package. It lacks that of 2024-11-05, as do the official SDKs of the time,
so that revision is held to the schema of 2025-03-26 less its additions: see `published.py`.
"""

import pytest
from conformance.judge import check
from conformance.published import definitions
from interop.drivers import FEATURES
from support import HANDSHAKE, REVISIONS, STATELESS, Http, Stdio, hello, request

KEY = "io.modelcontextprotocol/"
CAPABILITIES = {"elicitation": {"form": {}, "url": {}}, "sampling": {"tools": {}}, "roots": {}}
REPLIES = {
    "elicitation/create": {"action": "decline"},
    "sampling/createMessage": {"role": "assistant", "content": {"type": "text", "text": "Hello."}, "model": "echo"},
    "roots/list": {"roots": []},
}
SERVE = ["-m", "toolpost", "serve", FEATURES]


class Conversation:
    """Checks each message as it is read, and notes its kind."""

    def __init__(self, server, revision):
        self.server, self.revision = server, revision
        self.methods = {}
        self.kinds = set()
        self.meta = {"progressToken": 0}
        if revision == STATELESS:
            self.meta |= {f"{KEY}clientCapabilities": CAPABILITIES, f"{KEY}logLevel": "debug"}
        else:
            self.ask("initialize", **hello(revision, CAPABILITIES))
            server.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def request(self, method, /, **params):
        id = len(self.methods)
        self.methods[id] = method
        return request(method, {"_meta": self.meta} | params, id, self.revision)

    def read(self):
        message = self.server.read()
        check(self.revision, message, self.methods)
        if isinstance(message, dict) and "error" not in message:
            self.kinds.add(message.get("method") or self.methods[message["id"]])
            self.kinds.update(each["method"] for each in message.get("result", {}).get("inputRequests", {}).values())
        return message

    def until(self, method):
        while (message := self.read()).get("method") != method:
            pass
        return message

    def ask(self, method, /, **params):
        self.server.send(self.request(method, **params))
        while "method" in (message := self.read()):
            if "id" in message:
                self.server.send({"jsonrpc": "2.0", "id": message["id"], "result": REPLIES[message["method"]]})
        return message

    def call(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)


@pytest.fixture
def talk(revision):
    with Stdio(*SERVE) as server:
        yield Conversation(server, revision)


def browse(talk):
    for method in ("tools/list", "prompts/list", "resources/list", "resources/templates/list"):
        page = talk.ask(method)["result"]
        while "nextCursor" in page:
            page = talk.ask(method, cursor=page["nextCursor"])["result"]
    for uri in ("notes://today", "notes://pages/red"):
        assert talk.ask("resources/read", uri=uri)["result"]["contents"]
    assert len(talk.ask("prompts/get", name="trip", arguments={"country": "中国"})["result"]["messages"]) == 8
    talk.ask("completion/complete", ref={"type": "ref/prompt", "name": "trip"}, argument={"name": "city", "value": ""})


def work(talk):
    assert len(talk.call("blocks")["result"]["content"]) == 7
    for reply in (talk.call("point", x=1), talk.call("supplied", n=1), talk.call("count", key=""), talk.call("recite")):
        assert not reply["result"]["isError"]
    talk.call("chatter")


def question(talk):
    talk.call("book", flight="1")
    talk.call("sign_in")
    for what in ("sample", "sample blocks", "sample tools", "roots", "formats", "several", "titled"):
        talk.call("ask", what=what)


def fail(talk):
    replies = [
        *(talk.call("fail", how=how) for how in ("politely", "in protocol", "by crashing", "by a bad argument")),
        talk.call("unknown"),
        talk.ask("unknown/method"),
        talk.ask("tools/list", cursor="unknown"),
        talk.ask("resources/read", uri="notes://unknown"),
        talk.ask("prompts/get", name="trip"),
    ]
    assert all("error" in reply or reply["result"]["isError"] for reply in replies)


def use_the_handshake_methods(talk):
    talk.ask("ping")
    talk.ask("logging/setLevel", level="debug")
    talk.ask("resources/subscribe", uri="notes://today")
    talk.server.send(talk.request("tools/call", name="change"))
    while not talk.kinds >= {"notifications/resources/updated", "tools/call"}:
        talk.read()
    talk.ask("resources/unsubscribe", uri="notes://today")
    abandoned = talk.request("tools/call", name="ask", arguments={"what": "roots"})
    talk.server.send(abandoned)
    talk.until("roots/list")
    talk.server.cancel(abandoned["id"])
    talk.until("notifications/cancelled")


def use_the_stateless_methods(talk):
    talk.ask("server/discover")
    wanted = {f"{kind}ListChanged": True for kind in ("tools", "prompts", "resources")}
    wanted["resourceSubscriptions"] = ["notes://today"]
    talk.server.send(talk.request("subscriptions/listen", notifications=wanted))
    talk.until("notifications/subscriptions/acknowledged")
    talk.call("change")
    assert talk.ask("tools/call", name="sign_in", _meta={})["error"]["code"] == -32021
    assert talk.ask("tools/list", _meta={f"{KEY}protocolVersion": "2099-01-01"})["error"]["code"] == -32022


def kinds_of(revision):
    """By the schema, the methods of which a server can send a result, a request or a notice."""
    types = definitions(revision)
    unions = [
        types[name]
        for name in ("ClientRequest", "ServerNotification", "ServerRequest", "InputRequest")
        if name in types
    ]
    names = [option["$ref"].rpartition("/")[2] for union in unions for option in union["anyOf"]]
    return {types[name]["properties"]["method"]["const"] for name in names}


@pytest.mark.parametrize("revision", REVISIONS)
def test_every_kind_of_message(talk, revision):
    (use_the_stateless_methods if revision == STATELESS else use_the_handshake_methods)(talk)
    for part in (browse, work, question, fail):
        part(talk)
    never_sent = {kind for kind in kinds_of(revision) if "tasks" in kind} | {"notifications/elicitation/complete"}
    if revision == STATELESS:
        never_sent.add("notifications/cancelled")
        talk.server.process.stdin.close()  # which ends the subscription with its result
        talk.read()
    assert talk.kinds == kinds_of(revision) - never_sent


@pytest.mark.parametrize("revision", ["2025-03-26"])
def test_a_batch(talk):
    talk.server.send([talk.request("ping"), talk.request("tools/call", name="blocks"), talk.request("unknown")])
    assert len(talk.read()) == 3


@pytest.mark.parametrize("revision", REVISIONS)
def test_the_error_for_an_unreadable_id(talk, revision):
    """Before 2025-11-25 no reply can fit: the schema demands an id, where JSON-RPC demands null. We send null."""
    talk.server.send(b"{\n")
    reply = talk.server.read()
    if revision < "2025-11-25":
        assert reply["id"] is None
        reply["id"] = 0
    check(revision, reply, {})
    assert reply["error"]["code"] == -32700


@pytest.fixture(scope="module")
def http():
    with Http(*SERVE, "--http", "0") as server:
        yield server


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_stream_over_http(http, revision):
    headers = http.session(revision) if revision in HANDSHAKE else {}
    call = request("tools/call", {"name": "recite", "_meta": {"progressToken": "a"}}, 1, revision)
    messages = http.post(call, headers).messages
    assert len(messages) == 5
    for message in messages:
        check(revision, message, {1: "tools/call"})


@pytest.mark.parametrize(
    ("revision", "headers", "status"),
    [
        (STATELESS, {"Mcp-Method": "other"}, 400),
        (STATELESS, {"Content-Type": "text/plain"}, 415),
        (STATELESS, {"Accept": "text/plain"}, 406),
        ("2025-11-25", {"Mcp-Session-Id": "unknown"}, 404),
    ],
)
def test_a_refusal_over_http(http, revision, headers, status):
    response = http.post(request("tools/list", revision=revision), headers)
    assert response.status == status
    check(revision, response.reply, {})


TEXT = {"type": "text", "text": ""}


@pytest.mark.parametrize(
    ("lacking", "having", "message"),
    [
        ("2024-11-05", "2025-03-26", {"result": {"content": [{"type": "audio", "data": "", "mimeType": "audio/wav"}]}}),
        ("2025-03-26", "2025-06-18", {"result": {"content": [], "structuredContent": {}}}),
        ("2025-03-26", "2025-06-18", {"result": {"content": [TEXT | {"annotations": {"lastModified": ""}}]}}),
        ("2025-11-25", STATELESS, {"result": {"content": [], "resultType": "complete"}}),
        (STATELESS, "2025-11-25", {"result": {"content": []}}),
        (STATELESS, "2025-11-25", {"method": "roots/list"}),
    ],
)
def test_the_check_tells_revisions_apart(lacking, having, message):
    message = {"jsonrpc": "2.0", "id": 1, **message}
    check(having, message, {1: "tools/call"})
    with pytest.raises(AssertionError, match=lacking):
        check(lacking, message, {1: "tools/call"})
