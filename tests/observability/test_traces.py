"""Spans, as a collector on loopback receives them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp

from earscape.observability.traces import Tracer
from tests.support.server import assert_one_line_error, earscape, running_server
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, over_grpc, pcm

CLIP = saved(sample("wind"))


def traceparent(digit, flags="01"):
    return {"traceparent": f"00-{digit * 32}-{'a' * 16}-{flags}"}


@contextmanager
def over_http(exports):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            exports.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as collector:
        Thread(target=collector.serve_forever, daemon=True).start()
        yield collector.server_port
        collector.shutdown()


@contextmanager
def over_rpc(exports):
    export = grpc.unary_unary_rpc_method_handler(lambda body, _: exports.append(body) or b"")
    service = "opentelemetry.proto.collector.trace.v1.TraceService"
    handlers = [grpc.method_handlers_generic_handler(service, {"Export": export})]
    collector = grpc.server(ThreadPoolExecutor(1), handlers)
    port = collector.add_insecure_port("127.0.0.1:0")
    collector.start()
    yield port
    collector.stop(0)


@pytest.mark.parametrize(("protocol", "collector"), [("", over_http), ("grpc", over_rpc)])
def test_a_callers_trace_goes_on_through_each_stage(protocol, collector):
    exports = []
    with (
        collector(exports) as port,
        running_server(
            OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{port}",
            OTEL_EXPORTER_OTLP_PROTOCOL=protocol,
            no_proxy="127.0.0.1",
        ) as server,
    ):
        result = server.http.post("/v1/scene", content=CLIP, headers=traceparent("1")).json()
        over_grpc(server, [CONFIG, pcm(sample("wind"))], metadata=[*traceparent("2").items()])
        server.http.post("/v1/scene?model=diary", content=b"diary", headers=traceparent("3"))
        server.http.post("/v1/scene", content=CLIP, headers=traceparent("4", flags="00"))

    batches = [otlp.ExportTraceServiceRequest.FromString(body) for body in exports]
    traces = {}
    for resource in (resource for batch in batches for resource in batch.resource_spans):
        assert "earscape" in {item.value.string_value for item in resource.resource.attributes}
        for span in resource.scope_spans[0].spans:
            traces.setdefault(span.trace_id.hex()[0], {})[span.name] = span
    assert traces.keys() == {"1", "2", "3"}  # the last caller did not sample its trace

    spans = traces["1"]
    root = spans["scene"]
    assert root.parent_span_id.hex() == "a" * 16
    attributes = {item.key: item.value for item in root.attributes}
    assert attributes["earscape.energy_wh"].double_value == result["usage"]["energy_wh"]
    assert spans["queue"].parent_span_id == spans["analyse"].parent_span_id == root.span_id
    stages = [spans[name] for name in ("queue", "decode", "features", "model")]
    times = [t for span in stages for t in (span.start_time_unix_nano, span.end_time_unix_nano)]
    assert times == sorted(times)
    assert len(set(times)) == 5
    assert root.start_time_unix_nano < times[0] < times[-1] < root.end_time_unix_nano
    assert "live_scene" in traces["2"]
    assert not any(word in body for body in exports for word in (b"wind", b"diary", b"RIFF"))


def test_without_the_variables_there_is_no_trace(server):
    assert server.http.post("/v1/scene", content=CLIP, headers=traceparent("1")).is_success
    assert Tracer().start(traceparent("1")) is None


def test_an_exporter_that_is_not_installed():
    flags = ("--port", 0, "--grpc-port", 0, "--processes", 1)
    assert_one_line_error(earscape("serve", *flags, OTEL_TRACES_EXPORTER="zipkin"), "zipkin")
