"""`--workers 2` on the embedded store. A kept connection stays with one process, so a test can choose which."""

import http.client
import json
from contextlib import ExitStack, closing

import psutil
import pytest
from fleet.helpers import OLD, Depot, old_call, settled, start, task
from support import Http, events, eventually, text_of


class Pinned(Http):
    """One connection, and the process that took it."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=20)
        self.pid = int(text_of(self.call("pid")))

    def open(self, message, headers=None):
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        params = message.get("params", {})
        if version := params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion"):
            usual |= {"MCP-Protocol-Version": version, "Mcp-Method": message["method"], "Mcp-Name": params.get("name")}
        sent = {key: value for key, value in (usual | (headers or {})).items() if value is not None}
        self.connection.request("POST", "/mcp", json.dumps(message).encode(), sent)
        return self.connection

    def post(self, message, headers=None):
        response = self.open(message, headers).getresponse()
        body = response.read().strip()
        data = [line[6:] for line in body.splitlines() if line.startswith(b"data: {")]
        response.reply = json.loads(data[-1] if data else body) if body else None
        return response


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    return Depot(folder, str(folder / "store"))


@pytest.fixture(scope="module")
def server(depot):
    with depot.serve(0, "--workers", 2) as server:
        yield server
        server.process.terminate()
        server.process.wait(70)


@pytest.fixture
def pair(server):
    """The first process is paused while the second connection is made, so that the other must take it."""
    with ExitStack() as stack:
        a = Pinned(server.port)
        stack.enter_context(closing(a.connection))
        first = psutil.Process(a.pid)
        first.suspend()
        try:
            b = Pinned(server.port)
            stack.enter_context(closing(b.connection))
        finally:
            first.resume()
        assert a.pid != b.pid
        yield a, b


def test_a_job_is_read_and_cancelled_through_the_other_process(depot, pair):
    a, b = pair
    assert text_of(settled(b, {}, start(a, {}, "job", label="quick"))) == "quick"
    slow = start(a, {}, "job", label="slow", seconds=100)
    eventually(lambda: ("slow", a.pid) in depot.noted("began"), 30)
    task(b, {}, slow, "cancel")
    eventually(lambda: ("slow", a.pid) in depot.noted("stopped"), 30)
    assert task(a, {}, slow)["status"] == "cancelled"


def test_a_cancel_reaches_the_process_that_has_the_call(depot, server, pair):
    a, b = pair
    session = server.session(OLD)
    a.open(old_call("plain", label="long", seconds=100), session)
    eventually(lambda: ("long", a.pid) in depot.noted("began"), 30)
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    assert b.post(cancel, session).status == 202
    eventually(lambda: ("long", a.pid) in depot.noted("stopped"), 30)


def test_an_answer_reaches_the_process_that_asked(server, pair):
    a, b = pair
    session = server.session(OLD, {"elicitation": {}})
    asking = (message for _, message in events(a.open(old_call("greet"), session)) if message)
    answer = {"jsonrpc": "2.0", "id": next(asking)["id"], "result": {"action": "accept", "content": {"value": "li"}}}
    assert b.post(answer, session).status == 202
    assert text_of(next(asking)) == f"li {a.pid}"
