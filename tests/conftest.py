import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_store(tmp_path_factory):
    """Keep tests, and the servers that they start, out of the user's own store."""
    os.environ.pop("TOOLPOST_AUDIT", None)
    os.environ["TOOLPOST_STORE"] = str(tmp_path_factory.mktemp("store") / "store.sqlite3")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr[-1]}"
    return report
