"""Who a call is for."""

from msgspec import Struct


class Caller(Struct, frozen=True):
    """Limits, caches, handles and keys are kept apart by `name`."""

    name: str


LOCAL = Caller("local")  # on stdio and in process
ANONYMOUS = Caller("anonymous")  # over HTTP
