"""A folder becomes a server with the files and code kits."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from toolpost import Server


@dataclass(frozen=True)
class FolderOptions:
    """The keyword arguments that every kit on a folder takes."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    use_ignore_files: bool = True


def load_folder(path: str, options: FolderOptions) -> Server:
    from toolpost import kits

    server = kits.files(path, **asdict(options))
    server.mount(kits.code(path, **asdict(options)))
    return server
