"""What tools, resources and prompts have in common."""

import re
from typing import NamedTuple

from ..calls.call import Handler
from ..protocol.errors import SetupError
from ..protocol.json import Object
from .templates import Template


class Entry(NamedTuple):
    key: str  # the name, the URI or the URI template
    listing: Object
    handler: Handler
    template: Template | None = None


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
        raise SetupError(
            f'Hosts reject the tool name "{name}". '
            'Pass name= with 1 to 64 ASCII letters, digits, "_", "-" or ".".'
        )
    return name
