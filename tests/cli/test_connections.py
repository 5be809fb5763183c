"""URLs and commands that go wrong."""

import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["no-such-program"], "Command not found: no-such-program"),
        ([sys.executable, "-c", "pass"], "exited before it answered"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], "did not answer in 1 s"),
    ],
    ids=["missing", "dies", "silent"],
)
def test_a_command_that_serves_nothing(refusal, command, expected):
    assert expected in refusal("list", "--timeout", "1", "--", *command)


def test_a_server_that_dies_in_a_call(refusal):
    assert "Lost the connection" in refusal("call", "crash", "--", sys.executable, "foreign.py")


def test_a_call_that_outlasts_the_timeout(toolpost):
    done = toolpost("call", "shop.py", "dawdle", "--timeout", "1")
    assert done.returncode == 1
    assert b"No answer in 1 s" in done.stderr


def test_a_refused_connection(refusal):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "Cannot connect" in refusal("list", f"http://127.0.0.1:{unused.getsockname()[1]}/mcp")


class NotFound(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(404)


def test_a_wrong_path(refusal):
    with HTTPServer(("127.0.0.1", 0), NotFound) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        line = refusal("list", f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    assert "usually /mcp" in line
