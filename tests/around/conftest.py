"""Real servers on loopback: an API that follows a script, a private CA and a proxy."""

import base64
import contextlib
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from support import need

from toolpost import secrets
from toolpost.upstream import client


@pytest.fixture(autouse=True)
def isolation(monkeypatch):
    """Short pauses, and no secret outlives its test."""
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(secrets, "_of_process", ())


class ScriptedHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        seen = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        self.server.seen.append(seen)
        seen.port = self.client_address[1]
        step = self.server.script.pop(0) if self.server.script else (200, {}, b"{}")
        if callable(step):
            self.close_connection = True
            with contextlib.suppress(OSError):
                step(self)
            return
        status, headers, content = step
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def finish(self):
        self.server.closed.append(self.client_address[1])
        super().finish()

    def log_message(self, *_):
        pass


class Api(ThreadingHTTPServer):
    """Answers with the steps that it is given, and then with 200. A step may be a function of the handler."""

    request_queue_size = 128

    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), ScriptedHandler)
        self.seen, self.script, self.closed = [], [], []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def then(self, status, content=b"", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        content = content.encode() if isinstance(content, str) else content
        self.script.append(status if callable(status) else (status, headers, content))
        return self

    def handle_error(self, *_):
        """A client that hangs up is part of many tests."""


class ProxyHandler(socketserver.StreamRequestHandler):
    """Tunnels CONNECT and forwards other requests, to loopback only, for the user "gate"."""

    rbufsize = 0

    def handle(self):
        head = list(iter(self.rfile.readline, b"\r\n"))
        self.server.seen.append(b"".join(head).decode())
        if base64.b64encode(b"gate:open@sesame") not in b"".join(head):
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return
        method, target, _ = head[0].decode().split()
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        with socket.create_connection(("127.0.0.1", url.port)) as origin, contextlib.suppress(OSError):
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                kept = b"".join(line for line in head[1:] if not line.lower().startswith(b"proxy-"))
                origin.sendall(f"{method} {url.path} HTTP/1.1\r\n".encode() + kept + b"\r\n")
            other = {origin: self.connection, self.connection: origin}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:

        def run(server):
            stack.enter_context(server)
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield run


@pytest.fixture
def start_api(start):
    return lambda **options: start(Api(**options))


@pytest.fixture
def api(start_api):
    return start_api()


@pytest.fixture
def proxy(start):
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), ProxyHandler)
    server.daemon_threads, server.seen = True, []
    server.address = f"127.0.0.1:{server.server_address[1]}"
    return start(server)


@pytest.fixture
def closed_port():
    """A port that refuses connections, and that stays ours until `close`."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield SimpleNamespace(
            port=(port := holder.getsockname()[1]), url=f"http://127.0.0.1:{port}", close=holder.close
        )


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A folder with ca.pem, and leaf.pem and leaf.key for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("authority")
    for name, options in {
        "ca": "-addext keyUsage=critical,keyCertSign",
        "leaf": "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    }.items():
        command = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {options}"
        subprocess.run([need("openssl"), *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def server_tls(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority / "ca.pem")
    context.load_cert_chain(authority / "leaf.pem", authority / "leaf.key")
    return context
