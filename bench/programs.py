"""The programs that the benchmark needs, and the peers' private environments."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bench import BenchError

PACKAGES = {  # program: its package in Debian, and in Homebrew
    "node": ("nodejs", "node"),
    "npm": ("npm", "node"),
    "redis-server": ("redis-server", "redis"),
    "wrk": ("wrk", "wrk"),
}


def need(program: str) -> None:
    if not shutil.which(program):
        debian, homebrew = PACKAGES[program]
        raise BenchError(f"{program} is missing. Install it: apt install {debian}, or brew install {homebrew}")


def install_python(folder: Path) -> None:
    _install(
        folder / "requirements.txt",
        folder / ".venv",
        [sys.executable, "-m", "venv", "--clear", ".venv"],
        [".venv/bin/python", "-m", "pip", "install", "--requirement", "requirements.txt"],
    )


def install_node(folder: Path) -> None:
    need("node")
    need("npm")
    _install(
        folder / "package.json",
        folder / "node_modules",
        ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"],
    )


def _install(pins: Path, environment: Path, *commands: Sequence[str]) -> None:
    """Run the commands, unless the environment was already built from these pins."""
    stamp = environment / ".pins"
    if stamp.exists() and stamp.read_bytes() == pins.read_bytes():
        return
    print(f"Installing {pins.parent.name}", file=sys.stderr)
    for command in commands:
        done = subprocess.run(command, cwd=pins.parent, capture_output=True, text=True)
        if done.returncode:
            raise BenchError(f"{' '.join(command)} failed in {pins.parent}:\n{done.stdout}{done.stderr}")
    shutil.copyfile(pins, stamp)
