"""Measures a server over HTTP with wrk, whose script `wrk.lua` checks every reply."""

import itertools
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from bench import BenchError, wire
from bench.contenders import Contender

HOST = "127.0.0.1"
CONNECTIONS = 32
PATIENCE = 60  # seconds for a server to start, or to answer
SCRIPT = Path(__file__).with_suffix(".lua")
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


@contextmanager
def rate(contender: Contender, revision: str) -> Iterator[Callable[[int], float]]:
    """Calls of `add` per second, on one long-lived process."""
    port = _free_port()
    with contender.running(port) as process:
        _await_listener(process, port)
        headers = {**HEADERS, "MCP-Protocol-Version": revision}
        if revision == wire.STATELESS:
            headers |= {"Mcp-Method": "tools/call", "Mcp-Name": wire.ADD.tool}
        else:
            headers |= _open_session(port, headers)
        template = wire.call_template(revision, wire.ADD).decode()
        firsts = itertools.count(step=10_000_000)  # a session may never see an id twice
        yield lambda seconds: _run_wrk(port, headers, template, next(firsts), seconds)


def _run_wrk(port: int, headers: dict[str, str], template: str, first: int, seconds: int) -> float:
    command = [
        *("wrk", "--threads=1", f"--connections={CONNECTIONS}", f"--duration={seconds}"),
        *(f"--timeout={PATIENCE}", f"--script={SCRIPT}"),
        *(f"--header={name}: {value}" for name, value in headers.items()),
        *(f"http://{HOST}:{port}/mcp", "--", template, wire.NUMBER, str(first), str(wire.ADDEND)),
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    match done.stdout.partition("RESULT ")[2].split():
        case [replies, microseconds, "0"] if int(replies):
            return int(replies) / int(microseconds) * 1e6
    raise BenchError(f"wrk met wrong or missing replies:\n{done.stdout}{done.stderr}")


def _open_session(port: int, headers: dict[str, str]) -> dict[str, str]:
    """Shake hands, and return the session's header if the server gave one."""
    with closing(HTTPConnection(HOST, port, timeout=PATIENCE)) as connection:
        connection.request("POST", "/mcp", wire.initialize(), HEADERS)
        response = connection.getresponse()
        wire.check_opening(wire.HANDSHAKE, wire.parse(response.read()))
        session = {name: value for name, value in response.getheaders() if name.lower() == "mcp-session-id"}
        connection.request("POST", "/mcp", wire.INITIALIZED, headers | session)
        connection.getresponse().read()
    return session


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _await_listener(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.05)
    raise BenchError(f"The server never listened on port {port}.")
