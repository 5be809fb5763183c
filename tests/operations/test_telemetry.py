import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families
from support import request


def samples(server, name):
    families = text_string_to_metric_families(server.get("/metrics").body.decode())
    found = [sample for family in families for sample in family.samples if sample.name == name]
    return {(sample.labels["name"], sample.labels["outcome"]): sample.value for sample in found}


def test_calls_are_counted_and_timed_under_their_registered_names(depot):
    with depot() as server:
        server.call("nap", seconds=0.05)
        for number in range(3):
            server.call("fail")
            server.call(f"missing{number}")
            server.post(request("resources/read", {"uri": f"parts://{number}"}))
            server.post(request("resources/read", {"uri": f"missing://{number}"}))
        assert samples(server, "toolpost_calls_total") == {
            ("nap", "ok"): 1,
            ("fail", "error"): 3,
            ("(unknown)", "refused"): 3,
            ("parts://{number}", "ok"): 3,
        }
        assert 0.04 < samples(server, "toolpost_call_duration_seconds_sum")["nap", "ok"] < 5


def test_metrics_are_not_for_strangers(guarded, plain):
    tokens = [None, "Bearer bob", "Bearer alice"]
    assert [guarded.get("/metrics", {"Authorization": token}).status for token in tokens] == [401, 403, 200]
    assert plain.get("/metrics", {"X-Forwarded-For": "192.0.2.7"}).status == 403


def test_spans_continue_the_callers_trace(depot):
    spans = {}

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
            spans.update({span.name: span for span in sent.resource_spans[0].scope_spans[0].spans})
            self.send_response(200)
            self.end_headers()

    in_meta, header = f"00-{'a' * 32}-{'b' * 16}-01", {"traceparent": f"00-{'c' * 32}-{'d' * 16}-01"}
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        with depot(OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{collector.server_port}") as server:
            server.post(request("tools/call", {"name": "whoami", "_meta": {"traceparent": in_meta}}), header)
            server.post(request("tools/call", {"name": "fail", "_meta": {"traceparent": 5}}), header)
            server.call("missing")
            server.process.terminate()
            server.process.wait(10)
        collector.shutdown()
    good, bad, unknown = spans["tools/call whoami"], spans["tools/call fail"], spans["tools/call"]
    assert (good.trace_id.hex(), good.parent_span_id.hex()) == ("a" * 32, "b" * 16)
    assert good.links[0].trace_id.hex() == bad.trace_id.hex() == "c" * 32
    assert (attributes(good)["gen_ai.tool.name"], attributes(good)["mcp.method.name"]) == ("whoami", "tools/call")
    assert [attributes(span).get("error.type") for span in (good, bad, unknown)] == [None, "tool_error", "-32602"]


def attributes(span):
    return {each.key: each.value.string_value for each in span.attributes}
