from collections.abc import Callable
from pathlib import Path

import pytest

from toolpost import Server, kits


class Folder:
    """A real folder named `app`, with both kits on it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.options: dict[str, object] = {}
        path.mkdir()

    def write(self, files: dict[str, str | bytes]) -> None:
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    def link(self, name: str, target: str | Path) -> None:
        (self.path / name).symlink_to(target)

    @property
    def server(self) -> Server:
        server = Server("folder")
        server.mount(kits.files(self.path, **self.options))
        server.mount(kits.code(self.path, **self.options))
        return server

    async def call(self, tool: str, **arguments: object) -> str:
        """A tool's text, checked against what holds for every reply."""
        text = (await self.server.call(tool, arguments)).text
        assert len(text.encode()) < 40_000
        assert str(self.path.parent) not in text
        return text

    async def find(self, pattern: str = "*", **arguments: object) -> list[str]:
        lines = (await self.call("find_files", pattern=pattern, **arguments)).split("\n")
        return [line for line in lines[1:] if not line.startswith("[")]


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    return Folder(tmp_path / "app")


@pytest.fixture
def allow_steps(monkeypatch: pytest.MonkeyPatch) -> Callable[[int], None]:
    """Make each call's time run out after so many looks at the clock."""

    def allow(steps: int) -> None:
        def is_spent(budget: object) -> bool:
            budget.looks = getattr(budget, "looks", 0) + 1
            return budget.looks > steps

        monkeypatch.setattr("toolpost.kits.folder.budget.Budget.is_spent", is_spent)

    return allow
