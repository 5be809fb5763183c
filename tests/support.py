"""Helpers that tests share."""

import contextlib
import http.client
import itertools
import json
import os
import queue
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SERVERS = ROOT / "tests" / "runtime" / "servers"
STATELESS = "2026-07-28"
HANDSHAKE = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
REVISIONS = [*HANDSHAKE, STATELESS]
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def need(program):
    """The path of a program, or a skip that names it."""
    return shutil.which(program) or pytest.skip(f"needs {program}, which is not installed")


def request(method, params=None, id=1, revision=STATELESS):
    """A request; a stateless one has the envelope."""
    params = dict(params or {})
    if revision == STATELESS:
        params["_meta"] = {**ENVELOPE, **params.get("_meta", {})}
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def text_of(reply):
    return reply["result"]["content"][0]["text"]


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def clean_environment(**extra):
    """As a host would give it: Python buffers its output."""
    return {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"} | extra


class Stdio:
    """A server process, spoken to in raw lines."""

    def __init__(self, *command, read_stderr=True, **environment):
        self.process = subprocess.Popen(
            [sys.executable, *map(str, command)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=clean_environment(**environment),
        )
        self.revision = STATELESS
        self.patience = 20
        self.log = []
        self._lines = queue.SimpleQueue()
        self._ids = itertools.count(1000)
        _pump(self.process.stdout, self._lines.put)
        if read_stderr:
            _pump(self.process.stderr, lambda line: self.log.append(line.decode()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def send(self, message):
        self.process.stdin.write(message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def read(self):
        """The next message, or None at the end of output."""
        line = self._lines.get(timeout=self.patience)
        return json.loads(line) if line else None

    def start(self, method, params=None):
        id = next(self._ids)
        self.send(request(method, params, id, self.revision))
        return id

    def ask(self, method, params=None):
        id = self.start(method, params)
        reply = self.read()
        assert reply.get("id") == id, reply
        return reply

    def call(self, name, /, **arguments):
        return self.ask("tools/call", {"name": name, "arguments": arguments})

    def cancel(self, id):
        self.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})

    def speak(self, revision, capabilities=None):
        self.revision = revision
        if revision != STATELESS:
            reply = self.ask("initialize", hello(revision, capabilities))
            self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
            return reply
        return None


def hello(revision, capabilities=None):
    client = {"name": "tests", "version": "1"}
    return {"protocolVersion": revision, "capabilities": capabilities or {}, "clientInfo": client}


class Http:
    """A server process that prints its URL, spoken to in raw requests."""

    def __init__(self, *command, **environment):
        self.process = subprocess.Popen(
            [sys.executable, *map(str, command)], stderr=subprocess.PIPE, env=clean_environment(**environment)
        )
        self.log = []
        _pump(self.process.stderr, lambda line: self.log.append(line.decode()))
        self.port = int(eventually(lambda: re.search(r"http://127.0.0.1:(\d+)", "".join(self.log)), 30)[1])
        self.url = f"http://127.0.0.1:{self.port}/mcp"

    __enter__ = Stdio.__enter__
    __exit__ = Stdio.__exit__

    def open(self, message, headers=None, method="POST", path="/mcp"):
        """Send a request with the usual headers; one given as None is left out."""
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        params = message.get("params", {}) if isinstance(message, dict) else {}
        if version := params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion"):
            name = params.get("name") or params.get("uri")
            usual |= {"MCP-Protocol-Version": version, "Mcp-Method": message["method"], "Mcp-Name": name}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)
        body = json.dumps(message).encode() if isinstance(message, dict | list) else message
        sent = {key: value for key, value in (usual | (headers or {})).items() if value is not None}
        connection.request(method, path, body, sent)
        return connection

    def post(self, message, headers=None, method="POST", path="/mcp"):
        """The response, with its `messages` and the last of them as `reply`."""
        with contextlib.closing(self.open(message, headers, method, path)) as connection:
            response = connection.getresponse()
            body = response.read()
        if response.headers.get("content-type") == "text/event-stream":
            response.messages = [json.loads(data) for data in re.findall(rb"^data: (.+)$", body, re.M)]
        else:
            response.messages = [json.loads(body)] if body else []
        response.reply = response.messages[-1] if response.messages else None
        return response

    def call(self, name, /, **arguments):
        return self.post(request("tools/call", {"name": name, "arguments": arguments})).reply

    def session(self, revision, capabilities=None, path="/mcp"):
        """Shake hands, and return the headers for later requests."""
        response = self.post(request("initialize", hello(revision, capabilities), revision=revision), path=path)
        assert response.reply["result"]["protocolVersion"] == revision
        version = revision if revision >= "2025-06-18" else None
        return {"Mcp-Session-Id": response.headers["mcp-session-id"], "MCP-Protocol-Version": version}


def _pump(stream, take):
    def run():
        for line in stream:
            take(line)
        take(b"")

    threading.Thread(target=run, daemon=True).start()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Redis:
    """A Redis server on loopback, which can be stopped and started again with its data."""

    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = [need("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--dir", folder]

    def __enter__(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        eventually(lambda: is_listening(self.port))
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def empty(self):
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"FLUSHALL\r\n")
            assert connection.recv(5) == b"+OK\r\n"


def events(connection):
    """Each event of a response as its id and its message."""
    fields = {}
    for line in connection.getresponse():
        name, _, value = line.decode().rstrip("\n").partition(": ")
        fields[name] = value
        if not name and "data" in fields:
            yield fields.get("id"), fields["data"] and json.loads(fields["data"])
            fields = {}
