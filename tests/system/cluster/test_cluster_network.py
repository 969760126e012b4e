"""A cluster with keys across network namespaces, in which links are cut."""

import os
import random
import shutil
import subprocess

import support
from cluster_support import HEADER, ClusterTest, sampled

TIMEOUT = "8s" if support.SANITIZED else "3s"
TOOLS = ["unshare", "nsenter", "ip", "tc"]


class Namespace:
    """Lasts as long as a process that waits for the end of its input, so that none is left over."""

    def __init__(self, stack):
        self.holder = stack.enter_context(subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; read line"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert self.holder.stdout.readline(), "no namespace was made"
        self.enter = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]

    def run(self, *commands):
        subprocess.run([*self.enter, "sh", "-ec", "\n".join(commands)], check=True)


class CutLinks(ClusterTest):
    def setUp(self):
        super().setUp()
        if os.geteuid() != 0 or not all(map(shutil.which, TOOLS)):
            self.skipTest(f"network namespaces need root and {', '.join(TOOLS)}")
        trial = "ip link add name hub type bridge; ip link add name a1 type veth peer name a2;" \
                "tc qdisc add dev a1 root tbf rate 1mbit burst 8k latency 50ms"
        if subprocess.run(["unshare", "--net", "sh", "-ec", trial], capture_output=True).returncode:
            self.skipTest("this machine does not allow network namespaces with bridges")
        # Values that do not pack, so that the cut comes while they are being sent.
        chance = random.Random(1)
        self.write("a.csv", HEADER + "".join(
            f"{i},d{chance.randrange(60)},{chance.random()}\n" for i in range(150000)))

    def build(self, name, third):
        """Three workers around the coordinator's bridge. Sending takes w3 some seconds."""
        entries = [{"control": f"tcp://10.77.0.{n}:7101", "shuffle": f"tcp://10.77.0.{n}:7201"}
                   for n in (1, 2, 3)]
        entries[2].update(third)
        cluster = self.new_cluster(entries, name=f"{name}.yaml", keys=True,
                                   heartbeat_timeout=TIMEOUT)
        hub = Namespace(cluster)
        hub.run("ip link add name hub type bridge", "ip address add 10.77.0.9/24 dev hub",
                "ip link set hub up")
        for n, worker in enumerate(cluster.workers, 1):
            space = Namespace(cluster)
            hub.run(f"ip link add name to{n} type veth peer name out netns {space.holder.pid}",
                    f"ip link set to{n} master hub up")
            space.run(f"ip address add 10.77.0.{n}/24 dev out", "ip link set out up")
            worker.wrapper = space.enter
        space.run("tc qdisc add dev out root tbf rate 1mbit burst 8k latency 50ms")
        return cluster.start(), hub, space

    def test_a_cut_is_worked_around_or_named(self):
        expected = self.succeed("query", sampled("'a.csv'")).stdout

        def check(name, cut, table, status, message):
            cluster, hub, third = self.build(name, {"tables": {"t": "a.csv"}})
            query = self.begin("query", *cluster.flags, sampled(table), wrapper=hub.enter)
            cluster.workers[2].wait_for(r"\(shuffle\) attempt \d+: scanning")
            third.run(cut)
            done = self.end(query, status)
            self.assertEqual(done.stdout, "" if status else expected)
            self.assertRegex(done.stderr, message)
            if status == 0:
                cluster.workers[2].wait_for(r"\(shuffle\) attempt \d+: (dropped|failed|done)")

        self.side_by_side(check, [
            ("whole", "ip link set out down", "'a.csv'", 0, "worker w3 does not answer"),
            ("pair", "ip route add blackhole 10.77.0.1", "'a.csv'", 0,
             "worker w3 does not answer worker w1|worker w1 does not answer worker w3"),
            ("shard", "ip link set out down", "t", 1, "worker w3 .*only it has its shard of t"),
        ])
