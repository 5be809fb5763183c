"""The official Python client, of the 1.x or 2.x line, driven by lines of JSON. `drivers.py` has the commands."""

import asyncio
import json
import os
import sys
import traceback
from contextlib import AsyncExitStack

import mcp
from mcp import types


def wire(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


class Driver:
    """What the two lines have in common."""

    def __init__(self, stack):
        self.stack = stack
        self.events = []
        self.replies = []
        self.meta = None
        self.callbacks = {
            "elicitation_callback": self._answerer("elicitation/create", types.ElicitResult),
            "sampling_callback": self._answerer("sampling/createMessage", types.CreateMessageResult),
            "list_roots_callback": self._answerer("roots/list", types.ListRootsResult),
            "message_handler": self._heard,
        }

    def _answerer(self, method, result):
        async def answer(context, params=None):
            self.events.append([method, wire(params) if params else {}])
            return result.model_validate(self.replies.pop(0))

        return answer

    async def _heard(self, message):
        message = {"method": repr(message)} if isinstance(message, Exception) else wire(message)
        if message["method"] != "notifications/progress":  # which counts only if it reaches its call
            self.events.append([message["method"], message.get("params", {})])

    async def tools(self):
        pages = [wire(await self.page(None))]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(wire(await self.page(cursor)))
        return [tool for page in pages for tool in page["tools"]]

    async def complete(self, ref, argument, context):
        kind = types.PromptReference if "name" in ref else types.ResourceTemplateReference
        return wire(await self.client.complete(kind(**ref), argument, context["arguments"]))["completion"]

    async def call(self, name, arguments, replies, cancel):
        async def report(progress, total, message):
            self.events.append(["notifications/progress", {"progress": progress, "total": total, "message": message}])
            if cancel:
                await self.cancel(task, json.loads(message))

        self.replies = replies
        task = asyncio.create_task(self.client.call_tool(name, arguments, progress_callback=report, meta=self.meta))
        await asyncio.wait([task])
        return None if task.cancelled() else wire(task.result())

    async def level(self, level):
        await self.client.set_logging_level(level)

    async def listen(self, uri):
        await self.client.subscribe_resource(uri)


class Line1(Driver):
    async def connect(self, server, mode):
        from mcp.client.streamable_http import streamable_http_client

        transport = streamable_http_client(server) if isinstance(server, str) else mcp.stdio_client(server)
        read, write, *_ = await self.stack.enter_async_context(transport)
        self.client = await self.stack.enter_async_context(mcp.ClientSession(read, write, **self.callbacks))
        self.greeting = await self.client.initialize()

    async def revision(self):
        return self.greeting.protocolVersion

    async def page(self, cursor):
        return await self.client.list_tools(params=types.PaginatedRequestParams(cursor=cursor))

    async def cancel(self, task, id):
        """This line leaves the notice to its user."""
        notice = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=id))
        await self.client.send_notification(types.ClientNotification(notice))
        task.cancel()


class Line2(Driver):
    async def connect(self, server, mode):
        self.client = await self.stack.enter_async_context(mcp.Client(server, mode=mode, **self.callbacks))
        self.mode = mode

    async def revision(self):
        return self.client.protocol_version

    async def page(self, cursor):
        return await self.client.list_tools(cursor=cursor)

    async def cancel(self, task, id):
        task.cancel()

    async def level(self, level):
        if self.mode == "legacy":
            await super().level(level)
        else:
            self.meta = {"io.modelcontextprotocol/logLevel": level}

    async def listen(self, uri):
        if self.mode == "legacy":
            await super().listen(uri)
        else:
            lists = {f"{kind}_list_changed": True for kind in ("tools", "prompts", "resources")}
            await self.stack.enter_async_context(self.client.listen(**lists, resource_subscriptions=[uri]))


async def main(server, mode):
    if isinstance(server, list):
        server = mcp.StdioServerParameters(command=server[0], args=server[1:], env=dict(os.environ))
    async with AsyncExitStack() as stack:
        driver = (Line2 if hasattr(mcp, "Client") else Line1)(stack)
        await driver.connect(server, mode)
        while line := await asyncio.to_thread(sys.stdin.readline):
            command, params = json.loads(line)
            try:
                reply = {"value": await getattr(driver, command)(**params), "events": driver.events}
                driver.events = []
            except Exception:
                reply = {"error": traceback.format_exc()}
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    asyncio.run(main(**json.loads(sys.argv[1])))
