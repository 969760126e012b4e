"""Debian's Prometheus, InfluxDB and VictoriaMetrics, each on loopback and in a folder of its own,
and the messages of remote write."""

import http.client
import json
import socket
import struct
import subprocess
import urllib.parse

import support
from http_support import Server, wait_for

STALE = struct.pack("<Q", 0x7ff0000000000002)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Peer:
    """A server of another project. Leaving it stops it."""

    def __init__(self, folder, command, port, ready_path):
        self.port, self.log = port, folder / "log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, cwd=folder)
        try:
            wait_for(lambda: self.is_ready(ready_path), 600)
        except BaseException:
            self.stop()
            raise

    def is_ready(self, path):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.request("GET", path).status < 300
        except ConnectionError:
            return False

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    request = Server.request

    def ask(self, method, path, **parameters):
        response = self.request(method, f"{path}?{urllib.parse.urlencode(parameters)}")
        assert response.status == 200, response.text
        return json.loads(response.text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.kill()
        self.process.wait()


def influxdb(folder):
    """With the database `db`. Debian renames the switch for usage reports, so both are set."""
    port = free_port()
    (folder / "influxdb.conf").write_text(f"""
        reporting-disabled = true
        reporting-enabled = false
        bind-address = "127.0.0.1:0"
        [meta]
        dir = "meta"
        [data]
        dir = "data"
        wal-dir = "wal"
        [monitor]
        store-enabled = false
        [http]
        bind-address = "127.0.0.1:{port}"
        log-enabled = false
        """)
    peer = Peer(folder, ["influxd", "run", "-config", "influxdb.conf"], port, "/ping")
    peer.ask("POST", "/query", q="CREATE DATABASE db")
    return peer


def victoria_metrics(folder):
    port = free_port()
    return Peer(folder, ["victoria-metrics", f"-httpListenAddr=127.0.0.1:{port}",
                         "-storageDataPath=data", "-retentionPeriod=100y"], port, "/health")


def prometheus(folder, config):
    port = free_port()
    (folder / "prometheus.yml").write_text(json.dumps(config))
    return Peer(folder, ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                         f"--web.listen-address=127.0.0.1:{port}"], port, "/-/ready")


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested(field, content):
    return varint(field << 3 | 2) + varint(len(content)) + content


def series(labels, *samples):
    """A TimeSeries in a WriteRequest. A sample is its milliseconds, and a float or its bytes."""
    parts = [nested(1, nested(1, name.encode()) + nested(2, value.encode()))
             for name, value in labels.items()]
    for time, value in samples:
        bits = value if isinstance(value, bytes) else struct.pack("<d", value)
        parts.append(nested(2, b"\x09" + bits + b"\x10" + varint(time)))
    return nested(1, b"".join(parts))


def snappy(data):
    """A block that is one literal."""
    return varint(len(data)) + (b"\xfc" + struct.pack("<I", len(data) - 1) + data if data else b"")


class AgentTest(support.TercetTest):
    def serve(self, *flags, port=0, **options):
        self.server = Server("serve", "--db", "db", "--http", port, *flags, cwd=self.folder,
                             **options)
        self.addCleanup(self.server.stop)
        return self.server

    def kill(self):
        self.server.process.kill()
        self.server.process.wait()
        self.server.output.close()

    def lines(self, sql):
        """The rows of a query as lines of CSV."""
        response = self.server.post(sql, format="csv")
        self.assertEqual(response.status, 200, response.text)
        return response.text.splitlines()[1:]

    def definition(self, table):
        return " ".join(line.strip() for line, in self.server.rows(f"SHOW CREATE TABLE {table}"))

    def post(self, path, body, status=204, headers=None):
        response = self.server.request("POST", path, body, headers)
        self.assertEqual(response.status, status, response.text)
        return json.loads(response.text) if response.text else None
