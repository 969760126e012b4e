"""What becomes of the statements of a client that does not wait for their answers."""

import socket

import pg_support
import support
from cluster_support import wait_until
from pg_support import Client, message


class HangingUp(support.TercetTest):
    SLOW = "SELECT sum(n % 7) FROM generate_series(1, 3000000) AS g (n)"
    INSERT = "INSERT INTO t VALUES (1, 'x')"

    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.client = self.enterContext(Client(self.server))
        self.client.query("CREATE TABLE t (a INT, b TEXT)")

    def extended(self, sql):
        return (message("P", "", sql, bytes(2)) + message("B", "", "", bytes(6))
                + message("E", "", bytes(4)))

    def leave_after(self, data):
        """Returns once the server has closed the connection too."""
        with Client(self.server) as client:
            client.socket.sendall(data)
            client.socket.shutdown(socket.SHUT_WR)
            client.input.read()

    def count(self):
        return int(dict(self.client.query("SELECT count(*) FROM t"))["D"][6:])

    def test_what_came_before_the_end_runs(self):
        insert, slow, sync = message("Q", self.INSERT), message("Q", self.SLOW), message("S")
        for name, data in {
            "alone": insert,
            "slow": message("Q", f"INSERT INTO t (a) {self.SLOW}"),
            "after a query": slow + insert,
            "far behind a query": slow + message("Q", f"{self.INSERT} -- {'x' * 70000}"),
            "in a query's message": message("Q", f"{self.SLOW}; {self.INSERT}"),
            "in a transaction": message("Q", "BEGIN") + insert + slow + message("Q", "COMMIT"),
            "extended": slow + self.extended(self.INSERT) + sync,
            "before a query": slow + self.extended(self.INSERT) + self.extended(self.SLOW) + sync,
            "copy": slow + message("Q", "COPY t FROM STDIN") + message("d", b"1\tx\n")
            + message("c"),
        }.items():
            for end in message("X"), b"":
                with self.subTest(name, end=end):
                    before = self.count()
                    self.leave_after(data + end)
                    self.assertEqual(self.count(), before + 1)

    def test_what_was_not_finished_is_dropped(self):
        for data in (message("Q", f"BEGIN; {self.INSERT}"), self.extended(self.INSERT),
                     message("Q", "COPY t FROM STDIN") + message("d", b"1\tx\n"),
                     message("Q", f"SELECT 1 / 0; {self.INSERT}")):
            self.leave_after(data + message("X"))
        self.assertEqual(self.count(), 0)

    def test_answers_that_cannot_be_delivered_stop_nothing(self):
        with Client(self.server) as client:
            client.socket.sendall(message("Q", self.SLOW) + message("Q", self.INSERT) * 20
                                  + message("X"))
        wait_until(lambda: self.count() == 20, "all the rows")

    def test_a_query_that_nothing_follows_is_cancelled(self):
        endless = "SELECT sum(n % 7) FROM generate_series(1, 1000000000000) AS g (n)"
        for data in message("Q", endless), self.extended(endless) + message("S"):
            self.leave_after(data + message("X"))
        self.assertEqual(self.count(), 0)
