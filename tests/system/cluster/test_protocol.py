"""Workers and coordinators that meet a peer which is faulty, or of another version."""

import random
import socket
import threading

from cluster_support import ClusterTest, wait_until
from wire_support import CREDIT, FLOW, PROTOCOL, REPORT, START, STEER, Peer, pack, unpack

SQL = "SELECT * FROM 'a.csv'"
FAILED = 5


def start(attempt, kind=2, plan=b"", member=0, piece=(0, 0, 1, 0, 0), timeout_ms=60000):
    work = pack((1, kind), (2, 1), (3, plan))
    body = pack((1, work), (2, pack((1, b"w1"), (2, 1), (3, 0))), (3, member),
                (4, pack(*enumerate(piece, 1))), (5, timeout_ms), (6, 0))
    return pack((1, PROTOCOL), (4, attempt), (START, body))


class Protocol(ClusterTest):
    def setUp(self):
        super().setUp()
        self.write("a.csv", "n\n1\n2\n")
        self.cluster = self.new_cluster(1)
        self.worker = self.cluster.workers[0]

    def connect(self, port):
        peer = Peer.connect(port)
        self.addCleanup(peer.close)
        return peer

    def expect_service(self):
        self.assertEqual(self.query(SQL, *self.cluster.flags), [["n"], ["1"], ["2"]])

    def test_a_worker_survives_malformed_messages(self):
        self.cluster.start()
        chance = random.Random(1)
        for port in [self.worker.control_port, self.worker.shuffle_port]:
            with socket.create_connection(("127.0.0.1", port)) as stranger:
                stranger.sendall(b"GET / HTTP/1.1\r\n\r\n")
            peer = self.connect(port)
            peer.send(b"")
            peer.send(*[b"frame"] * 9)
            for _ in range(200):
                peer.send(chance.randbytes(chance.randrange(60)))
                peer.send(pack((1, PROTOCOL), (chance.choice([START, STEER, CREDIT, FLOW]),
                                               chance.randbytes(chance.randrange(20)))))
        self.worker.wait_for("ignored a malformed message")
        self.expect_service()

    def test_a_task_that_makes_no_sense_fails_alone(self):
        self.cluster.start()
        peer = self.connect(self.worker.control_port)
        tasks = [{"plan": b"\xff\xff"}, {}, {"kind": 77}, {"member": 9}, {"timeout_ms": 0},
                 {"piece": (0, 5, 0, 0, 0)}]
        for attempt, settings in enumerate(tasks):
            peer.send(start(attempt, **settings))
            self.assertEqual(unpack(unpack(peer.receive())[REPORT])[1], FAILED, settings)
        self.expect_service()

    def test_a_message_over_the_limit_closes_its_connection(self):
        self.cluster.start()
        peer = self.connect(self.worker.control_port)
        peer.socket.sendall(b"\x02" + (17 << 20).to_bytes(8, "big"))
        self.assertRaises(ConnectionResetError, peer.receive)
        self.expect_service()

    def test_a_query_is_dropped_when_its_coordinator_falls_silent(self):
        self.cluster.start()
        peer = self.connect(self.worker.control_port)
        peer.send(start(1, kind=1, timeout_ms=500))
        self.worker.wait_for(r"stage 1 \(discover\) attempt 1: dropped: its coordinator has gone")
        wait_until(lambda: peer.status()[6] == 0, "the task to end")
        self.assertEqual(peer.status()[1], b"w1")

    def test_a_worker_refuses_another_version(self):
        self.cluster.start()
        peer = self.connect(self.worker.control_port)
        peer.send(pack((1, PROTOCOL + 1), (2, b"9.9.9"), (START, 12345)))
        answer = unpack(peer.receive())
        self.assertEqual((answer[1], REPORT in answer), (PROTOCOL, False))
        self.worker.wait_for(rf"protocol {PROTOCOL + 1} \(Tercet 9.9.9\).* protocol {PROTOCOL} ")

    def test_a_coordinator_refuses_another_version(self):
        listener = socket.create_server(("127.0.0.1", self.worker.control_port))
        self.addCleanup(listener.close)

        def answer():
            peer = Peer(listener.accept()[0], b"ROUTER")
            self.addCleanup(peer.close)
            peer.receive()
            peer.send(pack((1, PROTOCOL + 1), (2, b"9.9.9")))
        threading.Thread(target=answer, daemon=True).start()
        self.assertRegex(self.refuse("query", *self.cluster.flags, SQL),
                         rf"worker w1 speaks protocol {PROTOCOL + 1} \(Tercet 9.9.9\)"
                         rf".* protocol {PROTOCOL} ")

    def test_a_worker_refuses_a_task_for_another(self):
        self.cluster.start()
        self.worker.settings["name"] = "other"
        self.cluster.write()
        self.assertIn("worker other: its address is answered by w1",
                      self.refuse("query", *self.cluster.flags, SQL))
