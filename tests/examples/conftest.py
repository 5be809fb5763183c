import pytest
from support import ROOT, Stdio


@pytest.fixture
def serve(tmp_path):
    """Starts an example as a host would, with all its state in `tmp_path`."""

    def serve(name, **environment):
        return Stdio(
            *("-m", "toolpost", "serve", ROOT / "examples" / name / "server.py"),
            TOOLPOST_STORE=str(tmp_path / "store.sqlite3"),
            TOOLPOST_AUDIT=str(tmp_path / "audit.jsonl"),
            TICKETS_DATABASE=str(tmp_path / "tickets.sqlite3"),
            BATCH_FOLDER=str(tmp_path / "work"),
            **environment,
        )

    return serve
