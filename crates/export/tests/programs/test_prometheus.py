"""A real Prometheus scrapes `gyre run`."""

import json
import re
import resource
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
import yaml
from support import ENVIRONMENT, ROOT, SERVER, TOOLS, eventually, free_address, get, samples

DEPLOY = ROOT / "crates/export/deploy"

# It runs the script of its argument once a line arrives, and stays until stdin ends.
LAUNCHER = """
    process.stdin.once('data', () => {
        const child = require('child_process').spawn(process.execPath, [process.argv[1]]);
        child.on('exit', () => console.log('done'));
    })"""


@pytest.fixture
def prometheus(start, tmp_path):
    def scrape(gyre):
        job = {"job_name": "shop", "scrape_interval": "500ms"}
        job["static_configs"] = [{"targets": [gyre.metrics_address()]}]
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        address = free_address()
        start(
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
        )

        def query(expression):
            answer = json.loads(get(f"http://{address}/api/v1/query?{urlencode({'query': expression})}"))
            return [(series["metric"], float(series["value"][1])) for series in answer["data"]["result"]]

        eventually(lambda: query("sum_over_time(up[1h]) >= 2"))
        return query

    return scrape


def test_rate_counts_a_finished_loop_once(start, prometheus, tmp_path):
    gyre = start(
        "gyre",
        "run",
        "--metrics=0",
        "--json=run.json",
        "node",
        "-e",
        LAUNCHER,
        SERVER,
        ROUNDS="12",
        PAUSE="2000",
    )
    query = prometheus(gyre)
    gyre.popen.stdin.write(b"\n")
    gyre.popen.stdin.flush()
    gyre.await_output("done")
    # A few more scrapes carry what the loop did last.
    [(_, scrapes)] = query("sum_over_time(up[1h])")
    eventually(lambda: query(f"sum_over_time(up[1h]) >= {scrapes + 3}"))
    [(_, counted)] = query("sum(increase(gyre_stall_seconds_total[1h]))")
    gyre.finish()
    stalled = json.loads((tmp_path / "run.json").read_text())["totals"]["stall_ns"] / 1e9
    assert stalled >= 3
    # It does extrapolate by half a scrape at each end of a series. Counting twice would give 2.
    assert 0.6 < counted / stalled < 1.4


def test_every_panel_and_alert_finds_its_series(start, prometheus):
    note = 'a "b"\n\\ é'
    gyre = start("gyre", "run", "--metrics=0", f"--label=note={note}", "node", SERVER)
    query = prometheus(gyre)
    [(labels, _)] = eventually(
        lambda: query('gyre_culprit_stalls_total{culprit="validateName", cause="cpu"}')
    )
    assert (labels["note"], labels["script"]) == (note, "server.js")
    assert labels["location"].endswith("server.js:5")
    assert eventually(
        lambda: query("histogram_quantile(0.99, rate(gyre_loop_delay_seconds_bucket[1m])) > 0.1")
    )

    dashboard = json.loads((DEPLOY / "grafana-dashboard.json").read_text())
    variables = {"$__rate_interval_ms": "60000", "$__rate_interval": "1m", "$__range": "1h"}
    variables |= {"$job": "shop", "$instance": ".*"}
    for target in [target for panel in dashboard["panels"] for target in panel["targets"]]:
        expression = target["expr"]
        for variable, value in variables.items():
            expression = expression.replace(variable, value)
        print(expression)
        series = eventually(lambda expression=expression: [it for it in query(expression) if it[1] >= 0])
        for label in re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")):
            assert any(label in labels for labels, _ in series), label

    # promtool tests the rules on made-up series. This holds their selectors to the real ones.
    [group] = yaml.safe_load((DEPLOY / "prometheus-alerts.yml").read_text())["groups"]
    for rule in group["rules"]:
        expression, thresholds = re.subn(r"> [\d.]+", ">= 0", rule["expr"])
        assert thresholds and query(expression), rule["alert"]
        for selector in re.findall(r"\b(?:gyre_|nodejs_eventloop_time)\w+(?:\{.*?\})?", rule["expr"]):
            assert query(selector), selector

    check = ["promtool", "check", "metrics"]
    verdict = subprocess.run(check, input=gyre.metrics(), env=ENVIRONMENT, text=True, capture_output=True)
    assert (verdict.returncode, verdict.stdout, verdict.stderr) == (0, "", "")


def test_a_thousand_loops_and_a_thousand_idle_clients_fit_in_100_mb(start):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    gyre = start("gyre", "run", "--metrics=0", TOOLS / "many_loops")
    gyre.await_output("the loops are open")
    eventually(lambda: len(samples(gyre.metrics(), "gyre_stalls_total")) == 1001)

    host, port = gyre.metrics_address().split(":")
    idlers = [socket.create_connection((host, int(port))) for _ in range(1000)]
    for never_reads in idlers[-8:]:
        never_reads.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
    with ThreadPoolExecutor(8) as scrapers:
        for metrics in scrapers.map(lambda _: gyre.metrics(), range(8)):
            assert len(samples(metrics, "gyre_pool_run_seconds_total")) == 4 * 1001
    print(f"peak: {gyre.peak_megabytes():.1f} MB")
    assert gyre.peak_megabytes() < 100
    for idler in idlers:
        idler.close()
    gyre.finish()
