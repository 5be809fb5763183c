import asyncio
import datetime as dt
import ipaddress
import json
import re
import sys

import mcp
import numpy as np
import pandas as pd
import pytest

from toolpost import CallerError, DependencyError, ProtocolError, Server, ServerError, ToolError, connect

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["def", "async def"])
def failing(request):
    """Runs `body` in a tool, and returns the result after checking that the server lives on."""

    async def run(body):
        async def in_loop():
            return body()

        server = Server("test")
        server.add_tool(in_loop if request.param == "async def" else lambda: body(), name="tool")
        server.add_tool(lambda: "alive", name="other")
        async with connect(server) as client:
            result = await client.call_tool("tool")
            assert (await client.call_tool("other")).content[0].text == "alive"
        assert (result.is_error, result.structured_content) == (True, None)
        return result

    return run


def raising(error):
    def body():
        raise error

    return body


@pytest.mark.parametrize(
    ("cls", "kind"),
    [(ToolError, "tool"), (CallerError, "caller"), (ServerError, "server"), (DependencyError, "dependency")],
)
async def test_a_tool_error_passes_whole(failing, cls, kind):
    result = await failing(raising(cls("It broke.", hint="Wait.", retry_after=30, data={"on": dt.date.min})))
    assert result.content[0].text == "It broke.\nWait.\nTry again in 30 s."
    assert result.meta["toolpost/error"] == {"kind": kind, "retryAfter": 30, "data": {"on": "0001-01-01"}}


@pytest.mark.parametrize(
    "error", [ValueError("b must not be 0"), ExceptionGroup("tasks", [ToolError("b must not be 0")])]
)
async def test_the_authors_own_error_passes(failing, error):
    assert (await failing(raising(error))).content[0].text == "b must not be 0"


def reraised():
    try:
        int("hunter2")
    except ValueError as error:
        raise error


@pytest.mark.parametrize(
    "body",
    [
        lambda: int("hunter2"),
        reraised,
        lambda: json.loads("hunter2"),
        lambda: ipaddress.ip_address("hunter2"),
        lambda: pd.Timestamp("hunter2"),
        lambda: np.pad([1], 1, mode="hunter2"),
        lambda: sys.exit("hunter2"),
        raising(KeyError("hunter2")),
        raising(StopIteration("hunter2")),
        raising(KeyboardInterrupt("hunter2")),
        raising(asyncio.CancelledError("hunter2")),
    ],
)
async def test_any_other_exception_is_masked_and_logged(failing, body, caplog):
    result = await failing(body)
    assert "hunter2" not in result.model_dump_json()
    reference = re.search(r"reference (\w+)", result.content[0].text)[1]
    assert re.search(rf"{reference}.*Traceback", caplog.text, re.S)


async def test_an_installed_servers_own_value_error_passes(tmp_path, monkeypatch):
    package = tmp_path / "site-packages" / "shop"
    package.mkdir(parents=True)
    (package / "logic.py").write_text("def check():\n    raise ValueError('sold out')\n")
    (package / "tools.py").write_text("from .logic import check\ndef buy():\n    check()\n")
    monkeypatch.syspath_prepend(package.parent)
    from shop.tools import buy

    server = Server("test")
    server.add_tool(buy)
    server.add_tool(lambda: buy(), name="buy_through_library")
    with pytest.raises(CallerError, match="sold out"):
        await server.call("buy")
    with pytest.raises(ServerError, match="reference"):
        await server.call("buy_through_library")


async def test_failures_that_have_no_result_are_protocol_errors():
    server = Server("test")
    server.add_tool(raising(ProtocolError(4001, "No.", {"why": 1})), name="tool")
    server.add_resource("notes://a", raising(OSError("hunter2")))
    server.add_prompt(raising(CallerError("Bad topic.", hint="Pick another.")), name="prompt")
    async with connect(server) as client:
        for attempt, code, words in [
            (client.call_tool("tool"), 4001, "No."),
            (client.read_resource("notes://a"), -32603, "reference"),
            (client.get_prompt("prompt"), -32602, "Bad topic.\nPick another."),
        ]:
            with pytest.raises(mcp.MCPError) as caught:
                await attempt
            assert caught.value.code == code
            assert words in caught.value.message
            assert "hunter2" not in caught.value.message
