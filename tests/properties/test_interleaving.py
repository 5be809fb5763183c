"""However calls, cancels and garbage are interleaved and cut up, each request is answered once, or if cancelled
at most once. A real process serves them, so timing varies; the inputs do not."""

import itertools
import json
import time
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import STATELESS, Stdio, request, text_of

SERVER = Path(__file__).with_name("echo_server.py")
TOOLS = ["at_once", "after_a_turn", "after_a_sleep", "in_a_thread", "with_progress", "in_pieces"]
REFUSED = {
    "failing": {"method": "tools/call", "params": {"name": "failing"}},
    "bad arguments": {"method": "tools/call", "params": {"name": "at_once", "arguments": {"x": 1}}},
    "unknown tool": {"method": "tools/call", "params": {"name": "unknown"}},
    "unknown method": {"method": "unknown"},
}
MALFORMED = {"no version": {"jsonrpc": None}, "bad params": {"params": [1]}, "bad method": {"method": 1}}
GARBAGE = [
    *(b"", b" \r", b"{", b"}", b"[]", b"null", b"0", b'"text"', b"\xff\xfe", b"\0", b"NaN", b"[" * 5000),
    b'{"jsonrpc": "2.0", "id": true, "method": "tools/list"}',
    b'{"jsonrpc": "2.0", "id": null, "method": "tools/list"}',
    b'{"jsonrpc": "2.0", "id": "stray", "result": {}}',
    b'{"jsonrpc": "2.0", "method": "notifications/unknown"}',
    b'{"jsonrpc": "2.0", "method": "notifications/cancelled"}',
    b'{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": [1]}}',
]

slots = st.tuples(st.integers(0, 5), st.sampled_from([int, str]))  # so that the ids 1 and "1" meet
steps = st.one_of(
    st.tuples(st.just("request"), slots, st.sampled_from(TOOLS)),
    st.tuples(st.just("request"), slots, st.sampled_from([*REFUSED, *MALFORMED, "endless", "endless"])),
    st.tuples(st.just("cancel"), slots),
    st.tuples(st.just("garbage"), st.sampled_from(GARBAGE) | st.binary(max_size=20)),
)
chunks = st.lists(st.tuples(st.integers(1, 600), st.sampled_from([0, 0, 0.0005])), min_size=1, max_size=8)
offsets = itertools.count(0, 10)


@pytest.fixture(scope="module", params=["2025-03-26", "2025-11-25", STATELESS])
def server(request):
    with Stdio("-m", "toolpost", "serve", SERVER) as server:
        server.speak(request.param)
        yield server


def line_for(kind, id, revision):
    params = {"name": kind, "arguments": {"text": f"回声 {id!r}"}, "_meta": {"progressToken": id}}
    message = request("tools/call", params, id, revision) | MALFORMED.get(kind, {})
    if kind in REFUSED:
        message = request(REFUSED[kind]["method"], REFUSED[kind].get("params"), id, revision)
    return json.dumps(message, ensure_ascii=False).encode()


def cancel_line(id):
    return json.dumps({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}).encode()


def compose(script, revision):
    """The bytes to send, the kind of each request by id, and the ids that are cancelled after their request."""
    offset = next(offsets)  # examples share a process, so a late reply shows up in the next as an unknown id
    lines, kinds, cancelled = [], {}, set()
    for action, *details in script:
        if action == "garbage":
            lines.append(details[0])
            continue
        number, form = details[0]
        id = form(offset + number)
        if action == "cancel":
            lines.append(cancel_line(id))
            cancelled |= {id} & kinds.keys()
        elif id not in kinds:
            kinds[id] = details[1]
            lines.append(line_for(kinds[id], id, revision))
    endless = [id for id, kind in kinds.items() if kind == "endless" and id not in cancelled]
    return b"\n".join([*lines, *map(cancel_line, endless), b""]), kinds, cancelled | set(endless)


def send(server, data, chunks):
    for size, pause in itertools.islice(itertools.cycle(chunks), 100):
        if data:
            server.send(data[:size])
            time.sleep(pause)
        data = data[size:]
    server.send(data)


def collect(server, ids):
    """All messages until each of the ids is answered, and then until the server is idle."""
    messages = []

    def read_until(wanted):
        while not wanted <= {message.get("id") for message in messages if "method" not in message}:
            messages.append(server.read())

    read_until(ids)
    last = f"idle {next(offsets)}"
    server.send(request("tools/call", {"name": "until_idle"}, last, server.revision))
    read_until({last})
    assert text_of(messages.pop()) == "Idle."
    return messages


@settings(max_examples=200, phases=[Phase.generate])  # a failure that depends on timing does not shrink
@given(st.lists(steps, min_size=5, max_size=40), chunks)
def test_each_request_gets_one_reply(server, script, chunks):
    data, kinds, cancelled = compose(script, server.revision)
    send(server, data, chunks)
    replies = Counter()
    for message in collect(server, kinds.keys() - cancelled):
        if "method" in message:
            assert message["params"]["progressToken"] in kinds.keys() - replies.keys(), "progress after the reply"
        elif (id := message.get("id")) is None:
            assert message["error"]["code"] in (-32700, -32600)
        else:
            replies[id] += 1
            assert kinds[id] != "endless"
            if kinds[id] in TOOLS:
                assert text_of(message) == f"回声 {id!r}"
            else:
                assert "error" in message or message["result"]["isError"]
    assert kinds.keys() - cancelled <= replies.keys()
    assert set(replies.values()) <= {1}
