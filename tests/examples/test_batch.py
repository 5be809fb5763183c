import csv
from decimal import Decimal

import pytest
from support import eventually, text_of


@pytest.fixture
def batch(serve):
    with serve("batch") as server:
        yield server


def start_processing(batch):
    return batch.start("tools/call", {"name": "process", "arguments": {"batch": "b"}, "_meta": {"progressToken": 1}})


def test_a_batch_is_processed_and_its_export_read_back_whole(batch, tmp_path):
    batch.call("make_samples", batch="b")
    start_processing(batch)
    progress = []
    while "id" not in (reply := batch.read()):
        progress.append(reply["params"]["progress"])
    assert progress == sorted(progress) and progress[-1] == 20
    summary = reply["result"]["structuredContent"]

    notice = batch.call("export", batch="b")["result"]["structuredContent"]["notice"]
    text, offset = notice["beginning"], notice["next_offset"]
    while offset is not None:
        page = batch.call("read_result", handle=notice["handle"], offset=offset)["result"]["structuredContent"]
        text, offset = text + page["text"], page.get("next_offset")
    assert text.encode() == (tmp_path / "work/b.report.csv").read_bytes()
    assert len(text) == notice["total_bytes"] > 100_000
    amounts = [Decimal(amount) for _, amount in csv.reader(text.splitlines())]
    assert summary == {"files": 20, "orders": len(amounts), "total": str(sum(amounts))}


def test_a_cancelled_run_leaves_nothing(batch, tmp_path):
    batch.call("make_samples", batch="b", files=200, rows=2000)
    call = start_processing(batch)
    assert batch.read()["method"] == "notifications/progress"
    assert list(tmp_path.glob("work/.draft-*"))
    batch.cancel(call)
    eventually(lambda: not list(tmp_path.glob("work/.draft-*")))
    assert [path.name for path in tmp_path.glob("work/*")] == ["b"]


@pytest.mark.parametrize(
    ("line", "step", "cause"),
    [(b"\xff\n", "read", "decode"), (b"x,none,1\n", "check", "row 5"), (b"0-0,1,1\n", "check", "0-0 appears twice")],
)
def test_a_failure_names_its_step_and_keeps_the_last_report(batch, tmp_path, line, step, cause):
    batch.call("make_samples", batch="b", files=3, rows=3)
    batch.call("process", batch="b")
    report = (tmp_path / "work/b.report.csv").read_bytes()
    with (tmp_path / "work/b/orders-001.csv").open("ab") as file:
        file.write(line)
    text = text_of(batch.call("process", batch="b"))
    assert text.startswith(f'The step "{step}" failed on orders-001.csv') and cause in text
    assert (tmp_path / "work/b.report.csv").read_bytes() == report
