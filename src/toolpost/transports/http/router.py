"""Serves the author's own routes, on Starlette."""

import functools
from collections.abc import Sequence

from starlette import routing
from starlette.applications import Starlette

from ...auth.options import several
from .asgi import HttpRequest, Refusal, Scope
from .entrance import Entrance, require
from .route import Route


def find(routes: Sequence[Route], scope: Scope) -> Route | None:
    """Raises Refusal if the path has routes, but none for the method."""
    methods: set[str] = set()
    for route in routes:
        match, _ = _compiled(route).matches(scope)
        if match is routing.Match.FULL:
            return route
        if match is routing.Match.PARTIAL:
            methods |= _compiled(route).methods or set()
    if methods:
        allowed = ", ".join(sorted(methods))
        raise Refusal(405, f"This path takes {allowed}.", headers=[(b"allow", allowed.encode())])
    return None


async def admit(route: Route, entrance: Entrance, request: HttpRequest, scope: Scope) -> None:
    """Under roles, a route with no scopes must be granted by its path, as a tool is by its name."""
    if not route.public:
        await entrance.admit(request, scope)
        require(request, several(route.scopes) or ((route.path,) if request.caller.restricted else ()))


async def serve(route: Route, request: HttpRequest, scope: Scope) -> None:
    await _application(route)({**scope, "user": request.caller}, request.receive, request.send)


@functools.cache
def _compiled(route: Route) -> routing.Route:
    return routing.Route(route.path, route.function, methods=several(route.methods))


@functools.cache
def _application(route: Route) -> Starlette:
    """One for each route, so that no request can reach another than the one that it was admitted to."""
    return Starlette(routes=[_compiled(route)])
