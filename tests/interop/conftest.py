"""The official clients behind one signature, and `toolpost serve` on each transport."""

import asyncio
import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import mcp
import pytest
from conformance.suite import install
from interop.drivers import REVISIONS
from support import need

HERE = Path(__file__).parent
SERVE = [sys.executable, "-m", "toolpost", "serve"]


@pytest.fixture(scope="module", params=["stdio", "http"])
def serve(request, tmp_path_factory):
    """From a TARGET to what a client needs: a command, or the URL of a running server."""
    with ExitStack() as stack:

        @cache
        def start(target):
            command = [*SERVE, str(target)]
            if request.param == "stdio":
                return command
            return stack.enter_context(listening(command, tmp_path_factory.mktemp("serve") / "stderr"))

        yield start


@contextmanager
def listening(command, log):
    with log.open("wb") as stderr, subprocess.Popen([*command, "--http", "0"], stderr=stderr) as process:
        try:
            while not (url := re.search(r"http://\S+/mcp", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.02)
            yield url[0]
        finally:
            process.kill()


@pytest.fixture(scope="module", params=REVISIONS, ids=REVISIONS.get)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def python(mode):
    """Makes calls, given as `{label: (tool, arguments)}`, and returns the tools and each label's result."""

    def wire(model):
        return model.model_dump(mode="json", by_alias=True, exclude_unset=True)

    async def run(server, calls):
        if isinstance(server, list):
            server = mcp.StdioServerParameters(command=server[0], args=server[1:])
        async with mcp.Client(server, mode=mode) as client:
            assert client.protocol_version == REVISIONS[mode]
            tools = wire(await client.list_tools())["tools"]
            return {"tools": tools} | {label: wire(await client.call_tool(*call)) for label, call in calls.items()}

    return lambda server, calls: asyncio.run(run(server, calls))


@pytest.fixture(scope="module")
def typescript(mode, node_modules):
    """As `python`."""

    def run(server, calls):
        job = json.dumps({"server": server, "mode": mode, "calls": calls}).encode()
        seen = json.loads(subprocess.check_output(["node", HERE / "client.mjs"], input=job))
        assert seen["revision"] == REVISIONS[mode]
        return {"tools": seen["tools"]} | seen["results"]

    return run


@pytest.fixture(scope="session")
def node_modules():
    need("node")
    install(HERE)
