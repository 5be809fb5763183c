"""Where things are served, as the application and as its clients see it."""

import functools
from urllib.parse import quote

from .asgi import Scope

ENDPOINT = "/mcp"


def below_mount(scope: Scope) -> str:
    """The path without the mount point or a final slash. A mount point itself stands for the endpoint."""
    root: str = scope.get("root_path", "")
    path: str = scope["path"].rstrip("/")
    if root and path == root:
        return ENDPOINT
    return path.removeprefix(root) if path.startswith(f"{root}/") else path


@functools.lru_cache(maxsize=64)
def urls(public_url: str | None, scheme: str, host: str, root: str) -> tuple[str, str]:
    """The URL of the application, and that of its endpoint."""
    is_mounted_as_endpoint = root.endswith(ENDPOINT)
    if public_url:
        base = public_url.rstrip("/")
        return base if is_mounted_as_endpoint else base.removesuffix(ENDPOINT), public_url
    base = f"{scheme}://{host}{quote(root)}"
    return base, base if is_mounted_as_endpoint else base + ENDPOINT
