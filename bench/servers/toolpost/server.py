"""The benchmark's tools on Toolpost, with default settings."""

from dataclasses import dataclass

from toolpost import Server

server = Server("bench")


@dataclass
class Order:
    id: int
    customer: str
    total: float
    paid: bool


@dataclass
class Page:
    orders: list[Order]


ORDERS = [Order(id=n, customer=f"customer {n}", total=n + 0.25, paid=n % 2 == 0) for n in range(200)]


@server.tool
async def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@server.tool
def add_sync(a: int, b: int) -> int:
    """Add two integers in a plain function."""
    return a + b


@server.tool
async def list_orders(limit: int) -> Page:
    """List the first orders."""
    return Page(orders=ORDERS[:limit])
