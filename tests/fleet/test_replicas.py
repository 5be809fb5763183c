"""Two replicas behind nginx."""

import asyncio
import http.client
import json
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest
import redis
from fleet.helpers import OLD, bearer, old_call, settled, start, task
from fleet.load import ERAS, Load, official_client, outcome_of, until
from fleet.nginx import Nginx
from support import eventually, hello, request, text_of


@pytest.mark.anyio
async def test_a_rolling_restart_fails_no_call(fleet):
    async with Load(fleet) as load:
        await load.reaches_all()
        for number, replica in enumerate(fleet.replicas):
            replica.process.terminate()
            assert await asyncio.to_thread(replica.process.wait, 40) == 0
            await asyncio.to_thread(fleet.start_again, number)
            await load.reaches_all()
    assert [call for call in load.calls if not call.succeeded] == []
    began, ended = Counter(fleet.labels("began")), Counter(fleet.labels("ended"))
    assert {(began[call.label], ended[call.label]) for call in load.calls} == {(1, 1)}


@pytest.mark.anyio
async def test_after_kill_9_no_body_has_run_twice_and_no_job_is_lost(fleet):
    victim, jobs = fleet.replicas[0], {}

    def accept_jobs():
        for label in (uuid.uuid4().hex for _ in range(10)):
            jobs[label] = start(victim, fleet.alice, "job", label=label)

    def held_in_victim():
        return {label for label, pid in fleet.noted("held") if pid == victim.process.pid and label.startswith("once")}

    async with Load(fleet) as load:
        await load.reaches_all()
        fleet.hold.touch()
        label = f"once-{uuid.uuid4().hex}"  # one that is surely cut short, wherever nginx has sent the others
        arguments = {"label": label, "seconds": 0.05}
        with closing(victim.open(request("tools/call", {"name": "once", "arguments": arguments}), fleet.alice)):
            await until(lambda: label in held_in_victim())
            await asyncio.to_thread(accept_jobs)
            victim.process.kill()
            victim.process.wait()
        cut_short = held_in_victim()
        fleet.hold.unlink()
        await asyncio.to_thread(fleet.start_again, 0)
        await load.reaches_all()

    once = [call for call in load.calls if call.tool == "once"]
    finished = [call.label for call in once if call.succeeded]
    doubtful = list(cut_short | {call.label for call in once if not call.succeeded})
    for mode in ERAS:
        async with official_client(fleet.nginx.url, fleet.alice, mode) as client:
            assert [await outcome_of(client, "once", label) for label in finished] == finished
            repeats = await asyncio.gather(*(outcome_of(client, "once", label) for label in doubtful))
        for label, outcome in zip(doubtful, repeats, strict=True):
            assert "unknown" in outcome or (outcome == label and label not in cut_short)

    assert [text_of(settled(fleet.nginx, fleet.alice, id)) for id in jobs.values()] == list(jobs)
    accepted = {*jobs, *(call.label for call in load.calls if call.tool == "job" and call.succeeded)}
    begun = {label for label in fleet.labels("began") if label.startswith("job")}  # even if its caller was cut off
    eventually(lambda: accepted | begun <= set(fleet.labels("ended")), 40)
    assert [label for label, runs in Counter(fleet.labels("began")).items() if runs > 1] == []


def test_10_000_abandoned_handshakes_leave_memory_flat(fleet):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **fleet.alice}
    opening = json.dumps(request("initialize", hello(OLD), revision=OLD))
    opened = json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def abandon(count):
        with closing(http.client.HTTPConnection("127.0.0.1", fleet.nginx.port, timeout=20)) as connection:
            for number in range(count):
                connection.request("POST", "/mcp", opening.encode(), headers)
                with connection.getresponse() as response:
                    assert b"protocolVersion" in response.read()
                if number % 3 == 0:  # these go on to the second step
                    session = {"Mcp-Session-Id": response.headers["mcp-session-id"]}
                    connection.request("POST", "/mcp", opened.encode(), headers | session)
                    with connection.getresponse() as response:
                        assert (response.status, response.read()) == (202, b"")

    def memory():
        with redis.Redis.from_url(fleet.redis.url) as store:
            stored = store.info("memory")["used_memory"]
        return stored + sum(psutil.Process(replica.process.pid).memory_info().rss for replica in fleet.replicas)

    abandon(1000)
    before = memory()
    abandon(10_000)
    assert memory() - before < 2_000_000  # 200 bytes a handshake


def test_a_quiet_call_outlasts_the_read_timeout(fleet, tmp_path):
    with Nginx(tmp_path, fleet.ports, read_timeout=2) as nginx, ThreadPoolExecutor(4) as pool:
        opening = nginx.post(request("initialize", hello(OLD), revision=OLD), fleet.alice)
        session = {"Mcp-Session-Id": opening.headers["mcp-session-id"], "MCP-Protocol-Version": OLD}
        responses = {}
        for form, accept in [("stream", "application/json, text/event-stream"), ("json", "application/json")]:
            new = request("tools/call", {"name": "plain", "arguments": {"label": f"new-{form}", "seconds": 3}})
            old = old_call("plain", label=f"old-{form}", seconds=3) | {"id": form}
            responses[f"new-{form}"] = pool.submit(nginx.post, new, fleet.alice | {"Accept": accept})
            responses[f"old-{form}"] = pool.submit(nginx.post, old, fleet.alice | session | {"Accept": accept})
        assert [text_of(response.result().reply) for response in responses.values()] == list(responses)


def test_a_named_token_works_on_each_replica_until_it_is_revoked(fleet):
    def statuses(headers):
        return {replica.post(request("tools/list"), headers).status for replica in fleet.replicas}

    carol = bearer(fleet.token("create", "carol"))
    assert (statuses(carol), statuses({})) == ({200}, {401})
    assert fleet.nginx.post(request("tools/call", {"name": "export"}), carol).status == 403
    fleet.token("revoke", "carol")
    eventually(lambda: statuses(carol) == {401})
    assert statuses(fleet.alice) == {200}


def test_a_job_is_bound_to_its_caller(fleet):
    a, b = fleet.replicas
    bob = bearer(fleet.token("create", "bob", "--scope", "export"))
    fleet.hold.touch()
    id = start(a, fleet.alice, "job", label="private")
    assert [task(b, bob, id, method)["code"] for method in ("get", "cancel")] == [-32602, -32602]
    assert b.post(request("tools/call", {"name": "cancel_job", "arguments": {"handle": id}}), bob).reply["result"][
        "isError"
    ]
    fleet.hold.unlink()
    assert text_of(settled(b, fleet.alice, id)) == "private"
    read = request("tools/call", {"name": "read_result", "arguments": {"handle": id}})
    assert text_of(b.post(read, fleet.alice).reply) == "private"
    assert b.post(read, bob).reply["result"]["isError"]


def test_a_download_from_a_job_is_served_by_any_replica(fleet):
    a, b = fleet.replicas
    content = settled(b, fleet.alice, start(a, fleet.alice, "export"))["result"]["content"]
    (link,) = (urlsplit(block["uri"]) for block in content if block["type"] == "resource_link")
    assert link.port == fleet.nginx.port
    for server in (a, b, fleet.nginx):
        with closing(server.open(None, None, "GET", link.path)) as connection:
            assert connection.getresponse().read() == b"token:alice" * 100_000
