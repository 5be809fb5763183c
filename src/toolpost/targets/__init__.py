"""A TARGET, as typed in a shell, becomes a server or a connection. A wrong one raises `SetupError`."""

from collections.abc import Sequence
from os.path import expanduser, isdir
from typing import NamedTuple

from toolpost import Server, SetupError
from toolpost.targets.folder import FolderOptions, load_folder
from toolpost.targets.python import load_python


class Target(NamedTuple):
    text: str
    command: Sequence[str] = ()  # for a stdio server, which `text` then only describes
    folder_options: FolderOptions = FolderOptions()

    @property
    def is_remote(self) -> bool:
        """Whether the server runs in another process."""
        return bool(self.command) or self.text.lower().startswith(("http://", "https://"))

    def resolve(self) -> Server | str | list[str]:
        """What `connect` takes: a server loaded into this process, a URL or a command."""
        if not self.text:  # an unset shell variable must not serve the working folder
            raise SetupError("TARGET is empty. Name a Python file, a module or a folder.")
        path = expanduser(self.text)
        if not self.is_remote and isdir(path):
            return load_folder(path, self.folder_options)
        if self.folder_options != FolderOptions():
            raise SetupError(f"{self.text} is not a folder. Drop --include, --exclude and --no-ignore.")
        if self.is_remote:
            return list(self.command) or self.text
        return load_python(path)
