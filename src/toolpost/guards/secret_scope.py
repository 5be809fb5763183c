"""Makes a call's own secrets known, to that call alone, before anything can quote them."""

from collections.abc import Awaitable
from itertools import islice
from typing import Any

from .. import secrets
from ..calls.call import Call, Handler
from ..catalog.secret_arguments import secret_values
from ..catalog.service import Service
from ..protocol.content import Result
from ..protocol.errors import CallerError
from ..protocol.json import Object

MAX_SECRETS = 1000


class SecretScope:
    def __init__(self, service: Service) -> None:
        self._registries = {"tools/call": service.tools, "prompts/get": service.prompts}

    def __call__(self, call: Call, next: Handler) -> Awaitable[Result[Any]]:
        registry = self._registries.get(call.method)
        entry = registry and registry.peek(call.name)
        return _scoped(call, next, entry.secret_schema) if entry and entry.secret_schema else next(call)


async def _scoped(call: Call, next: Handler, schema: Object) -> Result[Any]:
    values = list(islice(secret_values(call.arguments, schema, schema), MAX_SECRETS + 1))
    if len(values) > MAX_SECRETS:
        raise CallerError(f"A call may carry at most {MAX_SECRETS} secrets.", hint="Send fewer.", no_effect=True)
    token = secrets.keep_for_call(values)
    try:
        return await next(call)
    finally:
        secrets.forget(token)
