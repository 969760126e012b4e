"""Workers that refuse each other for a while, as when keys are changed one worker at a time."""

import time

import pg_support
import support
from cluster_support import HEADER, ClusterTest, readings, sampled

SQL = sampled("'a.csv'")


class Rotation(ClusterTest):
    def setUp(self):
        super().setUp()
        self.write("a.csv", HEADER + "".join(readings(3000)))

    def restart(self, worker):
        worker.stop()
        worker.start()

    def states(self, done):
        return [row[1] for row in support.parse_csv(done.stdout)[1:]]

    def test_a_refused_worker_is_reported_and_connects_again(self):
        cluster = self.new_cluster(2, keys=True, heartbeat_timeout="2s")
        first, second = cluster.workers
        # The second worker starts with a file that has another key for the first.
        right = dict(first.settings)
        first.settings.update(cluster.new_keys("old"))
        second.config = self.folder / "old.yaml"
        cluster.write(second.config)
        first.settings = right
        cluster.start()
        during = support.run("cluster", "status", cluster.path)
        support.run("query", *cluster.flags, SQL, cwd=self.folder)
        second.wait_for("whose key is not allowed")

        second.config = cluster.path
        self.restart(second)
        done = self.succeed("query", *cluster.flags, SQL)
        self.assertEqual((done.stdout, done.stderr), (self.succeed("query", SQL).stdout, ""))
        self.assertEqual(self.states(self.succeed("cluster", "status", cluster.path)), ["up"] * 2)
        self.assertEqual((during.returncode, self.states(during)), (1, ["cut off"] * 2))
        self.assertIn("worker w1 cannot reach worker w2", during.stderr)

    def test_a_refused_session_connects_again(self):
        cluster = self.new_cluster(1, keys=True)
        worker = cluster.workers[0]
        right = cluster.settings["coordinator"]
        cluster.settings["coordinator"] = cluster.new_keys("old")
        cluster.write()
        cluster.start()
        cluster.settings["coordinator"] = right
        cluster.write()
        with pg_support.Server(self.folder, *cluster.flags, "--root", ".") as server, \
                pg_support.Client(server) as client:
            self.assertIn("refused", pg_support.fields(dict(client.query(SQL))["E"])["M"])
            self.restart(worker)
            self.assertEqual({kind for kind, _ in client.query(SQL)}, set("TDC"))

    def test_uptime_counts_the_time_that_a_worker_was_idle(self):
        cluster = self.new_cluster(1).start()
        time.sleep(3)  # a lower bound, which a slow machine only raises
        header, row = support.parse_csv(self.succeed("cluster", "status", cluster.path).stdout)
        self.assertGreaterEqual(int(row[header.index("uptime_s")]), 3)
