import os

import psutil
from support import Stdio, eventually, request, text_of


def link(reply):
    return reply["result"]["content"][-1]


def test_a_large_file_comes_from_another_replica_in_bounded_memory_and_is_audited(guarded, plain, tmp_path):
    data = os.urandom(2**20) * 64 + b"end"
    (path := tmp_path / "dump.bin").write_bytes(data)
    processes = [psutil.Process(server.process.pid) for server in (guarded, plain)]
    before = [process.memory_info().rss for process in processes]
    call = request("tools/call", {"name": "export", "arguments": {"path": str(path)}})
    reply = guarded.post(call, {"Authorization": "Bearer bob", "X-Forwarded-Proto": "https"}).reply
    path.unlink()
    uri = link(reply)["uri"]
    assert uri.startswith(f"https://127.0.0.1:{guarded.port}/downloads/") and uri in text_of(reply)
    assert plain.get(uri).body == data
    assert all(process.memory_info().rss - was < 40 * 2**20 for process, was in zip(processes, before, strict=True))
    (line,) = eventually(lambda: [line for line in plain.audit() if line["name"] == "dump.bin"])
    assert (line["method"], line["caller"], line["outcome"], line["result_bytes"]) == (
        "download",
        "bob",
        "ok",
        len(data),
    )
    assert uri.rpartition("/")[2] not in "".join(plain.log + guarded.log)


def test_a_link_expires(plain):
    uri = link(plain.call("export", path=__file__, expires=0.7))["uri"]
    assert plain.get(uri, method="HEAD").status == 200
    eventually(lambda: plain.get(uri).status == 404)


def test_any_name_is_saved_safely_and_a_replay_has_the_same_link(plain):
    first, again = (link(plain.call("page", name='../报告"\r\nx.html')) for _ in range(2))
    assert first == again
    headers = plain.get(first["uri"]).headers
    assert (
        headers["content-disposition"]
        == "attachment; filename=\"___x.html\"; filename*=UTF-8''%E6%8A%A5%E5%91%8A%22x.html"
    )
    assert (headers["content-type"], headers["x-content-type-options"]) == ("text/html", "nosniff")


def test_on_stdio_the_link_is_to_the_file(depot_file, tmp_path):
    with Stdio("-m", "toolpost", "serve", depot_file, TMPDIR=str(tmp_path)) as server:
        assert link(server.call("export", path=str(depot_file)))["uri"] == depot_file.resolve().as_uri()
        assert link(server.call("page", name="local.html"))["uri"].startswith("file:")
    assert next(tmp_path.glob("*/local.html")).read_bytes() == b"<script></script>"
