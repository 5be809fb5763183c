"""The kits as a client meets them."""

import base64
import subprocess
import sys

import pytest
from mcp import MCPError

from toolpost import connect

pytestmark = pytest.mark.anyio

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


async def test_every_tool_is_read_only_and_described(folder):
    async with connect(folder.server) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert set(tools) == {
        "list_directory",
        "read_file",
        "get_file_info",
        "find_files",
        "search_files",
        "scan_code_stats",
    }
    for tool in tools.values():
        assert tool.annotations.read_only_hint
        assert 100 < len(tool.description) < 1000
        assert all(schema["description"] for schema in tool.input_schema["properties"].values())
        assert bool(tool.output_schema) == (tool.name == "scan_code_stats")


async def test_an_image_comes_as_an_image(folder):
    folder.write({"dot.dat": PNG, "fake.png": "text", "huge.png": PNG + bytes(4_000_000)})
    async with connect(folder.server) as client:
        [image] = (await client.call_tool("read_file", {"path": "dot.dat"})).content
    assert (image.type, image.mime_type, base64.b64decode(image.data)) == ("image", "image/png", PNG)
    assert await folder.call("read_file", path="fake.png") == "text"
    assert "an image over the limit" in await folder.call("read_file", path="huge.png")


async def test_the_listing_and_files_are_resources(folder):
    folder.write({"docs/说 明.txt": "订单已经发货".encode("gbk"), "a.json": "{}", "dot.png": PNG})
    folder.write({"long.txt": "line\n" * 50_000})
    async with connect(folder.server) as client:

        async def read(uri):
            return (await client.read_resource(uri)).contents[0]

        [listing] = (await client.list_resources()).resources
        assert "docs/" in (await read(listing.uri)).text
        assert "docs/说 明.txt" in (await read("files:///docs")).text
        assert (await read("files:///docs/%E8%AF%B4%20%E6%98%8E.txt")).text == "订单已经发货"
        assert (await read("files:///long.txt")).text == "line\n" * 50_000
        data, image = await read("files:///a.json"), await read("files:///dot.png")
    assert (data.text, data.mime_type) == ("{}", "application/json")
    assert (base64.b64decode(image.blob), image.mime_type) == (PNG, "image/png")


@pytest.mark.parametrize("path", [".env", "%2Eenv", "link", "../app2/a", "%2E%2E%2Fapp2%2Fa", "..%5Capp2%5Ca"])
async def test_resources_are_confined(folder, path):
    folder.write({".env": "SECRET", "../app2/a": "SECRET"})
    folder.link("link", ".env")
    async with connect(folder.server) as client:
        with pytest.raises(MCPError, match=r"hidden|lead out"):
            await client.read_resource(f"files:///{path}")


def test_heavy_libraries_wait_for_first_use(folder):
    script = "import sys; from toolpost import kits; kits.files('.'); kits.code('.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=folder.path, text=True).split()
    assert not {"re2", "charset_normalizer", "pytokei", "pydantic"} & set(loaded)
