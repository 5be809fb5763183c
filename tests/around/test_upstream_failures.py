"""What is retried, and what the model is told."""

import asyncio
import email.utils
import gzip
import time
import tracemalloc

import pytest

from toolpost import CallerError, DependencyError, ServerError, ToolError, Upstream
from toolpost.upstream import client


def hang_up(handler):
    pass


def cut_short(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf")


def endless(status, piece, pause=0):
    def step(handler):
        handler.wfile.write(b"HTTP/1.1 %d X\r\n\r\n" % status)
        while True:
            handler.wfile.write(piece)
            time.sleep(pause)

    return step


def error_of(upstream, method="GET", **options):
    with pytest.raises(ToolError) as caught:
        upstream.sync.request(method, "/a", **options)
    return caught.value


@pytest.mark.parametrize(
    ("status", "fault", "tries"),
    [
        *[(status, CallerError, 1) for status in (400, 404, 409, 422)],
        *[(status, ServerError, 1) for status in (401, 403)],
        *[(status, DependencyError, 3) for status in (408, 429, 500, 502, 503, 504)],
        (501, DependencyError, 1),
    ],
)
def test_a_status_says_who_is_at_fault(api, status, fault, tries):
    for _ in range(4):
        api.then(status, '{"why": "\\u4e0d\\u884c"}')
    error = error_of(Upstream(api.url, name="the desk"))
    assert (type(error), error.data, len(api.seen)) == (fault, {"status": status}, tries)
    assert error.message.startswith(f"GET /a to the desk got {status} ")
    assert error.message.endswith('It said: {"why":"不行"}')
    assert error.retry_after == (5 if fault is DependencyError else None)


@pytest.mark.parametrize("step", [503, hang_up, cut_short])
def test_only_what_is_safe_is_repeated(api, step):
    upstream = Upstream(api.url, retries=1)
    for method, options, tries, hint in [
        ("POST", {}, 1, "check that before you repeat it"),
        ("PATCH", {}, 1, "check that before you repeat it"),
        ("PUT", {"idempotent": False}, 1, "check that before you repeat it"),
        ("POST", {"idempotent": True}, 2, "repeating it is safe"),
        ("DELETE", {}, 2, "repeating it is safe"),
    ]:
        api.seen.clear(), api.script.clear()
        api.then(step).then(step)
        error = error_of(upstream, method, **options)
        assert (type(error), len(api.seen)) == (DependencyError, tries)
        assert "may have taken effect" in error.hint and hint in error.hint
    api.then(step).then(200, "fine")
    assert upstream.sync.get("/").text == "fine"


def test_a_refused_write_changed_nothing_unless_an_earlier_try_did(api):
    api.then(429)
    assert "changed nothing" in error_of(Upstream(api.url), "POST").hint
    api.then(hang_up).then(404)
    assert "may have taken effect" in error_of(Upstream(api.url), "DELETE").hint


def test_a_refused_connection(closed_port):
    error = error_of(Upstream(closed_port.url.replace("//", "//ann:hunter2@")), "POST")
    assert str(error) == (
        f"POST /a to 127.0.0.1:{closed_port.port} could not connect: connection refused.\n"
        "The request changed nothing. If this goes on, tell the user.\nTry again in 5 s."
    )
    assert "connect to the proxy" in error_of(Upstream(closed_port.url, proxy=closed_port.url)).message


@pytest.mark.anyio
async def test_a_write_that_never_connected_is_retried(closed_port, start_api, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.3)
    upstream = Upstream(closed_port.url)
    sending = asyncio.create_task(upstream.post("/"))
    await asyncio.sleep(0)  # its first use imports aiohttp
    await asyncio.sleep(0.05)
    closed_port.close()
    api = start_api(port=closed_port.port)
    assert (await sending).status == 200
    assert len(api.seen) == 1


def test_a_write_is_not_repeated_when_its_redirect_cannot_connect(api, closed_port):
    api.then(303, Location=closed_port.url)
    error = error_of(Upstream(api.url, redirect_hosts=["127.0.0.1"]), "POST")
    assert "may have taken effect" in error.hint
    assert len(api.seen) == 1


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after(api, as_date):
    def after(seconds):
        return email.utils.formatdate(time.time() + seconds + 0.5, usegmt=True) if as_date else str(seconds)

    started = time.monotonic()
    api.then(429, Retry_After=after(1))
    assert Upstream(api.url).sync.get("/").status == 200
    assert time.monotonic() - started >= (0.45 if as_date else 1)
    api.then(503, Retry_After=after(120))
    assert error_of(Upstream(api.url)).retry_after == pytest.approx(120, abs=2)
    assert len(api.seen) == 3


@pytest.mark.parametrize("header", ["soon", "nan", "1e999", "Mon, 99 Jan 99999 00:00:00 GMT"])
def test_a_senseless_retry_after_is_ignored(api, header):
    api.then(429, Retry_After=header)
    assert error_of(Upstream(api.url, retries=0)).retry_after == 5


@pytest.mark.parametrize("step", [lambda handler: time.sleep(2), endless(200, b".", 0.02)])
def test_the_time_out_covers_the_whole_reply(api, step):
    api.then(step)
    error = error_of(Upstream(api.url), "POST", timeout=0.2)
    assert type(error) is DependencyError
    assert "within 0.2 s" in error.message and "may have taken effect" in error.hint


def test_the_cap_holds_while_streaming_and_after_decompression(api):
    upstream = Upstream(api.url, max_bytes=100_000)
    api.then(200, gzip.compress(bytes(100_000)), Content_Encoding="gzip")
    assert len(upstream.sync.get("/").content) == 100_000
    api.then(200, gzip.compress(bytes(50_000_000)), Content_Encoding="gzip").then(endless(200, bytes(10_000)))
    tracemalloc.start()
    try:
        errors = [error_of(upstream), error_of(upstream)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert all("over 100,000 bytes" in error.message for error in errors)
    assert peak < 10_000_000


def test_an_error_quotes_little_and_no_secret(api):
    upstream = Upstream(api.url, token="long-secret-token", retries=0)
    api.then(502, "<html><title>Bad &amp; gone</title><body>Traceback" + "x" * 9999, Content_Type="text/html")
    assert error_of(upstream).message.endswith("got 502 Bad Gateway. It said: Bad & gone")
    api.then(400, "x" * 290 + "long-secret-token" + "y" * 99)
    assert error_of(upstream).message.endswith("x***yyyyyyy...")
    api.then(endless(500, b"error " * 999))
    assert len(error_of(upstream).message) < 400
    api.then(lambda handler: handler.wfile.write(b"SSH-2.0-OpenSSH\r\n\r\n"))
    assert "not HTTP" in error_of(upstream).message
    api.then(200, "not gzip", Content_Encoding="gzip")
    assert type(error_of(upstream)) is DependencyError


def test_a_declared_success_test(api):
    upstream = Upstream(api.url, success=lambda reply: reply.json()["code"] == 0)
    api.then(200, '{"code": 0}').then(200, '{"code": 500, "msg": "库存不足"}').then(200, "[]").then(200, "plain")
    assert upstream.sync.get("/").json() == {"code": 0}
    error = error_of(upstream)
    assert (type(error), error.retry_after) == (DependencyError, 5) and "库存不足" in error.message
    assert "reports a failure" in error_of(upstream).message
    assert upstream.sync.get("/", success=None).text == "plain"
