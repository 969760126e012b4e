"""Real processes that die, freeze or lose their files in the middle of a query."""

import itertools
import os
import re
import signal
import unittest
from pathlib import Path

import support
from cluster_support import HEADER, ClusterTest, readings, wait_until
from relay import Relay

TIMEOUT = "8s" if support.SANITIZED else "3s"
SMALL = ("--memory-limit", "16MiB", "--threads", 1)
ROW_COUNT = 45000
EVERY_ROW = 4000


def with_notes(count, width):
    """A file whose rows take at least `width` bytes on the wire, however well numbers pack."""
    rows = "".join(readings(count, devices=60))
    return "time,device,value,note\n" + rows.replace("\n", f",{'x' * width}\n")


def sampled_rows(data, n=20):
    return (f"SELECT * FROM LTTB(DATA => {data} PARTITION BY device, TIMECOL => 'time', N => {n},"
            " LAYOUT => 'rows')")


# Each of the shuffle's nine streams carries three times its window under the SMALL budget.
TEXT = with_notes(ROW_COUNT, 100)

# For each stage: the query, the link of w3 that is held, who is at its other end, and after how
# many bytes. ZeroMQ's handshake takes 107.
STAGES = {
    "preparing": (sampled_rows("{}"), "control", "coordinator", 120),
    "shuffling": (sampled_rows("{}"), "shuffle", "workers", 20000),
    "reducing": (sampled_rows("{}", EVERY_ROW), "shuffle", "coordinator", 20000),
    "collecting": ("SELECT * FROM {}", "shuffle", "coordinator", 20000),
}


class Failures(ClusterTest):
    def setUp(self):
        super().setUp()
        self.write("a.csv", TEXT)
        self.numbers = itertools.count()

    def hold(self, stage, table="'a.csv'", flags=(), third=None, timeout=TIMEOUT):
        """Starts a query on three workers, and holds it while w3 is in that stage."""
        sql, channel, asker, hold_after = STAGES[stage]
        cluster = self.new_cluster([{}, {}, third or {}], name=f"c{next(self.numbers)}.yaml",
                                   heartbeat_timeout=timeout)
        w1, w2, w3 = cluster.workers
        relay = cluster.enter_context(Relay(getattr(w3, f"{channel}_port"), hold_after))
        w3.settings[channel] = relay.address
        detour = cluster.path.with_suffix(".detour")
        cluster.write(detour)
        if asker == "workers":
            w1.config = w2.config = detour
        else:
            cluster.flags = ("--cluster", detour)
        cluster.start(*SMALL)
        query = self.begin("query", *cluster.flags, "--stats", *flags, sql.format(table))
        relay.wait_until_holding()
        # A worker that can finish while it is held would race with whatever the test does next.
        wait_until(lambda: all(is_asleep(each.process.pid) for each in cluster.workers),
                   "the workers to wait")
        self.assertNotRegex(w3.log(), r"\((shuffle|collect)\).*: done")
        return cluster, relay, query

    def expected(self, stage, table="'a.csv'"):
        return self.succeed("query", STAGES[stage][0].format(table)).stdout

    def strike(self, cluster, relay, blow):
        victim = cluster.workers[2]
        victim.process.send_signal(blow)
        cluster.callback(victim.kill)
        relay.release()

    def expect_idle(self, cluster):
        def is_idle():
            done = support.run("cluster", "status", cluster.path)
            header, *rows = support.parse_csv(done.stdout)
            return all(row[header.index("queries")] == "0" for row in rows)
        wait_until(is_idle, "the workers to drop the query")

    def test_shared_files_outlive_a_worker_in_each_stage(self):
        expected = {stage: self.expected(stage) for stage in STAGES}

        def check(stage, blow):
            cluster, relay, query = self.hold(stage)
            self.strike(cluster, relay, blow)
            done = self.end(query)
            self.assertTrue(done.stdout == expected[stage])
            self.assertRegex(done.stderr, "worker w3 .*; going on with the others")
            stats = support.stats_of(done)
            self.assertEqual((stats["retries"] > 0, stats["rows_scanned"]), (True, ROW_COUNT))
        self.side_by_side(check, list(itertools.product(STAGES, [signal.SIGKILL, signal.SIGSTOP])))

    def test_a_worker_that_is_done_but_holds_chunks_is_missed(self):
        sql = "SET shuffle_chunk_rows = 2048;" + sampled_rows("'a.csv'")
        expected = self.succeed("query", sql).stdout

        def check(blow):
            cluster = self.new_cluster([{}, {}, {"roles": "fragment"}], name=f"{blow}.yaml",
                                       heartbeat_timeout=TIMEOUT)
            w1, w2, w3 = cluster.workers
            # Its statistics pass, and most of its chunks do not.
            relay = cluster.enter_context(Relay(w3.shuffle_port, 200000))
            w3.settings["shuffle"] = relay.address
            w1.config = w2.config = cluster.path.with_suffix(".detour")
            cluster.write(w1.config)
            cluster.start(*SMALL)
            query = self.begin("query", *cluster.flags, "--stats", sql)
            relay.wait_until_holding()
            w3.wait_for(r"\(shuffle\).*: done")
            self.strike(cluster, relay, blow)
            done = self.end(query)
            self.assertTrue(done.stdout == expected)
            self.assertRegex(done.stderr, "worker w3 .*; going on with the others")
        self.side_by_side(check, [(signal.SIGKILL,), (signal.SIGSTOP,)])

    def test_a_lost_shard_is_named_in_each_stage(self):
        # A sharded query begins with schema discovery, so that is what "preparing" holds.
        def check(stage, blow):
            cluster, relay, query = self.hold(stage, "t", third={"tables": {"t": "a.csv"}})
            self.strike(cluster, relay, blow)
            done = self.end(query, status=1)
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, "error: worker w3 .*only it has its shard of t")
        self.side_by_side(check, list(itertools.product(STAGES, [signal.SIGKILL, signal.SIGSTOP])))

    def test_a_short_freeze_costs_no_rerun(self):
        cluster, relay, query = self.hold("shuffling", timeout="1m")
        for process in cluster.workers[0].process, query:
            process.send_signal(signal.SIGSTOP)
        relay.release()
        for process in cluster.workers[0].process, query:
            process.send_signal(signal.SIGCONT)
        done = self.end(query)
        self.assertEqual(done.stdout, self.expected("shuffling"))
        self.assertEqual(support.stats_of(done)["retries"], 0)

    def test_a_stopped_reducer_holds_its_sender_back(self):
        self.write("wide.csv", with_notes(180000, 200))
        cluster = self.new_cluster([{"roles": "fragment"}, {"roles": "reducer"}],
                                   heartbeat_timeout="1m")
        sender, reducer = cluster.workers
        relay = cluster.enter_context(Relay(sender.shuffle_port, 20000))
        sender.start(*SMALL)
        sender.settings["shuffle"] = relay.address
        cluster.write()
        reducer.start()
        sql = ("SELECT * FROM M4(DATA => 'wide.csv' PARTITION BY device, TIMECOL => 'time',"
               " SIZE => 999)")
        query = self.begin("query", *cluster.flags, "--stats", sql)
        relay.wait_until_holding()
        reducer.process.send_signal(signal.SIGSTOP)
        relay.release()
        wait_until(lambda: is_asleep(sender.process.pid), "the sender to wait")
        self.assertNotIn("done", sender.log())
        reducer.process.send_signal(signal.SIGCONT)
        done = self.end(query)
        self.assertEqual(done.stdout, self.succeed("query", sql).stdout)
        # More than twice its budget went through the sender, and none of it to disk.
        stats = support.stats_of(done)
        self.assertEqual((stats["bytes_shuffled"] > 32 << 20, stats["bytes_spilled"]), (True, 0))

    def test_a_query_ends_everywhere_with_its_coordinator(self):
        def check(blow, reason):
            cluster, relay, query = self.hold("shuffling", timeout="1m" if blow == signal.SIGINT
                                              else TIMEOUT)
            query.send_signal(blow)
            self.assertEqual(self.end(query, status=-blow).stdout, "")
            for worker in cluster.workers[:2]:
                worker.wait_for(f"dropped: {reason}|cannot reach worker w3")
            relay.release()
            self.expect_idle(cluster)
            again = self.succeed("query", *cluster.flags, sampled_rows("'a.csv'"))
            self.assertEqual(again.stdout, self.expected("shuffling"))
        self.side_by_side(check, [(signal.SIGINT, "cancelled"),
                                  (signal.SIGKILL, "its coordinator has gone")])

    def test_a_timeout_cancels_everywhere(self):
        cluster = self.new_cluster(2, heartbeat_timeout="1h").start()
        frozen = cluster.workers[1].process
        frozen.send_signal(signal.SIGSTOP)
        message = self.refuse("query", *cluster.flags, "--timeout", "1s", sampled_rows("'a.csv'"))
        frozen.send_signal(signal.SIGCONT)
        self.assertIn("timeout", message)
        cluster.workers[0].wait_for("dropped: cancelled")

    def test_sigterm_ends_a_busy_worker_cleanly(self):
        cluster, relay, query = self.hold("shuffling")
        cluster.workers[2].stop()
        relay.release()
        self.assertIn("dropped: the worker is stopping", cluster.workers[2].log())
        self.assertEqual(self.end(query).stdout, self.expected("shuffling"))

    def test_a_file_that_changes_under_a_query_is_an_error(self):
        def shrink(path):
            os.truncate(path, len(TEXT) // 2)

        def replace(path):
            self.write("new.csv", TEXT.replace("d1", "e1")).replace(path)

        def check(change):
            path = self.write(f"{change.__name__}.csv", TEXT)
            _, relay, query = self.hold("preparing", f"'{path.name}'", timeout="1m")
            change(path)
            relay.release()
            done = self.end(query, status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn(f"{path.name} changed", done.stderr)
        self.side_by_side(check, [(shrink,), (replace,)])

    def test_workers_that_are_not_running_are_left_out_or_named(self):
        cluster = self.new_cluster(2)
        self.assertRegex(self.refuse("query", *cluster.flags, sampled_rows("'a.csv'")),
                         "worker w1 cannot be reached at tcp://127.0.0.1")
        cluster.workers[1].start()
        done = self.succeed("query", *cluster.flags, ";".join([sampled_rows("'a.csv'")] * 2))
        self.assertEqual(done.stdout, self.expected("shuffling") * 2)
        self.assertEqual(done.stderr.count("going on with the others"), 1)


def is_asleep(pid):
    """Whether every thread of the process waits."""
    return all(state_of(task) == "S" for task in Path(f"/proc/{pid}/task").iterdir())


def state_of(folder):
    """The letter in /proc, or None once the process has gone."""
    try:
        return re.search(r"\) (\w) ", (folder / "stat").read_text())[1]
    except OSError:
        return None


class LocalWorkers(ClusterTest):
    def start_waiting(self):
        """A command whose two workers have started, and which waits for its input."""
        os.mkfifo(self.folder / "in.csv")
        query = self.begin("query", "--workers", 2,
                           "SELECT * FROM 'in.csv'; " + sampled_rows("'a.csv'"))
        pipe = open(self.folder / "in.csv", "w")
        self.addCleanup(pipe.close)
        children = Path(f"/proc/{query.pid}/task/{query.pid}/children")
        if not children.exists():
            raise unittest.SkipTest("the kernel does not list a process's children")
        workers = [int(pid) for pid in children.read_text().split()]
        self.assertEqual(len(workers), 2)
        return query, pipe, workers

    def test_they_end_with_their_command_even_when_frozen(self):
        query, _, workers = self.start_waiting()
        wait_until(lambda: len(os.listdir(f"/proc/{workers[0]}/task")) > 1, "a worker to start")
        os.kill(workers[0], signal.SIGSTOP)
        query.kill()
        for pid in workers:
            wait_until(lambda: state_of(Path(f"/proc/{pid}")) in (None, "Z"), "a worker to end")

    def test_the_command_outlives_one_of_them(self):
        self.write("a.csv", HEADER + "".join(readings(300)))
        query, pipe, workers = self.start_waiting()
        wait_until(lambda: is_asleep(workers[1]), "a worker to start")
        os.kill(workers[1], signal.SIGKILL)
        pipe.write("n\n1\n")
        pipe.close()
        self.assertEqual(self.end(query).stdout,
                         "n\n1\n" + self.succeed("query", sampled_rows("'a.csv'")).stdout)
