import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support import eventually, request, text_of


def nap(seconds):
    return request("tools/call", {"name": "nap", "arguments": {"seconds": seconds}})


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_probes_need_no_credentials_and_take_any_host(guarded):
    host = {"Host": "10.1.2.3:8000"}
    assert guarded.get("/healthz", host).status == guarded.get("/healthz", host, "HEAD").status == 200
    assert json.loads(guarded.get("/readyz", host).body)["status"] == "ready"


def test_a_broken_store_is_reported_and_takes_no_replica_out(depot):
    with depot(TOOLPOST_STORE=f"{os.devnull}/store") as server:
        eventually(lambda: json.loads(server.get("/readyz").body) == {"status": "ready", "store": "down"})
        assert server.get("/readyz").status == 200
        assert text_of(server.call("whoami")) == "anonymous"
        assert "The tool ran" in text_of(server.call("export", path=__file__))


def test_sigterm_finishes_a_long_call_and_a_request_on_an_idle_connection(depot):
    with depot() as server, ThreadPoolExecutor() as pool:
        idle = server.open(None, method="GET", path="/healthz")
        idle.getresponse().read()
        pending = pool.submit(server.post, nap(6.8))
        eventually(lambda: "napping\n" in server.log)
        server.process.terminate()
        eventually(lambda: not is_listening(server))
        idle.request("GET", "/readyz")
        last = idle.getresponse()
        assert (last.status, last.headers["connection"]) == (503, "close")
        assert text_of(pending.result().reply) == "rested"
        assert server.process.wait(5) == 0


def test_sigterm_serves_the_connections_that_were_queued(depot):
    with depot() as server:
        server.call("pid")
        busy = server.open(request("tools/call", {"name": "pid", "arguments": {"busy": 0.5}}))
        time.sleep(0.1)
        server.process.terminate()
        queued = [server.open(nap(0)) for _ in range(40)]
        assert {connection.getresponse().status for connection in [busy, *queued]} == {200}


def test_a_client_that_takes_only_json_is_kept_alive(plain):
    response = plain.open(nap(0.7), {"Accept": "application/json"}).getresponse()
    assert (response.status, response.headers["content-type"]) == (200, "application/json")
    assert response.read(2) == b"  "
    assert text_of(json.load(response)) == "rested"


def pids(server):
    with ThreadPoolExecutor(4) as pool:
        return [int(text_of(reply)) for reply in pool.map(lambda _: server.call("pid", busy=0.02), range(8))]


def test_workers_share_a_port_and_their_metrics_and_one_that_dies_is_replaced(depot):
    total = 'toolpost_calls_total{method="tools/call",name="pid",outcome="ok"} %d.0'
    with depot("--workers", "2") as server, ThreadPoolExecutor() as pool:
        served = []
        eventually(lambda: served.extend(pids(server)) or len(set(served)) == 2)
        time.sleep(1.2)  # for both to share what they counted
        os.kill(served[0], signal.SIGKILL)
        assert total % len(served) in server.get("/metrics").body.decode()
        eventually(lambda: set(pids(server)) - set(served))
        workers = psutil.Process(server.process.pid).children()
        pending = pool.submit(server.post, nap(0.5))
        eventually(lambda: "napping\n" in server.log)
        server.process.terminate()
        assert text_of(pending.result().reply) == "rested"
        assert server.process.wait(10) == 0
        assert len(workers) == 2 and not any(worker.is_running() for worker in workers)


def test_a_scripts_workers_do_not_outlive_it(depot):
    with depot(as_script=True) as server:
        assert int(text_of(server.call("pid"))) != server.process.pid
    eventually(lambda: not is_listening(server))
    with pytest.raises((ConnectionError, http.client.HTTPException)):
        server.call("pid")


def test_workers_that_cannot_start_stop_the_server(depot_file):
    command = [sys.executable, "-m", "toolpost", "serve", depot_file, "--http", "0", "--workers", "2"]
    done = subprocess.run(command, env=os.environ | {"DEPOT_BROKEN": "1"}, capture_output=True, text=True, timeout=20)
    assert done.returncode == 1
    assert "no database" in done.stderr and "A worker failed to start" in done.stderr


def test_stdio_loads_none_of_this(tmp_path):
    (tmp_path / "bare.py").write_text("import toolpost\nserver = toolpost.Server('bare')")
    command = [sys.executable, "-X", "importtime", "-m", "toolpost", "serve", tmp_path / "bare.py"]
    imported = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    for name in ("transports.http", "toolpost.auth", "guards.metrics", "guards.downloads", "opentelemetry"):
        assert name not in imported
