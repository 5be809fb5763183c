"""A handshake client whose connection is cut in mid-call gets the rest, and the body runs once."""

import contextlib
import socket
import socketserver
import threading

import pytest
from interop.drivers import FEATURES, HANDSHAKE_CLIENTS, Client
from support import Http


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to a loopback port and back. The first data to hold `marker` is lost, with its connection."""

    daemon_threads = True

    def __init__(self, port, marker):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/mcp"
        self.has_cut = False
        self.traffic = bytearray()
        self._port, self._marker = port, marker

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self._port)) as server:
            threading.Thread(target=self._copy, args=(client, server), daemon=True).start()
            self._copy(server, client)

    def _copy(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if self._marker in data and not self.has_cut:
                    self.has_cut = True
                    break
                self.traffic += data
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay():
    with Http("-m", "toolpost", "serve", FEATURES, "--http", "0") as server, Relay(server.port, b"step 2") as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        yield relay
        relay.shutdown()


@pytest.mark.parametrize("name", HANDSHAKE_CLIENTS)
def test_a_cut_stream_is_resumed(relay, name):
    with Client(name, relay.url) as client:
        assert client.call("count", key="runs")["content"][0]["text"] == "Counted."
        assert relay.has_cut
        assert b"last-event-id:" in relay.traffic.lower()
        assert [report["progress"] for report in client.heard("notifications/progress", 3)] == [1, 2, 3]
        assert client.tallied("runs") == 1
