"""A server with one entry of each kind that authentication bears on."""

import itertools

from toolpost import Context, Server


def build(auth=None):
    server = Server("desk", auth=auth, max_result_bytes=4000)
    serial = itertools.count(1)

    @server.tool
    async def whoami(ctx: Context) -> dict:
        caller = ctx.caller
        return {"id": caller.id, "user": caller.user, "scopes": sorted(caller.scopes), "claims": caller.claims}

    @server.tool(scopes=["pay", "ledger:write"])
    async def pay() -> str:
        return "paid"

    @server.resource("ledger://today", scopes=["ledger:read"])
    async def today() -> str:
        return "balanced"

    @server.resource("ledger://days/{day}", scopes=["ledger:read"])
    async def day(day: int) -> str:
        return "closed"

    @server.prompt(scopes=["ledger:read"])
    async def review() -> str:
        return "Review the ledger."

    @server.tool(rate_limit="1/day")
    async def limited() -> str:
        return "once"

    @server.tool(cache=600)
    async def cached() -> int:
        return next(serial)

    @server.tool(idempotency_key="key")
    async def order(key: str) -> int:
        return next(serial)

    @server.tool
    async def export() -> str:
        return "row\n" * 5000

    return server


server = build()
