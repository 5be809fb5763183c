"""`make conformance` fails on all that the suite's own exit status lets through."""

import json

import pytest
from conformance import run, suite

REVISION = "2026-07-28"


@pytest.fixture
def verdict(tmp_path):
    """Judges a run in which all succeeded but one scenario, which has the given statuses or no file."""
    suite.install()

    def judge(scenario, statuses):
        scored, unscored = run.scenarios(REVISION)
        for name, found in (dict.fromkeys(scored + unscored, ("SUCCESS",)) | {scenario: statuses}).items():
            if found is not None:
                folder = tmp_path / f"server-{name}-2026-08-01T00-00-00-000Z"
                folder.mkdir()
                (folder / "checks.json").write_text(json.dumps([{"id": "check", "status": each} for each in found]))
        return run.judge(REVISION, tmp_path)

    return judge


@pytest.mark.parametrize("scenario", ["tools-list", "http-header-validation"], ids=["scored", "unscored"])
@pytest.mark.parametrize("statuses", [["SUCCESS", "FAILURE"], ["SUCCESS", "WARNING"], ["SKIPPED"], [], None], ids=str)
def test_a_scenario_that_did_not_pass_is_named(verdict, capsys, scenario, statuses):
    assert not verdict(scenario, statuses)
    assert f"  {scenario}: " in capsys.readouterr().out


def test_a_clean_run_passes(verdict, capsys):
    assert verdict("tasks-lifecycle", ["SUCCESS", "SKIPPED"])
    assert "37/37 scored and 12/12 unscored" in capsys.readouterr().out
