"""Who may use a worker, and what it may read."""

import os
import stat
import subprocess
from pathlib import Path

from cluster_support import HEADER, PATIENCE, ClusterTest, open_files, readings, sampled
from wire_support import Peer

SQL = sampled("'a.csv'")


class AccessTest(ClusterTest):
    def setUp(self):
        super().setUp()
        self.write("a.csv", HEADER + "".join(readings(3000)))

    def refuse_to_start(self, worker, status=1):
        worker.launch()
        self.assertEqual(worker.process.wait(PATIENCE), status, worker.log())
        worker.kill()
        return worker.log()


class Keys(AccessTest):
    def test_keygen_keeps_the_secret_and_overwrites_nothing(self):
        public = self.succeed("keygen", "k").stdout
        secret = (self.folder / "k").read_text()
        self.assertEqual([len(public), len(secret), public != secret], [41, 41, True])
        self.assertEqual(stat.S_IMODE((self.folder / "k").stat().st_mode), 0o600)
        self.assertIn("exists", self.refuse("keygen", "k"))
        self.assertEqual((self.folder / "k").read_text(), secret)
        self.refuse("keygen", status=2)

    def test_the_right_keys_give_the_same_rows(self):
        cluster = self.new_cluster(3, keys=True).start()
        self.assertEqual(self.query(SQL, *cluster.flags, "--verify"), self.query(SQL))

    def test_a_coordinator_that_is_not_listed_is_refused(self):
        cluster = self.new_cluster(1, keys=True).start()
        worker = cluster.workers[0]
        own = {key: worker.settings[key] for key in ["public_key", "secret_key_file"]}
        for keys in [cluster.new_keys("stranger"), own]:
            cluster.settings["coordinator"] = keys
            cluster.write()
            self.assertRegex(self.refuse("query", *cluster.flags, SQL), "w1 .*refused.*keys")
        worker.wait_for("refused 127.0.0.1, whose key is not allowed")
        self.assertNotIn("started", worker.log())

    def test_a_coordinator_without_keys_is_refused(self):
        cluster = self.new_cluster(1, keys=True).start()
        worker = cluster.workers[0]
        del cluster.settings["coordinator"]
        worker.settings.update(public_key=None, secret_key_file=None)
        cluster.write()
        self.assertRegex(self.refuse("query", *cluster.flags, SQL), "w1 .*refused.*keys")
        for port in [worker.control_port, worker.shuffle_port]:
            self.assertRaises(ConnectionError, Peer.connect, port)
        self.assertNotIn("started", worker.log())

    def test_a_worker_with_another_key_or_none_is_given_nothing(self):
        def check(name, has_keys):
            cluster = self.new_cluster(1, name=f"{name}.yaml", keys=has_keys).start()
            cluster.settings.setdefault("coordinator", cluster.new_keys("new"))
            cluster.workers[0].settings.update(cluster.new_keys("expected"))
            cluster.write()
            self.assertRegex(self.refuse("query", *cluster.flags, SQL), "w1 .*refused.*keys")
            self.assertNotIn("started", cluster.workers[0].log())
        self.side_by_side(check, [("other", True), ("none", False)])

    def test_a_secret_key_must_be_there_fit_and_be_private(self):
        cluster = self.new_cluster(1, keys=True)
        worker = cluster.workers[0]
        secret = worker.settings["secret_key_file"]
        secret.chmod(0o644)
        self.assertIn("open to every user", self.refuse_to_start(worker))
        secret.unlink()
        self.assertIn(secret.name, self.refuse_to_start(worker))
        public = self.succeed("keygen", secret).stdout.strip()
        self.assertIn(public, self.refuse_to_start(worker))
        secret.write_text("not a key\n")
        self.assertIn("does not hold a secret key", self.refuse_to_start(worker, status=2))
        del cluster.settings["coordinator"]["secret_key_file"]
        cluster.write()
        self.assertIn("no secret_key_file for the coordinator",
                      self.refuse("query", *cluster.flags, SQL, status=2))

    def test_without_keys_a_worker_stays_on_loopback(self):
        cluster = self.new_cluster([{"listen": "0.0.0.0"}])
        self.assertRegex(self.refuse_to_start(cluster.workers[0]),
                         "beyond loopback, without keys\nhint: .*insecure: true")

    def test_insecure_lets_it_listen_anywhere(self):
        apart = ["unshare", "--net"]
        if subprocess.run(["sh", "-c", "unshare --net true"], capture_output=True).returncode:
            self.skipTest("a network namespace needs root")
        worker = self.new_cluster([{"listen": "0.0.0.0"}], insecure=True).workers[0]
        worker.wrapper = apart
        worker.start()
        self.assertIn("without keys", worker.log())

    def test_the_workers_of_a_command_need_its_secret(self):
        os.mkfifo(self.folder / "in.csv")
        query = self.begin("query", "--workers", 1, f"SELECT * FROM 'in.csv'; {SQL}")
        with open(self.folder / "in.csv", "w") as pipe:
            ports = listening_ports(query.pid)
            self.assertEqual(len(ports), 2)
            for port in ports:
                self.assertRaises(ConnectionError, Peer.connect, port)
                self.assertRaises(ConnectionError, Peer.connect, port, password=b"0" * 64)
            pipe.write("n\n1\n")
        self.assertEqual(self.end(query).stdout, "n\n1\n" + self.succeed("query", SQL).stdout)


def listening_ports(pid):
    """Those on loopback whose sockets the process holds."""
    held = open_files(pid)
    rows = map(str.split, Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:])
    return [int(row[1][9:], 16) for row in rows
            if row[3] == "0A" and row[1].startswith("0100007F") and f"socket:[{row[9]}]" in held]


class Roots(AccessTest):
    def test_nothing_outside_is_read(self):
        inside = self.write("data/in.csv", "n\n1\n")
        self.write("data-private/out.csv", "n\n2\n")
        (inside.parent / "file.csv").symlink_to(self.folder / "a.csv")
        (inside.parent / "folder").symlink_to(self.folder / "data-private")
        (self.folder / "to-inside.csv").symlink_to(inside)
        cluster = self.new_cluster([{"roots": "data"}]).start()
        for path in ["a.csv", "data/../a.csv", "data-private/out.csv", "data/file.csv",
                     "data/folder/out.csv", "data/folder/../a.csv", "data*/[io]*.csv"]:
            with self.subTest(path):
                self.assertRegex(self.refuse("query", *cluster.flags, f"SELECT * FROM '{path}'"),
                                 "error: worker w1: .* is outside the roots")
        for path in ["data/in.csv", "data-private/../data/in.csv", "to-inside.csv"]:
            self.assertEqual(self.query(f"SELECT * FROM '{path}'", *cluster.flags), [["n"], ["1"]])

    def test_shards_lie_under_the_roots_too(self):
        self.write("data/in.csv", "n\n1\n")
        cluster = self.new_cluster([{"roots": "data", "tables": {"t": "data/../a.csv"}}]).start()
        self.assertIn("outside the roots", self.refuse("query", *cluster.flags, "SELECT * FROM t"))

    def test_without_roots_only_the_folders_of_shards_are_read(self):
        self.write("data/in.csv", "n\n1\n")
        cluster = self.new_cluster([{"roots": None, "tables": {"t": "data/*.csv"}}]).start()
        self.assertEqual(self.query("SELECT * FROM t", *cluster.flags), [["n"], ["1"]])
        self.assertIn("outside the roots", self.refuse("query", *cluster.flags, SQL))
