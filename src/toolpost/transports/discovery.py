"""What a server says about itself and what it offers."""

from ..catalog.service import Service
from ..protocol import revisions, shapes
from ..protocol.errors import INVALID_PARAMS, ProtocolError
from ..protocol.json import Object


def initialized(service: Service, revision: str) -> Object:
    return {"protocolVersion": revision, "serverInfo": service.info, **_offer(service)}


def discovered(service: Service) -> Object:
    return {"supportedVersions": revisions.STATELESS, **_offer(service)}


def listed(service: Service, method: str, params: Object, revision: str) -> Object:
    if params.get("cursor") is not None:
        raise ProtocolError(INVALID_PARAMS, "This server gave out no such cursor. List again without one.")
    key, registry = {
        "tools/list": ("tools", service.tools),
        "prompts/list": ("prompts", service.prompts),
        "resources/list": ("resources", service.resources),
        "resources/templates/list": ("resourceTemplates", service.resources),
    }[method]
    entries = [entry for entry in registry.entries() if bool(entry.template) == (key == "resourceTemplates")]
    return {key: [shapes.listing(entry.listing, revision) for entry in entries]}


def stamp(service: Service, method: str, body: Object) -> None:
    """Add what every stateless result carries."""
    body["resultType"] = "complete"
    body["_meta"] = {**body.get("_meta", {}), revisions.SERVER_INFO_KEY: service.info}
    if method in revisions.CACHEABLE:
        body["ttlMs"] = 0
        body["cacheScope"] = "private"


def _offer(service: Service) -> Object:
    # Every kind is declared, since entries can be added while a client is connected.
    capabilities: Object = {"tools": {}, "resources": {}, "prompts": {}, "logging": {}}
    return shapes.present(capabilities=capabilities, instructions=service.instructions)
