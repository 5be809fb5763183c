import pytest
from auth.local_issuer import LocalIssuer

from toolpost.store.store import Store


@pytest.fixture
def issuer():
    with LocalIssuer() as issuer:
        yield issuer


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The desk server's store, for this process and those that it starts."""
    monkeypatch.setenv("TOOLPOST_STORE", str(tmp_path / "store.sqlite3"))
    return Store("desk", None)
