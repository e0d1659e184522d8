"""The recipes of docs/deploying.md, taken from the page itself. Only paths and ports are changed."""

import json
import re
import shlex
import shutil
import signal

import pytest
import yaml
from support import BUILD, ROOT, SERVER, eventually, samples

PAGE = (ROOT / "docs/deploying.md").read_text()
HERE_INSTEAD = {
    "/usr/bin/gyre": BUILD / "bin/gyre",
    "/usr/bin/node": BUILD / "node/24/bin/node",
    "/usr/lib/gyre/libuv.so.1": BUILD / "lib/libuv.so.1",
    "/var/log/shop/": "",
    "0.0.0.0:9464": "127.0.0.1:0",
    "--metrics 9464": "--metrics 0",
}


def recipes(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for theirs, ours in HERE_INSTEAD.items():
        section = section.replace(theirs, str(ours))
    return re.findall(r"^```\w+\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def project(tmp_path):
    shutil.copy(SERVER, tmp_path)
    (tmp_path / "node_modules/.bin").mkdir(parents=True)
    (tmp_path / "node_modules/.bin/gyre").symlink_to(BUILD / "bin/gyre")
    (tmp_path / "package.json").write_text(*recipes("npm scripts"))


def write_test(directory, body):
    script = (
        f"require('node:test')('it', (_, done) => {{ setTimeout(function slow() {{ {body}; done() }}, 50) }})"
    )
    (directory / "it.test.js").write_text(script)


def await_culprit(gyre, stalls=1):
    eventually(
        lambda: sum(samples(gyre.metrics(), "gyre_culprit_stalls_total", culprit="validateName")) >= stalls
    )


BLOCK = "for (const end = Date.now() + 3000; Date.now() < end; );"


def test_npm_scripts(start, tmp_path):
    await_culprit(start("npm", "start", npm_config_update_notifier="false"))
    write_test(tmp_path, BLOCK)
    start("npm", "test", npm_config_update_notifier="false").finish(123)
    assert "<code>slow</code>" in (tmp_path / "stalls.html").read_text()


def test_github_actions(start, tmp_path):
    [workflow] = recipes("GitHub Actions")
    (tmp_path / "stalls.yml").write_text(workflow)
    start("actionlint", "stalls.yml").finish()
    [step] = [
        it["run"] for it in yaml.safe_load(workflow)["jobs"]["stalls"]["steps"] if "gyre" in it.get("run", "")
    ]
    for body, status in [("", 0), (BLOCK, 123), (f"{BLOCK} throw 1", 1)]:
        write_test(tmp_path, body)
        start("sh", "-ec", step, npm_config_update_notifier="false").finish(status)


@pytest.fixture
def pm2_environment(start, tmp_path):
    # pm2 would otherwise ask its makers' server for a newer version.
    environment = {
        "PM2_HOME": str(tmp_path / "pm2"),
        "PM2_DISABLE_VERSION_CHECK": "true",
        "PM2_DISCRETE_MODE": "true",
    }
    yield environment
    start("pm2", "kill", **environment).finish()


def test_pm2_and_a_restart(start, tmp_path, pm2_environment):
    gyre = start("sh", "-ec", *recipes("pm2"), **pm2_environment)

    def named_processes():
        events = [json.loads(line) for line in (tmp_path / "stalls.jsonl").read_text().split("\n")[:-1]]
        return {it["pid"] for it in events if "validateName" in str(it["stack"])}

    eventually(lambda: len(named_processes()) == 2)
    start("pm2", "restart", "all", **pm2_environment).finish()
    eventually(lambda: len(named_processes()) == 4)
    await_culprit(gyre, 4)
    assert sum(samples(gyre.metrics(), "gyre_culprit_stalls_total", script="server.js")) >= 4
    start("pm2", "kill", **pm2_environment).finish()
    gyre.finish()


def test_pm2_runtime(start, pm2_environment):
    [command] = re.findall(r"`gyre run (-- pm2-runtime .*?)`", PAGE)
    await_culprit(start("gyre", "run", "--metrics=0", *command.split(), **pm2_environment))


def setting(unit, key):
    return shlex.split(re.search(f"^{key}=(.*)", unit, re.MULTILINE)[1])


def test_systemd(start, tmp_path):
    service, drop_in, watcher = units = recipes("systemd")
    for unit in units:
        file = tmp_path / unit.split("\n")[0].removeprefix("# /etc/systemd/system/")
        file.parent.mkdir(exist_ok=True)
        file.write_text(unit)
    verdict = start("systemd-analyze", "verify", "./shop.service", "./gyre-watch.service").finish()
    assert not re.search("shop|gyre", verdict)

    gyre = start(*setting(service, "ExecStart"))
    await_culprit(gyre)
    gyre.popen.terminate()
    gyre.finish(-signal.SIGTERM)
    assert "validateName" in (tmp_path / "stalls.jsonl").read_text()

    # With no PID it would trace all that is monitored on this machine. It is kept to a stand-in for systemd.
    variables = shlex.join(setting(drop_in, "Environment"))
    manager = start("sh", "-c", f"while :; do ROUNDS=2 PAUSE=1000 {variables} node server.js; done")
    gyre = start(*setting(watcher, "ExecStart"), manager.popen.pid)
    await_culprit(gyre, 3)
    gyre.popen.terminate()
    gyre.finish()


def test_docker_entry_point(start):
    [dockerfile] = recipes("Docker")
    parts = [
        json.loads(re.search(f"^{key} (.*)", dockerfile, re.MULTILINE)[1]) for key in ("ENTRYPOINT", "CMD")
    ]
    await_culprit(start(*parts[0], *parts[1]))


def test_kubernetes(start, tmp_path):
    (tmp_path / "shop.yml").write_text(*recipes("Kubernetes"))
    assert "passed for resource" in start("kubernetes-validate", "--strict", "shop.yml").finish()
