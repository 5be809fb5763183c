"""uvicorn's server, made to stop without failing a request that was already on its way."""

import asyncio
import contextlib
import socket
from collections.abc import Callable, Iterator

import uvicorn

from .connection import Connection

LINGER_SECONDS = 1.0


class DrainingServer(uvicorn.Server):
    """`on_drain` must end the responses that have no end of their own."""

    def __init__(self, config: uvicorn.Config, on_drain: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_drain = on_drain

    def stop(self) -> None:
        self.should_exit = True

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it is done, before the lifespan has ended."""
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """An idle connection lingers, since a request may be about to use it. Each response now closes its own."""
        self.server_state.lame_duck = True
        for connection in self.server_state.connections:
            connection.retire(within=LINGER_SECONDS)
        self._on_drain()
        queued = self._stop_listening(sockets or [])
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                await asyncio.gather(*map(self._adopt, queued), return_exceptions=True)
                while self.server_state.connections:
                    await asyncio.sleep(0.02)
        self._on_drain()  # for the streams that began meanwhile
        await super().shutdown(sockets)

    def _stop_listening(self, listeners: list[socket.socket]) -> list[socket.socket]:
        """Returns the connections that the system had queued, which closing would have reset."""
        queued = []
        for server, listener in zip(self.servers, listeners, strict=True):
            with listener.dup() as last, contextlib.suppress(OSError):
                server.close()
                listener.close()
                last.setblocking(False)
                while True:
                    queued.append(last.accept()[0])
        return queued

    async def _adopt(self, accepted: socket.socket) -> None:
        await asyncio.get_running_loop().connect_accepted_socket(
            lambda: Connection(self.config, self.server_state, self.lifespan.state), accepted, ssl=self.config.ssl
        )
