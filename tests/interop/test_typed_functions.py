"""The official TypeScript client, which checks formats too, calls typed Python functions."""

import base64
import json
from pathlib import Path

import pytest

CALLS = {
    "booking": ("book", {"guest": "李雷", "arrives": "2028-02-28", "nights": 2, "room": "double"}),
    "naive time": ("wall_clock", {}),
    "scalar": ("divide", {"a": 1, "b": 4}),
    "list": ("squares", {"count": 3}),
    "refusal": ("divide", {"a": 1, "b": 0}),
    "bad arguments": ("book", {"guest": "Ann", "arrives": "03/04/2025", "nihgts": 2}),
    "crash": ("crash", {}),
    "image": ("picture", {}),
}


@pytest.fixture(scope="module")
def seen(serve, typescript):
    return typescript(serve(Path(__file__).with_name("typed_server.py")), CALLS)


def test_a_dataclass_fills_both_halves(seen):
    booking = {
        "id": "00000000-0000-0000-0000-000000000001",
        "guest": "李雷",
        "room": "double",
        "leaves": "2028-03-01",
        "check_in": "2028-02-28T15:00:00Z",
        "price": "160.20",
        "note": None,
    }
    assert seen["booking"]["structuredContent"] == booking
    assert json.loads(seen["booking"]["content"][0]["text"]) == booking
    (tool,) = (tool for tool in seen["tools"] if tool["name"] == "book")
    assert set(booking) <= set(tool["outputSchema"]["properties"])


def test_other_values_are_wrapped(seen):
    assert seen["scalar"]["structuredContent"] == {"result": 0.25}
    assert seen["list"]["structuredContent"] == {"result": [0, 1, 4]}
    assert seen["naive time"]["structuredContent"] == {"result": "2026-01-02T03:04:05"}


def test_errors_arrive_as_text_for_the_model(seen):
    def failure(label):
        assert seen[label]["isError"]
        assert "structuredContent" not in seen[label]
        return seen[label]["content"][0]["text"]

    assert "Pass another divisor." in failure("refusal")
    assert all(word in failure("bad arguments") for word in ("arrives", "nihgts", "nights"))
    assert "private detail" not in failure("crash")


def test_an_image_arrives_as_an_image(seen):
    (image,) = seen["image"]["content"]
    assert (image["type"], image["mimeType"]) == ("image", "image/png")
    assert base64.b64decode(image["data"]) == b"\x89PNG\r\n\x1a\n"
