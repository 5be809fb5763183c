from contextlib import ExitStack

import pytest
from fleet.helpers import DEPOT, Depot, bearer
from fleet.nginx import Nginx
from support import Redis, Stdio, eventually, free_port


class Fleet(Depot):
    """nginx, round robin over two replicas that want named tokens, with Redis and a worker."""

    def __init__(self, stack, folder):
        self._stack = stack
        self.redis = stack.enter_context(Redis(folder))
        port = free_port()
        super().__init__(
            folder,
            self.redis.url,
            TOOLPOST_AUTH="tokens",
            TOOLPOST_PUBLIC_URL=f"http://127.0.0.1:{port}/mcp",
            TOOLPOST_TRUSTED_PROXIES="127.0.0.1",
            KEEP_ALIVE="0.2",
        )
        worker = stack.enter_context(Stdio("-m", "toolpost", "worker", DEPOT, **self.environment))
        self.replicas = [stack.enter_context(self.serve(0)) for _ in range(2)]
        self.ports = [replica.port for replica in self.replicas]
        self.nginx = stack.enter_context(Nginx(folder, self.ports, port))
        self.alice = bearer(self.token("create", "alice", "--scope", "export"))
        eventually(lambda: "Running the jobs" in "".join(worker.log), 30)

    def start_again(self, number):
        replica = self.replicas[number] = self._stack.enter_context(self.serve(self.ports[number]))
        assert replica.post(None, None, "GET", "/readyz").status == 200


@pytest.fixture(scope="module")
def running_fleet(tmp_path_factory):
    with ExitStack() as stack:
        yield Fleet(stack, tmp_path_factory.mktemp("fleet"))


@pytest.fixture
def fleet(running_fleet):
    """Shared between tests, so mend what a failed one has left."""
    running_fleet.hold.unlink(missing_ok=True)
    for number, replica in enumerate(running_fleet.replicas):
        if replica.process.poll() is not None:
            running_fleet.start_again(number)
    return running_fleet
