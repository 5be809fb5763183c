"""The guards that an author can choose for one tool or resource."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from ..calls.call import Call
from ..catalog.resources import ResourceOptions
from ..catalog.tools import ToolOptions


class GuardedToolOptions(ToolOptions, total=False):
    timeout: float
    confirm: bool | str
    approve: Callable[[Call], Any]
    idempotency_key: str
    rate_limit: str | Sequence[str]
    max_concurrency: int
    cache: float
    deprecated: bool | str
    task: bool | Literal["required"]
    rerun: bool


class GuardedResourceOptions(ResourceOptions, total=False):
    timeout: float
    cache: float
