"""Has BIND serve a zone on loopback, with recursion off, and queries it with dig over UDP and TCP.
Run: python bind_server.py, with dig on PATH; NAMED names the server to use."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HOST = "127.0.0.1"
ZONE = "gyre.test"
ADDRESSES = {f"host{i}.{ZONE}": f"127.1.{i // 250}.{i % 250 + 1}" for i in range(5000)}
LONG_TEXTS = {f'"{letter * 200}"' for letter in "abcdefghijklmnopqrst"}

# Recursion, trust anchor upkeep and NOTIFY are what would make the server send queries of its own.
CONFIGURATION = """
options {{
  directory "{folder}";
  pid-file none;
  session-keyfile none;
  listen-on port {port} {{ {host}; }};
  listen-on-v6 {{ none; }};
  recursion no;
  dnssec-validation no;
  notify no;
  allow-transfer {{ {host}; }};
}};
controls {{ }};
zone "{zone}" {{ type primary; file "zone"; }};
"""


def eq(got, want):
    if got != want:
        raise AssertionError(f"got {got!r:.300}, want {want!r:.300}")


def free_port():
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        tcp.bind((HOST, 0))
        udp.bind(tcp.getsockname())
        return tcp.getsockname()[1]


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.write_zone(serial=1)
        configuration = folder / "named.conf"
        configuration.write_text(CONFIGURATION.format(folder=folder, port=self.port, host=HOST, zone=ZONE))
        with open(folder / "log", "wb") as log:
            command = [os.environ.get("NAMED", "named"), "-g", "-4", "-n", "2", "-c", configuration]
            self.process = subprocess.Popen(command, stderr=log)

    def write_zone(self, serial):
        lines = ["$TTL 60", f"@ SOA ns admin {serial} 60 60 60 60", "@ NS ns", f"ns A {HOST}"]
        lines += [f"{name}. A {address}" for name, address in ADDRESSES.items()]
        lines += [f"long TXT {text}" for text in LONG_TEXTS]
        (self.folder / "zone").write_text("\n".join(lines) + "\n")

    def log(self):
        return (self.folder / "log").read_text()

    def await_log(self, words):
        deadline = time.monotonic() + 30
        while words not in self.log():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(f"the server never logged {words!r}")
            time.sleep(0.02)

    def dig(self, *arguments):
        command = ["dig", "-r", f"@{HOST}", "-p", str(self.port), "+tries=1", "+time=10", *arguments]
        return subprocess.check_output(command, text=True, timeout=60)

    def resolve(self, names, *options):
        eq(self.dig("+short", *options, *names).split(), [ADDRESSES[name] for name in names])


def start(server):
    server.await_log(" running\n")


def udp(server):
    server.resolve(list(ADDRESSES)[:100], "+notcp", "+ignore")


def tcp(server):
    server.resolve(list(ADDRESSES)[:20], "+tcp")


def tcp_kept_open(server):
    server.resolve(list(ADDRESSES)[:100], "+tcp", "+keepopen")


def clients_at_once(server):
    def client(i):
        server.resolve(list(ADDRESSES)[i::200], "+tcp" if i % 2 else "+notcp")

    with ThreadPoolExecutor(8) as clients:
        list(clients.map(client, range(8)))


def long_answer_moves_to_tcp(server):
    eq(" tc" in server.dig("+ignore", "+noall", "+comments", f"long.{ZONE}", "TXT"), True)
    eq(set(server.dig("+short", f"long.{ZONE}", "TXT").split()), LONG_TEXTS)


def zone_transfer(server):
    records = [line.split() for line in server.dig("+noall", "+answer", ZONE, "AXFR").splitlines()]
    addresses = {name.rstrip("."): data[0] for name, _, _, kind, *data in records if kind == "A"}
    eq(addresses, {**ADDRESSES, f"ns.{ZONE}": HOST})


def missing_and_foreign_names(server):
    eq("status: NXDOMAIN" in server.dig(f"absent.{ZONE}"), True)
    eq("status: REFUSED" in server.dig("elsewhere.test"), True)


def survives_clients_that_leave(server):
    for sent in (b"", b"\0", b"\0\x40half a query"):
        with socket.create_connection((HOST, server.port)) as client:
            client.sendall(sent)
    tcp(server)


def reload_on_sighup(server):
    server.write_zone(serial=2)
    server.process.send_signal(signal.SIGHUP)
    server.await_log("loaded serial 2")
    eq(server.dig("+short", ZONE, "SOA").split()[2], "2")


def stop_with_a_client_connected(server):
    with socket.create_connection((HOST, server.port)):
        server.process.terminate()
        eq(server.process.wait(30), 0)


CHECKS = [
    start,
    udp,
    tcp,
    tcp_kept_open,
    clients_at_once,
    long_answer_moves_to_tcp,
    zone_transfer,
    missing_and_foreign_names,
    survives_clients_that_leave,
    reload_on_sighup,
    stop_with_a_client_connected,
]

with tempfile.TemporaryDirectory() as scratch:
    named = Server(Path(scratch))
    try:
        for check in CHECKS:
            check(named)
            print("ok", check.__name__, flush=True)
    except BaseException:
        print(*named.log().splitlines()[-30:], sep="\n", flush=True)
        raise
    finally:
        named.process.kill()
        named.process.wait()
