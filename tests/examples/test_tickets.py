import contextlib
import json
import socket
import sqlite3

import pytest
from support import text_of

NEW = {"request_id": "r1", "title": "打印机 jams"}
TICKET = {"id": 1, "title": "打印机 jams", "body": "", "priority": "normal"}


@pytest.fixture
def titles(tmp_path):
    """What the service really holds."""

    def titles():
        with contextlib.closing(sqlite3.connect(tmp_path / "tickets.sqlite3")) as database:
            return [title for (title,) in database.execute("SELECT title FROM tickets")]

    return titles


def data_of(reply):
    return reply["result"]["structuredContent"]


def test_reading(serve, tmp_path):
    with serve("tickets") as desk:
        desk.call("create_ticket", **NEW)
        desk.call("create_ticket", request_id="r2", title="No coffee")
        assert data_of(desk.call("search_tickets", text="打印机")) == {"result": [TICKET]}
        assert data_of(desk.call("get_ticket", ticket_id=1)) == TICKET
        assert json.loads(desk.ask("resources/read", {"uri": "tickets://1"})["result"]["contents"][0]["text"]) == TICKET
        prompt = desk.ask("prompts/get", {"name": "triage", "arguments": {"ticket_id": "1"}})
        assert "打印机 jams" in prompt["result"]["messages"][0]["content"]["text"]
        assert "no such ticket" in text_of(desk.call("get_ticket", ticket_id=9))
    assert len((tmp_path / "audit.jsonl").read_text("utf-8").splitlines()) == 7


def test_creates_that_race_in_two_processes_or_follow_a_kill_make_one_ticket(serve, titles):
    with serve("tickets") as one, serve("tickets") as other:
        desks = [one, other] * 10
        for desk in (one, other):
            desk.ask("tools/list")
        for desk in desks:
            desk.start("tools/call", {"name": "create_ticket", "arguments": NEW})
        assert [data_of(desk.read()) for desk in desks] == [TICKET] * 20
    with serve("tickets") as desk:
        assert data_of(desk.call("create_ticket", **NEW)) == TICKET
        assert "other arguments" in text_of(desk.call("create_ticket", request_id="r1", title="Another"))
    assert titles() == ["打印机 jams"]


def test_a_create_can_be_repeated_after_an_outage(serve, titles):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with serve("tickets", TICKETS_URL=f"http://127.0.0.1:{closed.getsockname()[1]}") as desk:
            assert "changed nothing" in text_of(desk.call("create_ticket", **NEW))
    with serve("tickets") as desk:
        assert data_of(desk.call("create_ticket", **NEW)) == TICKET
    assert titles() == ["打印机 jams"]


def test_a_delete_waits_for_its_own_confirmation(serve, titles):
    with serve("tickets") as desk:
        desk.call("create_ticket", **NEW)
        desk.call("create_ticket", request_id="r2", title="No coffee")
        asked = desk.call("delete_ticket", ticket_id=1)
        assert "Delete ticket 1 for good?" in text_of(asked)
        token = data_of(asked)["notice"]["confirm"]
        assert desk.call("delete_ticket", ticket_id=2, confirm=token)["result"]["isError"]
        assert titles() == ["打印机 jams", "No coffee"]
        assert data_of(desk.call("delete_ticket", ticket_id=1, confirm=token)) == TICKET
        assert titles() == ["No coffee"]
