"""Without credentials, whatever listens answers only the user who started it."""

import codecs
import contextlib
import http.client
import json
import os
import select
import shutil
import socket
import ssl
import stat
import subprocess
import unittest
import warnings

import http_support
import pg_support
import support
from cluster_support import HEADER, PATIENCE, ClusterTest, open_files, readings, sampled
from wire_support import Peer

NOBODY = 65534
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")


@contextlib.contextmanager
def as_nobody():
    """Sockets made meanwhile belong to the user nobody."""
    codecs.lookup("idna")  # sockets load it late, and that user may not reach Python's library
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


def routes():
    """Pairs of where a server listens and where its client connects."""
    yield "127.0.0.1", "127.0.0.1"
    yield "127.0.0.2", "127.0.0.2"
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return
    yield "[::1]", "::1"
    yield "127.0.0.1", "::ffff:127.0.0.1"


def ask(host, port, method, path, body=None, **headers):
    with contextlib.closing(http.client.HTTPConnection(host, port, timeout=PATIENCE)) as client:
        client.request(method, path, body, {"Host": "localhost", **headers})
        response = client.getresponse()
        return response.status, response.read().decode()


def log_in(host, port):
    """The PostgreSQL server's first message."""
    with socket.create_connection((host, port), PATIENCE) as client:
        client.sendall(pg_support.message("", (3 << 16).to_bytes(4, "big"), "user", "root", ""))
        with client.makefile("rb") as answer:
            head = answer.read(5)
            return chr(head[0]), answer.read(int.from_bytes(head[1:], "big") - 4)


class AccessTest(ClusterTest):
    def serve(self, *flags, address=0):
        return self.enterContext(http_support.Server(
            "serve", "--db", "db", "--http", address, *flags, cwd=self.folder))

    def free_port(self):
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]


@needs_root
class AnotherUser(AccessTest):
    def test_the_postgresql_port_names_the_password(self):
        for listen, host in routes():
            with self.subTest(host), pg_support.Server(self.folder, address=f"{listen}:0") as pg:
                self.assertEqual(log_in(host, pg.port), ("R", bytes(4)))
                with as_nobody():
                    kind, body = log_in(host, pg.port)
                self.assertEqual(kind, "E")
                error = pg_support.fields(body)
                self.assertEqual(error["C"], "28000")
                self.assertIn("another user's", error["M"])
                self.assertIn("--password-file", error["H"])

    def check_http(self, host, port):
        self.assertEqual(ask(host, port, "POST", "/v1/query", "SELECT 1")[0], 200)
        with as_nobody():
            self.assertEqual(ask(host, port, "GET", "/health")[0], 200)
            for request in [("POST", "/v1/query"), ("POST", "/v1/tables/t"), ("GET", "/metrics")]:
                status, text = ask(host, port, *request)
                self.assertEqual(status, 403)
                self.assertIn("--token-file", json.loads(text)["error"]["hint"])

    def test_the_http_port_names_the_token(self):
        for listen, host in routes():
            with self.subTest(host), self.serve(address=f"{listen}:0") as server:
                self.check_http(host, server.port)

    def test_so_does_explore(self):
        with http_support.Server("explore", self.write("a.csv", "time,x\n1,2\n")) as server:
            self.check_http("127.0.0.1", server.port)

    def test_credentials_let_anybody_in(self):
        self.write("secret", "word\n").chmod(0o600)
        with self.serve("--token-file", "secret") as server, as_nobody():
            status, _ = ask("127.0.0.1", server.port, "POST", "/v1/query", "SELECT 1",
                            Authorization="Bearer word")
        self.assertEqual(status, 200)
        with pg_support.Server(self.folder, "--password-file", "secret") as pg, as_nobody():
            self.assertIn(b"SCRAM-SHA-256", log_in("127.0.0.1", pg.port)[1])

    def run_as_nobody(self, program, *arguments):
        self.folder.chmod(0o755)
        for path in self.folder.glob("*.yaml"):
            path.chmod(0o644)
        copy = shutil.copy(program, self.folder)  # the build may be out of that user's reach
        return subprocess.run([copy, *arguments], cwd=self.folder, user=NOBODY, group=NOBODY,
                              capture_output=True, text=True, timeout=PATIENCE)

    def test_a_worker_names_the_keys(self):
        self.write("a.csv", HEADER + "".join(readings(100))).chmod(0o644)
        cluster = self.new_cluster(1).start()
        worker = cluster.workers[0]
        for port in worker.control_port, worker.shuffle_port:
            with as_nobody():
                self.assertRaises(ConnectionRefusedError, Peer.connect, port)
        for command in [(support.TERCET, "query", *cluster.flags, sampled("'a.csv'")),
                        (support.TERCET, "cluster", "status", cluster.path),
                        (support.WORKER, "--config", cluster.path, "--name", "w1", "--check")]:
            done = self.run_as_nobody(*command)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, "w1 .*refused.*keys.*another user")
        self.assertNotIn("started", worker.log())
        self.succeed("cluster", "status", cluster.path)

    def test_another_users_port_is_told_nothing(self):
        self.write("a.csv", HEADER + "".join(readings(100)))
        cluster = self.new_cluster(1)
        cluster.write()
        with as_nobody():
            listener = socket.create_server(("127.0.0.1", cluster.workers[0].control_port))
        with listener:
            query = self.begin("query", *cluster.flags, sampled("'a.csv'"))
            # A refused link tries again with its next message.
            while query.poll() is None:
                if not select.select([listener], [], [], 0.05)[0]:
                    continue
                with as_nobody():
                    connection, _ = listener.accept()
                with connection, contextlib.suppress(ConnectionError):
                    connection.settimeout(PATIENCE)
                    connection.sendall(b"\xff" + bytes(8) + b"\x7f")
                    self.assertEqual(connection.recv(64), b"")
            self.assertRegex(self.end(query, 1).stderr, "w1 .*another user")

    def test_an_insecure_worker_answers_anybody(self):
        cluster = self.new_cluster(1, insecure=True).start()
        done = self.run_as_nobody(support.TERCET, "cluster", "status", cluster.path)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_only_the_owner_subscribes(self):
        port, name = self.free_port(), f"tercet-test-{os.getpid()}"
        self.serve("--publish", f"tcp://127.0.0.1:{port}", "--publish", "ipc://rows",
                   "--publish", f"ipc://@{name}")
        self.folder.chmod(0o755)
        (self.folder / "rows").chmod(0o777)
        for family, address in [(socket.AF_INET, ("127.0.0.1", port)),
                                (socket.AF_UNIX, str(self.folder / "rows")),
                                (socket.AF_UNIX, f"\0{name}")]:
            with self.subTest(address):
                with socket.socket(family) as own:
                    own.connect(address)
                    Peer(own, b"SUB")
                with as_nobody(), socket.socket(family) as other:
                    other.connect(address)
                    self.assertRaisesRegex(ConnectionRefusedError, "keys", Peer, other, b"SUB")

    def test_the_sockets_behind_a_worker_admit_no_other_process(self):
        worker = self.new_cluster(1).start().workers[0]
        held = open_files(worker.process.pid)
        with open("/proc/net/unix") as table:
            names = {row[7] for row in map(str.split, table)
                     if len(row) > 7 and f"socket:[{row[6]}]" in held}
        self.assertEqual(len(names), 2)
        for name in names:
            with as_nobody(), socket.socket(socket.AF_UNIX) as other:
                other.connect("\0" + name[1:])
                self.assertRaises(ConnectionError, Peer, other, b"DEALER")


class Files(AccessTest):
    def publish(self, path):
        return "query", "--db", "other", "--publish", f"ipc://{path}", "CREATE STREAM s (x int)"

    def test_publishing_deletes_no_file(self):
        self.write("data.csv", "x\n1\n")
        (self.folder / "link").symlink_to("nowhere")
        for path in "data.csv", "link":
            self.assertIn("is not a socket", self.refuse(*self.publish(path)))
        self.assertEqual((self.folder / "data.csv").read_text(), "x\n1\n")
        self.assertTrue((self.folder / "link").is_symlink())

    def test_publishing_takes_no_live_socket(self):
        self.serve("--publish", "ipc://rows")
        self.assertIn("in use", self.refuse(*self.publish("rows")))
        with socket.socket(socket.AF_UNIX) as subscriber:
            subscriber.connect(str(self.folder / "rows"))
            Peer(subscriber, b"SUB")

    def test_publishing_replaces_an_abandoned_socket_and_removes_its_own(self):
        with socket.socket(socket.AF_UNIX) as abandoned:
            abandoned.bind(str(self.folder / "rows"))
        self.succeed(*self.publish("rows"))
        self.assertFalse((self.folder / "rows").exists())

    def test_publishing_leaves_a_file_that_took_the_place_of_its_socket(self):
        with self.serve("--publish", "ipc://rows"):
            (self.folder / "rows").unlink()
            self.write("rows", "mine")
        self.assertEqual((self.folder / "rows").read_text(), "mine")

    def test_a_new_database_is_closed_to_other_users(self):
        self.addCleanup(os.umask, os.umask(0o022))
        (self.folder / "shared").mkdir(0o750)
        for name, mode in ("new", 0o700), ("shared", 0o750):
            self.succeed("query", "--db", name, "CREATE TABLE t (x int)")
            self.assertEqual(stat.S_IMODE((self.folder / name).stat().st_mode), mode)


class Tls(AccessTest):
    def shake_hands(self, port, version, is_postgresql):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.folder / "cert")
        context.set_ciphers("ALL:@SECLEVEL=0")
        with warnings.catch_warnings(action="ignore"):
            context.minimum_version = context.maximum_version = version
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as plain:
            if is_postgresql:
                plain.sendall(pg_support.message("", (80877103).to_bytes(4, "big")))
                self.assertEqual(plain.recv(1), b"S")
            context.wrap_socket(plain, server_hostname="localhost").close()

    def test_both_ports_need_version_1_2(self):
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
                       "-keyout key -out cert -subj /CN=localhost".split(), cwd=self.folder,
                       check=True, capture_output=True)
        pg_port = self.free_port()
        server = self.serve("--pg", pg_port, "--tls-cert", "cert", "--tls-key", "key")
        for port in pg_port, server.port:
            for version in ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3:
                self.shake_hands(port, version, port == pg_port)
            for version in ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1:
                with self.assertRaises((ssl.SSLError, ConnectionError)):
                    self.shake_hands(port, version, port == pg_port)


class Crowds(AccessTest):
    def connect(self, server, sent=b""):
        client = self.enterContext(socket.create_connection(("127.0.0.1", server.port), PATIENCE))
        client.sendall(sent)
        return client

    def begin_request(self, server):
        """Sends all but the body. Gives the connection and the status of the first answer."""
        client = self.connect(server, b"POST /v1/query HTTP/1.1\r\nHost: localhost\r\n"
                                      b"Content-Length: 8\r\nExpect: 100-continue\r\n\r\n")
        return client, int(client.recv(4096).split()[1])

    def test_idle_connections_make_room(self):
        server = self.serve("--max-connections", 1)
        busy, _ = self.begin_request(server)
        oldest = self.connect(server)
        for i in range(400):
            self.connect(server, b"GET /health HTTP/1.1\r\n" if i % 2 else b"")
        self.assertEqual(server.request("GET", "/health").status, 200)
        self.assertEqual(oldest.recv(1), b"")
        self.assertEqual(server.rows("SELECT true"), [[True]])
        busy.sendall(b"SELECT 1")
        self.assertIn(b" 200 ", busy.recv(4096))

    def test_too_many_requests_get_503_and_health_still_answers(self):
        server = self.serve("--max-connections", 1)
        begun = [self.begin_request(server) for _ in range(200)]
        self.assertEqual([status for _, status in begun], [100] * 33 + [503] * 167)
        self.assertEqual(server.request("GET", "/health").status, 200)
        for client, _ in begun:
            client.close()
        http_support.wait_for(lambda: server.post("SELECT 1").status == 200)
