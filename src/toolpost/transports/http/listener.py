"""Serves the application on a loopback port, with uvicorn."""

import contextlib
import socket
import sys
from collections.abc import Iterator

import uvicorn

from ...logs import stderr
from ...protocol.errors import SetupError
from .. import process
from .app import PATH, HttpApp
from .connection import Connection
from .origins import is_loopback

GRACE_SECONDS = 5
KEEP_ALIVE_SECONDS = 75  # longer than clients and proxies keep an idle connection, so that they close first


def run(app: HttpApp, name: str, host: str, port: int) -> None:
    with _listen(host, port) as listener:
        stderr.redirect("stderr")
        process.run(_serve(app, name, listener))


def _listen(host: str, port: int) -> socket.socket:
    host = host.strip("[]")
    if not is_loopback(host):
        raise SetupError(
            f'"{host}" would open this server to the network with no authentication. Listen on 127.0.0.1, '
            "behind a proxy that authenticates callers."
        )
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise SetupError(f"Cannot listen on {host}:{port}: {reason}. Choose another port.") from None


async def _serve(app: HttpApp, name: str, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        http=Connection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config)

    def stop() -> None:
        server.should_exit = True
        app.endpoint.end_subscriptions()

    async with app.lifespan():
        process.on_stop_signal(stop)
        host, port = listener.getsockname()[:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}{PATH}"
        print(f"Serving {name} at {url}\nTry: {_command()} list {url}", file=sys.stderr)
        await server.serve([listener])


def _command() -> str:
    """How to run `toolpost` from another shell, where this environment may not be active."""
    return sys.argv[0] if sys.argv[0].endswith("toolpost") else f"{sys.executable} -m toolpost"


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it is done, before the lifespan has ended."""
        yield
