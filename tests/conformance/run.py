"""Runs the official conformance suite against `server.py`, and judges it by its result files.

The suite's exit status will not do: it is 0 after a warning, and after a failure in an unscored scenario.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from conformance.suite import HERE, PACKAGE, install
from support import Http

SCORED = {"2025-11-25": 30, "2026-07-28": 37}
DISABLED = "tasks-status-notifications"  # the suite skips all its checks, for every server
RESULTS = HERE / "results"
NODE_ADVICE = """The conformance suite needs Node 22 or later, with npm; {found}.
Install it with your system's package manager, or from conda-forge:

    micromamba create -y -p tests/conformance/.node -c conda-forge 'nodejs=22'
    PATH="$PWD/tests/conformance/.node/bin:$PATH" make conformance"""


def require_node():
    version = subprocess.check_output(["node", "--version"], text=True).strip() if shutil.which("node") else None
    if not version or int(version[1:].partition(".")[0]) < 22:
        sys.exit(NODE_ADVICE.format(found=f"PATH has {version or 'none'}"))
    if not shutil.which("npm"):
        sys.exit(NODE_ADVICE.format(found="PATH has no npm"))


def scenarios(revision):
    """The server scenarios of a revision: the scored, and the unscored."""
    text = (PACKAGE / "requirements" / f"{revision}.yaml").read_text(encoding="utf-8")
    scored = re.findall(r"- (\S+)", re.search(r"^server:\n((?: .*\n)+)", text, re.M)[1])
    unscored = re.findall(r"- scenario: (\S+)\n +leg: server\n", text)
    assert len(scored) == SCORED[revision] and unscored, f"The requirements of {revision} have changed."
    return scored, [name for name in unscored if name != DISABLED]


def read(folder):
    """The checks of each scenario that left a result file."""
    return {
        re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", file.parent.name)[1]: json.loads(file.read_bytes())
        for file in folder.glob("*/checks.json")
    }


def faults(checks):
    """Why a scenario did not pass. One in which nothing succeeded has shown nothing."""
    found = [
        f"{check['status']} {check['id']}: {check.get('errorMessage') or check.get('description')}"
        for check in checks
        if check["status"] not in ("SUCCESS", "INFO", "SKIPPED")
    ]
    return found or ([] if any(check["status"] == "SUCCESS" for check in checks) else ["no check succeeded"])


def judge(revision, folder):
    """Print the counts and the faults, and return whether every scenario passed."""
    results, (scored, unscored) = read(folder), scenarios(revision)
    failed = {name: found for name in scored + unscored if (found := faults(results.get(name, [])))}
    statuses = Counter(check["status"].lower() for name in scored + unscored for check in results.get(name, []))
    print(
        f"{revision}: {len(set(scored) - failed.keys())}/{len(scored)} scored and "
        f"{len(set(unscored) - failed.keys())}/{len(unscored)} unscored scenarios passed; checks: "
        + (", ".join(f"{count} {status}" for status, count in statuses.most_common()) or "none")
    )
    for name, found in failed.items():
        print(*(f"  {name}: {fault}" for fault in found), sep="\n")
    return not failed


def run(revision, fixture, folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as state, (folder / "suite.log").open("wb") as log:
        store = os.path.join(state, "store.sqlite3")
        with Http("-m", "toolpost", "serve", fixture, "--http", "0", TOOLPOST_STORE=store) as server:
            options = ["--url", server.url, "--requirements", revision, "-o", folder]
            command = ["node", PACKAGE / "dist" / "index.js", "server", *options]
            status = subprocess.run(command, stdout=log, stderr=log, timeout=300).returncode
    (folder / "server.log").write_text("".join(server.log), encoding="utf-8")
    if status:
        print(f"{revision}: the suite exited with status {status}")
    return judge(revision, folder) and not status


def main(fixture=HERE / "server.py"):
    require_node()
    install()
    shutil.rmtree(RESULTS, ignore_errors=True)
    passed = [run(revision, Path(fixture), RESULTS / revision) for revision in SCORED]
    if not all(passed):
        sys.exit(f"Conformance failed. The results and logs are in {os.path.relpath(RESULTS)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
