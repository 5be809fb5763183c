"""A folder becomes a server with the files and code kits."""

from collections.abc import Sequence
from typing import NamedTuple

from toolpost import Server


class FolderOptions(NamedTuple):
    """The keyword arguments that every kit on a folder takes."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    use_ignore_files: bool = True


def load_folder(path: str, options: FolderOptions) -> Server:
    from toolpost import kits

    server = kits.files(path, **options._asdict())
    server.mount(kits.code(path, **options._asdict()))
    return server
