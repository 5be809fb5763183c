"""The benchmark's tools on the official Python SDK: on stdio, or on HTTP when given a port."""

import sys

import uvloop
from mcp.server import MCPServer
from pydantic import BaseModel

server = MCPServer("bench", log_level="WARNING")  # which also silences the access log


class Order(BaseModel):
    id: int
    customer: str
    total: float
    paid: bool


class Page(BaseModel):
    orders: list[Order]


ORDERS = [Order(id=n, customer=f"customer {n}", total=n + 0.25, paid=n % 2 == 0) for n in range(200)]


@server.tool()
async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@server.tool()
def add_sync(a: int, b: int) -> int:
    """Add two integers in a plain function."""
    return a + b


@server.tool()
async def list_orders(limit: int) -> Page:
    """List the first orders."""
    return Page(orders=ORDERS[:limit])


if __name__ == "__main__":
    if sys.argv[1:]:
        uvloop.run(server.run_streamable_http_async(port=int(sys.argv[1]), json_response=True))
    else:
        uvloop.run(server.run_stdio_async())
