import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from support import SERVERS, Http, Stdio, eventually

OFFICE = SERVERS / "office.py"


class Office:
    """Starts processes of one server that share a store."""

    def __init__(self, stack, folder, store):
        self.folder, self.has_workers = folder, store.startswith("redis")
        self._stack = stack
        self._environment = {"OFFICE": str(folder), "TOOLPOST_STORE": store, "QUICK": "0.5"}
        (folder / "events").touch()

    def stdio(self, **environment):
        return self._stack.enter_context(Stdio("-m", "toolpost", "serve", OFFICE, **self._environment | environment))

    def http(self, *options, **environment):
        command = ["-m", "toolpost", "serve", OFFICE, "--http", "0", *options]
        return self._stack.enter_context(Http(*command, **self._environment | environment))

    def token(self, verb, *words):
        command = [sys.executable, "-m", "toolpost", "token", verb, OFFICE, *words]
        return subprocess.check_output(command, env=os.environ | self._environment, text=True).strip()

    def runner(self, server=None):
        """The process that runs `server`'s jobs: itself, or else a new worker."""
        if not self.has_workers:
            return server
        worker = self._stack.enter_context(Stdio("-m", "toolpost", "worker", OFFICE, **self._environment))
        eventually(lambda: "Running the jobs" in "".join(worker.log), 30)
        return worker

    def events(self):
        return (self.folder / "events").read_text().splitlines()


@pytest.fixture
def make_office(tmp_path):
    with ExitStack() as stack:
        yield lambda store: Office(stack, tmp_path, store)


@pytest.fixture
def office(make_office, store_location):
    return make_office(store_location)
