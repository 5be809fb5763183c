"""Starts the desk server, and speaks to it as a given caller."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, Http, clean_environment, eventually, request, text_of

from toolpost.auth import Denied

DESK = Path(__file__).with_name("desk.py")
OPEN_TOOLS = {"whoami", "limited", "cached", "order", "export", "read_result"}


def serve(auth="None", port=0, **environment):
    """`auth` is the source text of the server's option."""
    code = f"from toolpost import *; from auth.desk import build; build({auth}).run('http', port={port})"
    return Http("-c", code, PYTHONPATH=str(ROOT / "tests"), **environment)


def toolpost(*words, **environment):
    command = [sys.executable, "-m", "toolpost", *map(str, words)]
    return subprocess.run(command, env=clean_environment(**environment), capture_output=True, text=True)


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def call(server, headers, name, /, **arguments):
    return server.post(request("tools/call", {"name": name, "arguments": arguments}), headers)


def whoami(server, headers):
    return json.loads(text_of(call(server, headers, "whoami").reply))


def listed(server, headers):
    """Every entry that the caller is shown, by name or URI."""
    lists = [
        ("tools/list", "tools", "name"),
        ("prompts/list", "prompts", "name"),
        ("resources/list", "resources", "uri"),
        ("resources/templates/list", "resourceTemplates", "uriTemplate"),
    ]
    return {
        entry[key]
        for method, kind, key in lists
        for entry in server.post(request(method), headers).reply["result"][kind]
    }


def logged(server, text):
    return eventually(lambda: next((line for line in server.log if text in line), None))


async def identify(gate, headers, address="127.0.0.1", certificate=None):
    return await gate.identify(headers, address, certificate)


async def denial(gate, headers, address="127.0.0.1", certificate=None):
    with pytest.raises(Denied) as caught:
        await gate.identify(headers, address, certificate)
    return caught.value.status, caught.value.error
