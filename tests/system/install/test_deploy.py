"""The cluster files that deploy/ holds or makes."""

import os
import subprocess

import support
from cluster_support import HEADER, ClusterTest, readings, sampled, wait_until

DEPLOY = support.ROOT / "deploy"


class Deploy(ClusterTest):
    def new_cluster_script(self, *arguments):
        return subprocess.run([DEPLOY / "new-cluster", *arguments], cwd=self.folder, text=True,
                              env={"PATH": f"{support.BUILD}:{os.environ['PATH']}"},
                              capture_output=True)

    def on_free_ports(self, path, ports):
        """A copy of a cluster file that stays on loopback, and clear of real workers."""
        spare = self.new_cluster(0, name="spare.yaml")
        text = path.read_text().replace("0.0.0.0", "127.0.0.1")
        for port in ports:
            text = text.replace(f":{port}", f":{spare.reserve_port()}")
        return text

    def expect_service(self, path, table):
        command = self.begin("cluster", "run", path)
        wait_until(lambda: support.run("cluster", "status", path).returncode == 0, "the workers")
        self.assertEqual(self.query(sampled(table), "--cluster", path), self.query(sampled(table)))
        command.terminate()
        self.end(command)

    def test_the_local_cluster_reads_the_checkout(self):
        self.write("a.csv", HEADER + "".join(readings(300)))
        text = self.on_free_ports(DEPLOY / "cluster.yaml", [7101, 7102, 7103, 7201, 7202, 7203])
        self.expect_service(self.write("deploy/cluster.yaml", text), "'a.csv'")

    def test_a_new_cluster_works_with_its_keys(self):
        data = self.write("it's #data/a.csv", HEADER + "".join(readings(300))).parent
        done = self.new_cluster_script("config", data, "127.0.0.1")
        self.assertEqual(done.returncode, 0, done.stderr)
        config = self.folder / "config"
        (config / "127.0.0.1.key").rename(config / "worker.key")
        path = config / "cluster.yaml"
        path.write_text(self.on_free_ports(path, [7101, 7201]))
        self.expect_service(path, "'it''s #data/a.csv'")

    def test_a_mistake_leaves_nothing_and_overwrites_nothing(self):
        for hosts in [[], ["a b"], ["w1.here", "w1.there"]]:
            self.assertNotEqual(self.new_cluster_script("config", "/data", *hosts).returncode, 0)
            self.assertFalse((self.folder / "config").exists())
        kept = self.write("config/cluster.yaml", "mine")
        self.assertNotEqual(self.new_cluster_script("config", "/data", "w1").returncode, 0)
        self.assertEqual(kept.read_text(), "mine")
