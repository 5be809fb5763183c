"""Both official clients explore this checkout, on each transport and in each era."""

import json
import subprocess
from pathlib import Path

import pytest
from support import need

ROOT = Path(__file__).parents[2]
SOURCES = sorted((ROOT / "src").rglob("*.py"))
PHRASE = "import click"

CALLS = {
    "find": ("find_files", {"pattern": "client.mjs"}),
    "search": ("search_files", {"text": PHRASE, "path": "src", "case_sensitive": True}),
    "count": ("scan_code_stats", {"path": "src", "extensions": ["py"]}),
}


@pytest.fixture
def cloc():
    command = [need("cloc"), "--json", "--skip-uniqueness", "--include-ext=py", ROOT / "src"]
    return json.loads(subprocess.check_output(command))["Python"]


def lines(result):
    assert not result.get("isError"), result
    return result["content"][0]["text"].splitlines()


def check(seen, cloc):
    names = {tool["name"] for tool in seen["tools"]}
    assert names >= {"list_directory", "read_file", "get_file_info", *(name for name, _ in CALLS.values())}

    assert "tests/interop/client.mjs" in lines(seen["find"])

    holders = {path.relative_to(ROOT).as_posix() for path in SOURCES if PHRASE.encode() in path.read_bytes()}
    assert holders
    assert {line.split()[0] for line in lines(seen["search"]) if line.startswith("src/")} == holders

    total = seen["count"]["structuredContent"]["total"]
    empty = sum(not path.stat().st_size for path in SOURCES)  # which cloc leaves out
    assert total["files"] == cloc["nFiles"] + empty
    assert total["lines"] == cloc["code"] + cloc["comment"] + cloc["blank"]
    # The split is an estimate in both tools, which read triple-quoted strings differently.
    for ours, theirs in [("code", "code"), ("comments", "comment"), ("blanks", "blank")]:
        assert total[ours] == pytest.approx(cloc[theirs], abs=total["lines"] / 50)


def test_the_python_client(serve, python, cloc):
    check(python(serve(ROOT), CALLS), cloc)


def test_the_typescript_client(serve, typescript, cloc):
    check(typescript(serve(ROOT), CALLS), cloc)
