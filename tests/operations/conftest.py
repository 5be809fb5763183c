import contextlib
import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import Http

DEPOT = Path(__file__).with_name("depot.py")


class Depot(Http):
    def __init__(self, *options, as_script=False, **environment):
        command = [DEPOT] if as_script else ["-m", "toolpost", "serve", DEPOT, "--http", "0"]
        super().__init__(*command, *options, **environment)

    def get(self, url, headers=None, method="GET", body=None):
        """The response, with its `body`. Only the path of a URL is used."""
        with contextlib.closing(self.open(body, headers, method, urlsplit(url).path)) as connection:
            response = connection.getresponse()
            response.body = response.read()
        return response

    def audit(self):
        return [json.loads(line) for line in self.log if line.startswith("{")]


@pytest.fixture(scope="session")
def depot():
    return Depot


@pytest.fixture(scope="session")
def depot_file():
    return DEPOT


@pytest.fixture(scope="session")
def plain():
    with Depot() as server:
        yield server


@pytest.fixture(scope="session")
def guarded():
    options = ["--allow-origin", "https://app.example.test", "--trusted-proxy", "127.0.0.1", "--sse"]
    with Depot(*options, DEPOT_AUTH="1") as server:
        yield server
