import base64
from typing import Literal
from urllib.parse import quote

import mcp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolpost import Image, Message, Server, SetupError, connect
from toolpost.catalog.templates import Template

pytestmark = pytest.mark.anyio


@pytest.fixture
async def client():
    server = Server("test")
    server.add_resource("files://{+path}", lambda path: f"any {path}")
    server.add_resource("files://logs/{name}.log", lambda name: f"log {name}")
    server.add_resource("files://logs/all.log", lambda: "fixed", mime_type="text/x-log")
    server.add_resource("data://bytes", lambda: b"\0\1")
    server.add_resource("data://image", lambda: Image(b"gif", "image/gif"))

    @server.resource("rows://{table}{?limit}")
    def rows(table: Literal["users"], limit: int = 2):
        return list(range(limit))

    @server.prompt
    def chat(turns: int, topic: str = "tea"):
        """Start a chat.

        Args:
            turns: How long.
        """
        return [f"{turns + 1} on {topic}", Message(Image(b"x")), {"role": "assistant", "content": "Yes?"}]

    async with connect(server) as client:
        yield client


@pytest.mark.parametrize(
    ("uri", "text", "mime_type"),
    [
        ("files://a/b%20c/%E4%B8%AD", "any a/b c/中", "text/plain"),
        ("files://logs/app.1.log", "log app.1", "text/plain"),
        ("files://logs/all.log", "fixed", "text/x-log"),
        ("rows://users", "[0,1]", "application/json"),
        ("rows://users?limit=1", "[0]", "application/json"),
    ],
)
async def test_the_most_specific_resource_is_read(client, uri, text, mime_type):
    contents = (await client.read_resource(uri)).contents[0]
    assert (contents.uri, contents.text, contents.mime_type) == (uri, text, mime_type)


async def test_binary_resources(client):
    for uri, data, mime_type in [
        ("bytes", b"\0\1", "application/octet-stream"),
        ("image", b"gif", "image/gif"),
    ]:
        contents = (await client.read_resource(f"data://{uri}")).contents[0]
        assert (base64.b64decode(contents.blob), contents.mime_type) == (data, mime_type)


@pytest.mark.parametrize(
    ("uri", "words"),
    [
        ("rows://user", 'Did you mean "users"?'),
        ("rows://users?limt=1", 'Did you mean "limit"?'),
        ("files://logs/..%2F..%2Fsecret.log", "out of a folder"),
        ("files://logs/%2Fetc%2Fsecret.log", "out of a folder"),
        ("files://" + "a" * 9000, "longer than 8192"),
    ],
)
async def test_bad_uris(client, uri, words):
    with pytest.raises(mcp.MCPError) as caught:
        await client.read_resource(uri)
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("uri", "words"),
    [
        ("notes", "scheme"),
        ("notes://{id}/{other}", 'variable "other"'),
        ("notes://all", 'parameter "id"'),
        ("notes://all{?id}", 'parameter "id"'),
        ("notes://{id}{#part}", "cannot be matched"),
    ],
)
def test_a_uri_that_does_not_fit_its_function_is_refused(uri, words):
    with pytest.raises(SetupError, match=words):
        Server("test").add_resource(uri, lambda id: id)


SEGMENTS = st.text(min_size=1).filter(lambda text: ".." not in text and text[0] not in "/\\")


@given(SEGMENTS, st.lists(SEGMENTS, min_size=1), SEGMENTS, st.text())
def test_matching_undoes_expansion(owner, folders, name, query):
    path = "/".join(folders)
    uri = f"x://{quote(owner, safe='')}/{quote(path)}/{quote(name, safe='')}?q={quote(query, safe='')}"
    values = Template("x://{owner}/{+path}/{name}{?q}").match(uri)
    assert values == {"owner": owner, "path": path, "name": name, "q": query}


async def test_a_prompts_arguments_are_typed_and_described(client):
    prompt = (await client.list_prompts()).prompts[0]
    assert [(each.name, each.description, each.required) for each in prompt.arguments] == [
        ("turns", "How long. Must be an integer.", True),
        ("topic", None, False),
    ]
    first, image, last = (await client.get_prompt("chat", {"turns": "2"})).messages
    assert (first.content.text, image.content.type, last.role) == ("3 on tea", "image", "assistant")
    with pytest.raises(mcp.MCPError, match="turns: missing"):
        await client.get_prompt("chat")
