"""The server as an OAuth resource: its metadata, and the official client signing in."""

import asyncio
import socket
import urllib.request

import pytest
from auth.helpers import bearer, call, serve
from mcp.client.oauth import BrowserAuth

from toolpost import connect

METADATA = "/.well-known/oauth-protected-resource"


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_signs_in_and_steps_up(issuer, mode):
    browser, visits = urllib.request.build_opener(urllib.request.ProxyHandler({})), []

    async def open_url(url):
        visits.append(asyncio.create_task(asyncio.to_thread(lambda: browser.open(url, timeout=10).close())))

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}/mcp"
    with serve(f"Jwt({issuer.url!r}, scopes=['ledger:read'])", port, TOOLPOST_PUBLIC_URL=url):
        async with connect(url, auth=BrowserAuth("tests", open_url=open_url), mode=mode) as client:
            assert (await client.read_resource("ledger://today")).contents[0].text == "balanced"
            assert "pay" not in [tool.name for tool in (await client.list_tools()).tools]
            assert (await client.call_tool("pay")).content[0].text == "paid"
    await asyncio.gather(*visits)
    assert issuer.grants == [{"ledger:read"}, {"ledger:read", "pay", "ledger:write"}]
    assert "/register" in issuer.paths


def test_behind_a_proxy_the_metadata_is_for_the_public_url(issuer):
    public = "https://mcp.example.test/team/mcp"
    with serve(
        TOOLPOST_JWT_ISSUER=issuer.url, TOOLPOST_JWT_AUDIENCE="api://desk", TOOLPOST_PUBLIC_URL=public
    ) as server:
        challenge = call(server, {}, "whoami").headers["www-authenticate"]
        assert challenge == f'Bearer resource_metadata="https://mcp.example.test{METADATA}/team/mcp"'
        assert server.post(None, method="GET", path=f"{METADATA}/team/mcp").reply == {
            "resource": public,
            "authorization_servers": [issuer.url],
            "bearer_methods_supported": ["header"],
        }
        statuses = [call(server, bearer(issuer.token(aud=aud)), "whoami").status for aud in ("api://desk", server.url)]
        assert statuses == [200, 401]
