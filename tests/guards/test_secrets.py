import json
from dataclasses import dataclass
from urllib.parse import quote

import pydantic
import pytest

from toolpost import Context, EmbeddedResource, Result, Secret, ToolError, connect, secrets

pytestmark = pytest.mark.anyio

VALUE = 'hunter2/"é\\' + "z" * 100


@pytest.fixture
def key(monkeypatch):
    monkeypatch.setattr(secrets, "_of_process", ())
    return Secret(VALUE)


def raising(error):
    raise error


@pytest.mark.parametrize(
    "leak",
    [
        lambda key: key,
        lambda key: f"Bearer {key}",
        lambda key: {"config": [key], key: 1},
        lambda key: json.dumps({"key": key}),
        lambda key: repr(str(key)),
        lambda key: f"https://example.test/?key={quote(key, safe='')}",
        lambda key: Result("text", {"key": key}, meta={"key": key}),
        lambda key: EmbeddedResource("notes://a", key),
        lambda key: iter([*key]),
        lambda key: "x" * 11_990 + key + "x" * 50_000,
        lambda key: raising(ToolError(key, hint=key, data=key)),
        lambda key: raising(ValueError(key)),
        lambda key: raising(KeyError(str(key))),
    ],
)
@pytest.mark.parametrize("source", ["setting", "argument"])
async def test_a_secret_never_leaves(make, tmp_path, caplog, request, leak, source):
    server, seen = make(), []
    setting = request.getfixturevalue("key") if source == "setting" else None

    @server.tool
    def tool(ctx: Context, pass_phrase_0: Secret | None = None):
        secret = setting or pass_phrase_0
        assert secret == VALUE
        ctx.info([secret])
        ctx.report_progress(0, None, secret)
        return leak(secret)

    async def note(*notice):
        seen.append(notice[-1] or "")

    async with connect(server, logging_callback=note, log_level="info") as client:
        result = await client.call_tool("tool", {} if setting else {"pass_phrase_0": VALUE}, progress_callback=note)
    everything = result.model_dump_json() + "".join(map(str, seen)) + caplog.text + (tmp_path / "audit").read_text()
    assert "hunter2" not in everything
    assert "***" in result.model_dump_json() + caplog.text
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.glob("store*"))


async def test_a_secret_across_the_chunks_of_a_large_result(front, key):
    front.add_tool(lambda: iter(["x" * (5 * 2**20 - 5), key, "end"]), name="tool")
    notice = (await front.call("tool")).structured["notice"]
    page = await front.call("read_result", {"handle": notice["handle"], "offset": notice["total_bytes"] - 8})
    assert page.content[0] == "xx***end"


async def test_descriptions_and_defaults(make, key):
    server = make(instructions=f"Use {key}.")
    server.add_tool(lambda url=f"db://{key}": None, name="tool", description=f"Uses {key}.")
    async with connect(server) as client:
        assert client.instructions == "Use ***."
        tool = (await client.list_tools()).tools[0]
    assert (tool.description, tool.input_schema["properties"]["url"]["default"]) == ("Uses ***.", "db://***")


@dataclass
class Login:
    word: Secret


class Account(pydantic.BaseModel):
    word: Secret
    other: pydantic.SecretStr | None = None


@pytest.mark.parametrize(
    "arguments",
    [{"login": {"word": [VALUE]}}, {"login": json.dumps({"wrod": VALUE})}, {"account": {"word": "", "other": [VALUE]}}],
)
async def test_a_refusal_does_not_quote_one(make, tmp_path, arguments):
    server = make()

    @server.tool
    def tool(login: Login | None = None, account: Account | None = None): ...

    with pytest.raises(ToolError, match="did not run") as caught:
        await server.call("tool", arguments)
    assert "hunter2" not in f"{caught.value} {caught.value.data} {(tmp_path / 'audit').read_text()}"


async def test_one_callers_secret_blanks_nothing_for_another(front):
    @front.tool
    def tool(account: Account) -> str:
        return f"balance {type(account.word).__name__}"

    assert (await front.call("tool", {"account": {"word": "balance"}})).text == "*** Secret"
    assert (await front.call("tool", {"account": {"word": "other"}})).text == "balance Secret"
