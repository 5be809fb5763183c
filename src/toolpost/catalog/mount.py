"""One server inside another. Its entries are mirrored, and their calls pass through its own chain."""

import copy
import re
from typing import Any

from msgspec.structs import replace

from ..calls.call import Call
from ..protocol.content import Content, EmbeddedResource, Message, ResourceLink, Result
from ..protocol.errors import CallerError, SetupError
from .changes import Change
from .entry import Entry, checked_name
from .lifespan import Lifespan
from .registry import Registry
from .service import Service
from .templates import Template

_SCHEME = re.compile(r"[^:]*:/*")


class Mount:
    """With a prefix, the name `get` becomes `prefix_get`, and `notes://today` `notes://prefix/today`."""

    def __init__(self, parent: Service, child: Service, prefix: str | None) -> None:
        if _contains(child.lifespan, parent.lifespan):
            raise SetupError("A server cannot be mounted inside itself.")
        if parent.lifespan.is_running and child.lifespan.has_work:
            raise SetupError("A server with a lifespan must be mounted before serving starts.")
        self._parent = parent
        self._child = child
        self._prefix = prefix and checked_name(prefix)

    def attach(self) -> None:
        pairs = [(self._child.registries[method], outer) for method, outer in self._parent.registries.items()]
        mirrored = [(outer, self._outer(inner, entry)) for inner, outer in pairs for entry in inner.entries()]
        taken = {(outer, entry.key) for _, outer in pairs for entry in outer.entries()}
        for outer, entry in mirrored:
            if (outer, entry.key) in taken:
                raise SetupError(f'Both servers have a {outer.noun} "{entry.key}". Mount with another prefix.')
        for outer, entry in mirrored:
            outer.add(entry)
        for inner, outer in pairs:
            self._follow(inner, outer)
        self._child.changes.listeners.add(self._pass_on)
        self._parent.lifespan.children.append(self._child.lifespan)

    def _follow(self, inner: Registry, outer: Registry) -> None:
        def changed(key: str, entry: Entry | None) -> None:
            if entry is None:
                outer.remove(self._outer_key(inner, key))
            else:
                outer.add(self._outer(inner, entry))

        inner.watchers.append(changed)

    def _outer(self, registry: Registry, entry: Entry) -> Entry:
        key = self._outer_key(registry, entry.key)
        label = "name" if registry is not self._child.resources else "uriTemplate" if entry.template else "uri"
        return entry._replace(
            key=key,
            listing={**entry.listing, label: key},
            handler=self._forward,
            completer=self._forward,
            template=entry.template and Template(key),
        )

    def _pass_on(self, change: Change) -> None:
        if change.uri is not None:  # changes to lists come by way of the mirrored entries
            self._parent.changes.publish(change._replace(uri=self._outer_key(self._child.resources, change.uri)))

    def _outer_key(self, registry: Registry, key: str) -> str:
        if not self._prefix:
            return key
        if registry is self._child.resources:
            return _SCHEME.sub(rf"\g<0>{self._prefix}/", key, count=1)
        return checked_name(f"{self._prefix}_{key}") if registry is self._child.tools else f"{self._prefix}_{key}"

    async def _forward(self, call: Call) -> Result[Any]:
        call.exchange.holder = call.exchange.owner
        if not self._prefix:
            return await self._child.handle(replace(call, is_forwarded=True))
        is_completion = call.method == "completion/complete"
        if call.method == "resources/read" or (is_completion and call.arguments["ref"] == "ref/resource"):
            name = re.sub(rf"^({_SCHEME.pattern}){re.escape(self._prefix)}/", r"\1", call.name)
        else:
            name = call.name.removeprefix(f"{self._prefix}_")
        result = await self._child.handle(
            replace(call, name=name, is_forwarded=True, prefix=f"{call.prefix}{self._prefix}_")
        )
        result = copy.copy(result)
        result.content = [self._relinked(part) for part in result.content]
        return result

    def _relinked(self, part: Content) -> Content:
        """The part with its URI as clients know it, if that is one of the child's resources."""
        if isinstance(part, Message):
            return replace(part, content=self._relinked(part.content))
        if not isinstance(part, ResourceLink | EmbeddedResource):
            return part
        try:
            entry, _ = self._child.resources.find(part.uri, {})
        except CallerError:
            return part
        if self._child.resources.peek(entry.key) is None:  # a built-in one
            return part
        return replace(part, uri=self._outer_key(self._child.resources, part.uri))


def _contains(outer: Lifespan, inner: Lifespan) -> bool:
    return outer is inner or any(_contains(child, inner) for child in outer.children)
