"""Pushing to a real collector, and to endpoints that misbehave."""

import json
import re
import socket
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import SERVER, TOOLS, eventually, free_address

ROTEL = next(TOOLS.glob("venv/lib/*/site-packages/rotel/rotel-agent"))


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.send_header("Connection", "close")
        self.end_headers()


@contextmanager
def recording(tls=None):
    """An endpoint that keeps the requests that it gets."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.requests, server.status = [], 200
        server.paths = lambda: {path for path, _, _ in server.requests}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def endpoint():
    with recording() as server:
        yield server


@pytest.fixture
def run(start):
    """Runs a program with one stall, and returns what gyre says of OTLP. Keywords lack their `OTEL_`."""

    def run(block=250, **settings):
        environment = {f"OTEL_{name}": value for name, value in settings.items()} | {"BLOCK": str(block)}
        output = start("gyre", "run", "--label=env=prod", "node", SERVER, ROUNDS="1", **environment).finish()
        return [line for line in output.splitlines() if re.search("OTLP|OTEL_", line)]

    return run


@pytest.mark.parametrize(("protocol", "compression"), [("", ""), ("HTTP/JSON ", "gzip")])
def test_a_collector_gets_the_metrics_and_the_stall_of_a_short_run(start, run, protocol, compression):
    options = "--exporter=blackhole --debug-log=metrics --debug-log=logs --debug-log-verbosity=detailed"
    address = free_address()
    collector = start(
        ROTEL,
        "start",
        *options.split(),
        "--otlp-grpc-endpoint=127.0.0.1:0",
        f"--otlp-http-endpoint={address}",
    )
    collector.await_output("Starting Rotel")
    assert not run(
        block=3000,  # Long enough for a busy machine to load Node's symbols.
        EXPORTER_OTLP_ENDPOINT=f"http://{address}/",
        EXPORTER_OTLP_PROTOCOL=protocol,
        EXPORTER_OTLP_COMPRESSION=compression,
        SERVICE_NAME="shop",
        RESOURCE_ATTRIBUTES="service.name=overruled,region=eu",
    )
    for pattern in [
        r"service.name: Str\(shop\)",
        r"region: Str\(eu\)",
        r"service.instance.id: Str\(.+:\d+\)",
        r"env: Str\(prod\)",
        r"Name: nodejs.eventloop.delay.p99\n.*\n.*Unit: s\n.*Gauge",
        r"nodejs.eventloop.state: Str\(active\)",
        r"culprit: Str\(validateName\)",
        r"Body: Str\(server.js\[\d+\] was blocked for .* in validateName ",
        r"code.stacktrace: Str\((at .*\n)*at validateName \(.*server.js:5\)\nat round ",
    ]:
        collector.await_output(pattern)
    # Rotel drops the points of a histogram that comes as JSON, so the next test reads that one itself.
    if not protocol:
        collector.await_output(r"Name: gyre.loop.delay\n.*\n.*\n.*Histogram")
        collector.await_output(r"Buckets #10, Count: [1-9]")


def points(body):
    [resource] = json.loads(body)["resourceMetrics"]
    metrics = resource["scopeMetrics"][0]["metrics"]
    return {it["name"]: (it.get("sum") or it.get("gauge") or it["histogram"])["dataPoints"] for it in metrics}


def test_metrics_are_pushed_at_the_interval_and_an_ended_loop_leaves_them(start, endpoint):
    script = "require('child_process').fork(process.argv[1]); process.stdin.resume()"
    start(
        *["gyre", "run", "node", "-e", script, SERVER],
        ROUNDS="4",
        OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=f"{endpoint.url}/as/given",
        OTEL_EXPORTER_OTLP_PROTOCOL="http/json",
        OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20a, x-team=b",
        OTEL_METRIC_EXPORT_INTERVAL=" 100\r",
    )

    def stalls_of_the_server(body):
        return [it["asDouble"] for it in points(body)["gyre.stalls"] if "server.js" in str(it["attributes"])]

    eventually(lambda: any(stalls_of_the_server(body) >= [1] for _, _, body in endpoint.requests))
    eventually(lambda: not stalls_of_the_server(endpoint.requests[-1][2]))
    _, headers, body = endpoint.requests[-1]
    [delays] = [it for it in points(body)["gyre.loop.delay"] if "server.js" in str(it["attributes"])]
    print(delays)
    counts = list(map(int, delays["bucketCounts"]))
    assert len(counts) == len(delays["explicitBounds"]) + 1 and sum(counts) == int(delays["count"])
    assert sum(counts[delays["explicitBounds"].index(0.1) + 1 :]) >= 4 * 10
    assert (endpoint.paths(), headers["authorization"], headers["x-team"]) == ({"/as/given"}, "Bearer a", "b")


@pytest.mark.parametrize(
    ("settings", "paths"),
    [
        ({"SDK_DISABLED": "True"}, set()),
        ({"METRICS_EXPORTER": "none"}, {"/v1/logs"}),
        ({"METRICS_EXPORTER": "console, otlp", "LOGS_EXPORTER": "console"}, {"/v1/metrics"}),
    ],
)
def test_each_signal_can_be_turned_off(run, endpoint, settings, paths):
    assert not run(EXPORTER_OTLP_ENDPOINT=endpoint.url, **settings)
    assert endpoint.paths() == paths


def test_an_endpoint_for_traces_alone_gets_nothing_and_the_program_keeps_its_settings(start, endpoint):
    script = "setTimeout(() => console.log('sees', process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT), 1)"
    output = start(
        "gyre", "run", "node", "-e", script, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint.url
    ).finish()
    assert f"sees {endpoint.url}" in output
    assert "OTLP" not in output and not endpoint.requests


def test_a_setting_of_no_use_costs_one_message(run, endpoint):
    [message] = run(EXPORTER_OTLP_ENDPOINT=endpoint.url, EXPORTER_OTLP_PROTOCOL="grpc")
    assert "OTEL_EXPORTER_OTLP_PROTOCOL is 'grpc'" in message and "http/protobuf" in message
    [message] = run(EXPORTER_OTLP_ENDPOINT=endpoint.url.removeprefix("http://"))
    assert "OTEL_EXPORTER_OTLP_ENDPOINT is not a URL" in message
    assert not endpoint.requests
    [message] = run(EXPORTER_OTLP_ENDPOINT=endpoint.url, METRIC_EXPORT_INTERVAL="5s")
    assert "is '5s', not a positive number" in message and endpoint.requests


def test_an_endpoint_that_is_down_or_refuses_costs_one_message(run, endpoint):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{unlistening.getsockname()[1]}"
        [message] = run(EXPORTER_OTLP_ENDPOINT=url, METRIC_EXPORT_INTERVAL="50")
    assert "refused" in message and "secret" not in message
    endpoint.status = 401
    [message] = run(EXPORTER_OTLP_ENDPOINT=endpoint.url, METRIC_EXPORT_INTERVAL="50")
    assert "401 Unauthorized" in message


def test_an_endpoint_that_never_answers_does_not_hold_up_the_end(run):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        [message] = run(EXPORTER_OTLP_ENDPOINT=url, EXPORTER_OTLP_TIMEOUT="3600000")
    assert "no answer within 3 s" in message


def test_https_trusts_the_named_certificate_and_no_other(start, run, tmp_path):
    options = (
        "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    start("openssl", "req", "-x509", *options.split(), *extensions.split()).finish()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    context.load_verify_locations(tmp_path / "cert.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    with recording(context) as endpoint:
        [message] = run(EXPORTER_OTLP_ENDPOINT=endpoint.url)
        assert "certificate" in message and not endpoint.requests
        assert not run(
            EXPORTER_OTLP_ENDPOINT=endpoint.url,
            EXPORTER_OTLP_CERTIFICATE="cert.pem",
            EXPORTER_OTLP_CLIENT_CERTIFICATE="cert.pem",
            EXPORTER_OTLP_CLIENT_KEY="key.pem",
        )
        assert endpoint.paths() == {"/v1/metrics", "/v1/logs"}
