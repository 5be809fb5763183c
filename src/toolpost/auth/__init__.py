"""Who the caller is."""

from ..calls.caller import Caller
from .denied import Denied
from .options import Auth, Jwt, Role

__all__ = ["Auth", "Caller", "Denied", "Jwt", "Role"]
