"""The tool `add`: plain, under each guard that uses the store, and as a job."""

from toolpost import Server

server = Server("sizing")


async def add(a: int, b: int) -> int:
    return a + b


server.add_tool(add, name="plain")
server.add_tool(add, name="rate_limit", rate_limit="1000000/second")
server.add_tool(add, name="idempotency_key", idempotency_key="a")
server.add_tool(add, name="job", task=True)
