"""Roles give callers their scopes."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from ..calls.caller import Caller
from ..protocol.errors import SetupError
from .options import Role, several
from .tokens import token_id


class Roles:
    def __init__(self, roles: Mapping[str, Role]) -> None:
        if not isinstance(roles, Mapping) or not all(isinstance(role, Role) for role in roles.values()):
            raise SetupError('roles maps names to roles, as in {"support": Role(["tickets:*"], groups=["helpdesk"])}.')
        self._by_id: dict[str, set[str]] = {}
        self._by_group: dict[str, set[str]] = {}
        for role in roles.values():
            for id in (*map(token_id, several(role.tokens)), *several(role.callers)):
                self._by_id.setdefault(id, set()).update(several(role.scopes))
            for group in several(role.groups):
                self._by_group.setdefault(group, set()).update(several(role.scopes))

    def apply(self, caller: Caller, groups: tuple[str, ...]) -> Caller:
        """The caller with what its roles grant, and nothing else."""
        grants = [self._by_id.get(caller.id, ()), *(self._by_group.get(group, ()) for group in groups)]
        return msgspec.structs.replace(caller, scopes=frozenset().union(*grants), restricted=True)


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    scopes: list[str]
    tokens: list[str] = []
    groups: list[str] = []
    callers: list[str] = []


def read_roles(path: str) -> dict[str, Role]:
    """From a TOML file with one table for each role."""
    try:
        tables = msgspec.toml.decode(Path(path).expanduser().read_bytes(), type=dict[str, _Table])
    except OSError as error:
        raise SetupError(f"Cannot read the roles in {path}: {error.strerror}. Check TOOLPOST_ROLES.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise SetupError(
            f"Cannot read the roles in {path}: {error}. Each is a table, such as [support], with a list of scopes "
            "and lists of tokens, groups or callers."
        ) from None
    return {name: Role(**msgspec.structs.asdict(table)) for name, table in tables.items()}
