"""Starts the depot, and speaks to it in raw requests."""

import subprocess
import sys
from pathlib import Path

from support import Http, clean_environment, eventually, request

DEPOT = Path(__file__).with_name("depot.py")
OLD = "2025-11-25"
TASKS = {"_meta": {"io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}}}}


class Depot:
    """The processes of one server, which share a store and a file of side effects."""

    def __init__(self, folder, store, **environment):
        self.hold = folder / "hold"  # while this exists, no body ends
        self._events = folder / "events"
        self._events.touch()
        self.environment = {"EVENTS": str(self._events), "TOOLPOST_STORE": store, **environment}

    def serve(self, port, *options):
        return Http("-m", "toolpost", "serve", DEPOT, "--http", port, *options, **self.environment)

    def token(self, verb, *words):
        command = [sys.executable, "-m", "toolpost", "token", verb, DEPOT, *words]
        return subprocess.check_output(command, env=clean_environment(**self.environment), text=True).strip()

    def noted(self, event):
        """The label and the process id of each such event."""
        lines = map(str.split, self._events.read_text().split("\n")[:-1])
        return [(label, int(pid)) for kind, label, pid in lines if kind == event]

    def labels(self, event):
        return [label for label, _ in self.noted(event)]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def old_call(name, **arguments):
    return request("tools/call", {"name": name, "arguments": arguments}, revision=OLD)


def start(server, headers, name, **arguments):
    reply = server.post(request("tools/call", {"name": name, "arguments": arguments, **TASKS}), headers).reply
    return reply["result"]["taskId"]


def task(server, headers, id, method="get"):
    reply = server.post(request(f"tasks/{method}", {"taskId": id, **TASKS}), {"Mcp-Name": id, **headers}).reply
    return reply.get("result") or reply["error"]


def settled(server, headers, id):
    return eventually(lambda: (found := task(server, headers, id))["status"] != "working" and found, 40)
