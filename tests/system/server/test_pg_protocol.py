"""`tercet serve --pg` with clients that are many, slow, gone or wrong."""

import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pg_support
import support
from cluster_support import wait_until
from pg_support import Client, fields, message

NUMBERS = "generate_series(1, 5000)"
ENDLESS = (f"SELECT count(*) FROM {NUMBERS} a, {NUMBERS} b, {NUMBERS} c, {NUMBERS} d "
           "WHERE a + b + c + d < 0")
LARGE = f"SELECT repeat('x', 4000) || n FROM {NUMBERS} n"
NONE = struct.pack(">h", 0)


def kinds(messages):
    return "".join(kind for kind, _ in messages)


def code(messages):
    return fields(dict(messages)["E"])["C"]


def cell(messages):
    return dict(messages)["D"][6:].decode()


def parse(sql, name=""):
    return message("P", name, sql, NONE)


def bind(*values, portal="", name="", binary=False):
    return message("B", portal, name, struct.pack(">hhh", 1, binary, len(values)),
                   *(struct.pack(">i", len(value)) + value for value in values), NONE)


def execute(portal="", rows=0):
    return message("E", portal, struct.pack(">i", rows))


class Served(support.TercetTest):
    flags = ()

    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder, *self.flags))
        self.client = self.connect()

    def connect(self, **options):
        return self.enterContext(Client(self.server, **options))

    def exchange(self, *messages):
        self.client.socket.sendall(b"".join(messages) + message("S"))
        return self.client.until_ready()


class Messages(Served):
    def test_a_portal_gives_its_rows_in_parts(self):
        self.assertEqual(kinds(self.exchange(
            parse("SELECT * FROM generate_series(1, 5)"), bind(portal="p"), message("D", "Pp"),
            execute("p", 2), parse("SELECT 1"), bind(), execute(), execute("p", 2), execute("p"),
            execute("p"))), "12TDDs12DCDDsDCC")
        self.assertEqual(code(self.exchange(execute("p"))), "34000")

    def test_a_portal_runs_its_statement_once(self):
        self.client.query("CREATE TABLE t (n INT)")
        self.exchange(parse("INSERT INTO t VALUES (1)"), bind(), execute(), execute())
        self.assertEqual(cell(self.client.query("SELECT count(*) FROM t")), "1")

    def test_an_open_copy_into_a_stream_commits_its_whole_rows(self):
        self.client.query("CREATE STREAM s (n INT, note TEXT); "
                          "CREATE VIEW v AS SELECT sum(n) AS total FROM s")
        writer = self.connect()
        writer.send("Q", "COPY s FROM STDIN CSV HEADER")
        self.assertEqual(writer.read()[0], "G")
        for part, total in (b'n,note\n1,a\n2,"open\n', "1"), (b'quote"\n4,b\n8', "7"):
            writer.send("d", part)
            wait_until(lambda: cell(self.client.query(
                "SELECT coalesce(max(total), 0) FROM v")) == total, "the rows")
        writer.send("d", b"x,c\n")
        error = fields(dict(writer.until_ready())["E"])
        self.assertRegex(error["M"], "3 rows committed")
        self.assertRegex(error["W"], "line 6")

    def test_a_binary_value_without_a_type_takes_its_places(self):
        values = bind(struct.pack(">q", 41), binary=True)
        answers = self.exchange(parse("SELECT 1::bigint + $1"), values, execute())
        self.assertEqual(cell(answers), "42")

    def test_nothing_is_a_statement_too(self):
        self.assertEqual(kinds(self.client.query("-- ping")), "I")
        answers = self.exchange(parse(";"), message("D", "S"), bind(), execute())
        self.assertEqual(kinds(answers), "1tn2I")

    def test_bytes_may_arrive_one_by_one(self):
        for byte in message("Q", "SELECT 'whole'"):
            self.client.socket.sendall(bytes([byte]))
        self.assertEqual(cell(self.client.until_ready()), "whole")

    def test_misuse_is_an_error_that_the_connection_survives(self):
        for messages, expected in [
            ([bind(name="absent")], "26000"),
            ([parse("SELECT 1", "s"), parse("SELECT 2", "s")], "42P05"),
            ([bind(portal="p", name="s"), bind(portal="p", name="s")], "42P03"),
            ([bind(portal=f"p{n}", name="s") for n in range(257)], "54000"),
            ([parse("SELECT 1; SELECT 2")], "42601"),
            ([parse("SELECT $2"), bind(b"1")], "08P01"),
            ([parse("SELECT $1"), bind(b"\xff")], "22021"),
            ([parse("SELECT $1::int"), bind(b"\1", binary=True)], "22P03"),
            ([message("B", "", "s", NONE, NONE, struct.pack(">hhh", 2, 0, 1)), execute()], "08P01"),
        ]:
            with self.subTest(expected):
                answers = self.exchange(*messages, parse("SELECT 1"), bind(), execute())
                self.assertEqual((kinds(answers)[-1], code(answers)), ("E", expected))
        self.assertEqual(cell(self.client.query("SELECT 1")), "1")

    def test_a_broken_message_ends_only_its_connection(self):
        for sent, expected in [
            (message("?"), "08P01"),
            (message("Q", b"no end"), "08P01"),
            (message("B", "", "", NONE, struct.pack(">hi", 1, 99), NONE), "08P01"),
            (b"Q" + struct.pack(">i", 2), "08P01"),
            (b"Q" + struct.pack(">i", 1 << 30), "54000"),
        ]:
            with self.subTest(sent), Client(self.server) as client:
                client.socket.sendall(sent)
                self.assertEqual(code(client.until_ready()), expected)
                self.assertIsNone(client.read())
        self.assertEqual(cell(self.client.query("SELECT 1")), "1")

    def test_other_protocols_are_told_so(self):
        for sent in b"GET / HTTP/1.1\r\n\r\n", message("", struct.pack(">i", 2 << 16)):
            with Client(self.server, logs_in=False) as client:
                client.socket.sendall(sent)
                self.assertEqual(code(client.until_ready()), "08P01")
        newer = self.connect(logs_in=False)
        newer.greet("_pq_.future", "1", version=3 << 16 | 2)
        self.assertEqual(newer.until_ready()[0],
                         ("v", struct.pack(">ii", 3 << 16, 1) + b"_pq_.future\0"))


class Neighbours(Served):
    flags = "--max-connections", 18, "--memory-limit", "64MiB", "--threads", 8

    def cancel(self, key):
        with Client(self.server, logs_in=False) as client:
            client.send("", struct.pack(">i", 80877102), key)
            self.assertIsNone(client.read())

    def test_many_write_at_once(self):
        def write(number):
            with Client(self.server) as client:
                return [kinds(client.query(f"INSERT INTO t VALUES ({number * 4 + n})"))
                        for n in range(4)]

        self.client.query("CREATE TABLE t (n INT)")
        with ThreadPoolExecutor(16) as pool:
            self.assertEqual(list(pool.map(write, range(16))), [["C"] * 4] * 16)
        self.assertEqual(cell(self.client.query("SELECT sum(n) FROM t")), str(sum(range(64))))

    def test_stalled_clients_hold_nobody_up(self):
        self.client.query("CREATE TABLE t (n INT)")
        reader, writer = self.connect(), self.connect()
        reader.send("Q", LARGE)
        self.assertEqual(reader.read()[0], "T")
        writer.send("Q", "COPY t FROM STDIN")
        self.assertEqual(writer.read()[0], "G")
        writer.send("d", b"1\n")
        self.connect().socket.sendall(message("Q", "SELECT 1")[:-3])
        strangers = [self.connect(logs_in=False) for _ in range(150)]

        other = self.connect()
        self.assertIsNone(strangers[0].read())
        self.assertEqual(kinds(other.query("INSERT INTO t VALUES (2); OPTIMIZE TABLE t")), "CC")
        self.assertEqual(kinds(other.query(LARGE)).count("D"), 5000)
        writer.send("c")
        self.assertEqual(dict(writer.until_ready())["C"], b"COPY 1\0")
        self.assertEqual(kinds(reader.until_ready()).count("D"), 5000)

    def test_a_client_that_vanishes_gives_back_its_place_and_commits_nothing(self):
        self.client.query("CREATE TABLE t (n INT)")
        for _ in range(16):
            self.connect()
        for last_words in [message("Q", ENDLESS), message("Q", LARGE),
                           message("Q", "COPY t FROM STDIN") + message("d", b"1\n")]:
            with self.admit_last() as client:
                client.socket.sendall(last_words)
                refused = self.connect(logs_in=False)
                refused.greet()
                self.assertEqual(code(refused.until_ready()), "53300")
                abruptly = struct.pack("ii", 1, 0)
                client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, abruptly)
        self.assertEqual(cell(self.admit_last().query("SELECT count(*) FROM t")), "0")

    def admit_last(self):
        def tries():
            self.last = self.connect(logs_in=False)
            self.last.greet()
            return "E" not in kinds(self.last.until_ready()) or self.last.__exit__()

        wait_until(tries, "a free place")
        return self.last

    def test_only_the_right_key_cancels(self):
        self.client.query("CREATE TABLE t (n INT)")
        wrong = self.client.key[:4] + bytes(byte ^ 1 for byte in self.client.key[4:])
        self.client.send("Q", "COPY t FROM STDIN")
        self.assertEqual(self.client.read()[0], "G")
        self.cancel(wrong)
        self.client.send("c")
        self.assertEqual(kinds(self.client.until_ready()), "C")
        self.client.send("Q", "COPY t FROM STDIN")
        self.assertEqual(self.client.read()[0], "G")
        self.cancel(self.client.key)
        self.assertEqual(code(self.client.until_ready()), "57014")

    def test_stopping_ends_every_connection(self):
        busy, stalled = self.connect(), self.connect()
        busy.socket.sendall(parse(ENDLESS) + bind() + message("H") + execute())
        self.assertEqual(kinds([busy.read(), busy.read()]), "12")
        stalled.send("Q", LARGE)
        self.assertEqual(stalled.read()[0], "T")
        self.assertEqual(self.server.end(self.server.process.terminate), 0, self.server.log)
        for client in self.client, busy:
            self.assertEqual(code(client.until_ready()), "57P01")
