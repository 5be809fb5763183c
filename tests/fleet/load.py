"""Official clients of both eras, which call each kind of tool without pause."""

import asyncio
import uuid
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx2
import mcp
from fleet.helpers import OLD
from mcp.client.streamable_http import streamable_http_client
from support import STATELESS, eventually

ERAS = {"legacy": OLD, "auto": STATELESS}
TOOLS = ["plain", "once", "job"]
SECONDS = 0.05


@dataclass
class Call:
    mode: str
    tool: str
    label: str
    outcome: object = None  # the text of a result, or what went wrong

    @property
    def succeeded(self):
        return self.outcome == self.label


@asynccontextmanager
async def official_client(url, headers, mode):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        assert client.protocol_version == ERAS[mode]
        yield client


async def outcome_of(client, tool, label):
    """As a model would, it follows a handle to the result."""
    try:
        result = await client.call_tool(tool, {"label": label, "seconds": SECONDS}, read_timeout_seconds=60)
        while handle := (result.structured_content or {}).get("notice", {}).get("handle"):
            result = await client.call_tool("read_result", {"handle": handle})
    except mcp.MCPError as error:
        return error
    return result.content[0].text


class Load:
    """Each client keeps one session throughout, and repeats no call."""

    def __init__(self, fleet):
        self.calls = []  # those that have ended
        self._fleet, self._running = fleet, True

    async def __aenter__(self):
        self._clients = [asyncio.create_task(self._run(mode, tool)) for mode in ERAS for tool in TOOLS * 2]
        return self

    async def __aexit__(self, *_):
        self._running = False
        self._fleet.hold.unlink(missing_ok=True)
        await asyncio.gather(*self._clients)

    async def reaches_all(self):
        """Wait until each era has had each tool succeed anew, and each replica has served each era."""
        first = len(self.calls)
        wanted = {(mode, tool) for mode in ERAS for tool in TOOLS}
        wanted |= {(mode, replica.process.pid) for mode in ERAS for replica in self._fleet.replicas}

        def has_reached_all():
            good = [call for call in self.calls[first:] if call.succeeded]
            pids = dict(self._fleet.noted("ended"))
            return wanted <= {(call.mode, each) for call in good for each in (call.tool, pids.get(call.label))}

        await until(lambda: len(self.calls) > first + 50 and has_reached_all())

    async def _run(self, mode, tool):
        async with official_client(self._fleet.nginx.url, self._fleet.alice, mode) as client:
            while self._running:
                label = f"{tool}-{uuid.uuid4().hex}"
                self.calls.append(Call(mode, tool, label, await outcome_of(client, tool, label)))


async def until(condition):
    return await asyncio.to_thread(eventually, condition, 40)
