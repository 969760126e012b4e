"""Queries on real workers give what one process gives: rows, errors, notices and counts."""

import gzip
import re

import support
from cluster_support import HEADER, ClusterTest, lttb, readings, sampled


class Agreement(ClusterTest):
    def agree(self, sql, *flags, alone=None, both=(), **options):
        """Expects the rows that one process gives, for `alone` if that needs other SQL."""
        expected = self.succeed("query", *both, alone or sql, **options)
        done = self.succeed("query", *flags, *both, "--verify", "--stats", sql, **options)
        self.assertEqual(done.stdout, expected.stdout)
        self.assertIn("verified", done.stderr)
        return done

    def agree_on_error(self, sql, *flags):
        expected = self.refuse("query", sql)
        self.assertEqual(self.refuse("query", *flags, sql), expected)
        return expected


class SharedFiles(Agreement):
    def setUp(self):
        super().setUp()
        self.rows = readings(3000)
        self.write("a.csv", HEADER + "".join(self.rows))
        self.write("b.csv", HEADER + "".join(readings(500, seed=2, first=3000)))

    def test_every_shape_of_plan(self):
        cluster = self.new_cluster(3).start()
        both = "(SELECT * FROM 'b.csv' UNION ALL SELECT * FROM 'a.csv')"
        inner = f"(SELECT value_time AS time, device, value FROM {lttb(both, 50)})"
        for sql in [
            "SELECT 1 + 1",
            "SELECT * FROM '*.csv'",
            "SELECT 1 FROM 'b.csv'",
            "SELECT * FROM 'a.csv' WHERE value > 1e9",
            f"SELECT value * 2, device FROM {both} WHERE time % 3 = 0",
            f"SELECT * FROM {both} LIMIT 30 OFFSET 490",
            f"SELECT time FROM {both} ORDER BY device DESC LIMIT 700 OFFSET 3",
            "SELECT time FROM 'b.csv' UNION ALL SELECT 7",
            sampled("'*.csv'"),
            sampled(both),
            sampled(inner, 5),
            sampled("(SELECT * FROM 'a.csv' WHERE value > 1e9)"),
            sampled("(SELECT * FROM 'a.csv' ORDER BY value LIMIT 300)"),
            f"SELECT value + 1, device AS d FROM {lttb(both)} WHERE value > 0",
            f"SELECT value FROM {lttb(both)}",
            f"{sampled(both, 3)} UNION ALL {sampled(both, 4)}",
            "SELECT * FROM M4(DATA => (SELECT time, value FROM 'a.csv'), TIMECOL => 'time',"
            " SIZE => 100)",
        ]:
            with self.subTest(sql):
                self.agree(sql, *cluster.flags)

    def test_standard_input_stays_in_the_coordinator(self):
        data = "(SELECT * FROM '-' UNION ALL SELECT * FROM 'b.csv')"
        done = self.agree(sampled(data), "--workers", 2, stdin=HEADER + "".join(self.rows))
        self.assertEqual(sum(w["rows_sent"] for w in support.stats_of(done)["workers"]), 500)

    def test_a_path_to_a_descriptor_stays_in_the_coordinator(self):
        query = self.begin("query", "--workers", 2, sampled("'/dev/stdin'"),
                           wrapper=["sh", "-c", 'exec "$@" < a.csv', "sh"])
        self.assertEqual(self.end(query).stdout, self.succeed("query", sampled("'a.csv'")).stdout)

    def test_compressed_and_json_files_are_split_too(self):
        self.write("a.csv.gz", gzip.compress((self.folder / "a.csv").read_bytes()))
        self.succeed("query", "-o", "a.jsonl", "SELECT * FROM 'a.csv'")
        for path in ["'a.csv.gz'", "'a.jsonl'"]:
            self.agree(sampled(path), "--workers", 3, alone=sampled("'a.csv'"))

    def test_an_error_beyond_a_limit_is_not_met(self):
        self.write("long.csv", HEADER + "".join(readings(90000)))
        late = "SELECT 1 / (time - 89000) AS x FROM 'long.csv'"
        every_row = lttb("'long.csv'", 90000)
        for sql in [f"{late} LIMIT 2", f"SELECT * FROM ({late} UNION ALL SELECT 2) LIMIT 2",
                    f"SELECT 1 / CASE device WHEN 'd6' THEN 0 ELSE 1 END FROM {every_row} LIMIT 2"]:
            with self.subTest(sql):
                self.agree(sql, "--workers", 2, both=["--threads", 1])
        self.agree_on_error(f"{late} ORDER BY x LIMIT 2", "--workers", 2)

    def test_roles_may_be_apart(self):
        roles = [{"roles": [role]} for role in ["fragment", "reducer", "fragment", "reducer"]]
        roles[1]["roots"] = roles[3]["roots"] = []
        cluster = self.new_cluster(roles).start()
        stats = support.stats_of(self.agree(sampled("'a.csv'"), *cluster.flags))
        sent = [worker["rows_sent"] for worker in stats["workers"]]
        received = [worker["rows_received"] for worker in stats["workers"]]
        self.assertEqual([count > 0 for count in sent], [True, False, True, False])
        self.assertEqual([count > 0 for count in received], [False, True, False, True])
        self.assertEqual([sum(sent), sum(received), stats["rows_scanned"]], [3000] * 3)
        self.assertGreater(stats["bytes_shuffled"], 3000)

    def test_workers_use_the_zone_and_the_clock_of_the_statement(self):
        self.write("t.csv", "at\n" + "2026-07-01T00:00:00Z\n" * 40)
        sql = "SET TIME ZONE 'Asia/Tokyo'; SELECT CAST(at AS STRING), now() FROM 't.csv'"
        done = self.succeed("query", "--workers", 2, "--verify", sql)
        rows = {tuple(row) for row in support.parse_csv(done.stdout)[1:]}
        self.assertEqual([text[:19] for text, _ in rows], ["2026-07-01 09:00:00"])

    def test_a_late_value_widens_the_type(self):
        rows = [f"{i},d{i % 5},{i % 89}\n" for i in range(150000)]
        rows[101234] = "101234,d4,1000.5\n"
        self.write("late.csv", HEADER + "".join(rows))
        self.assertIn("1000.5", self.agree(sampled("'late.csv'"), "--workers", 3).stdout)

    def test_the_error_is_the_one_that_one_process_reports(self):
        cluster = self.new_cluster(3).start()
        self.rows[1900] = "1900,d1,oops\n"
        self.rows[2001] = "2001,d1,1,too,many\n"
        self.write("bad.csv", HEADER + "".join(self.rows))
        self.write("early.csv", HEADER + "".join(["0,d1,1,too,many\n"] + readings(3000)))
        self.write("null.csv", HEADER + "".join(readings(100)) + ",d1,1\n")
        both = "(SELECT * FROM 'bad.csv' UNION ALL SELECT * FROM 'early.csv')"
        for sql in ["SELECT * FROM 'bad.csv'", sampled("'bad.csv'"), sampled(both),
                    sampled("'null.csv'"), "SELECT 1,\n 7 / (time - 2500) FROM 'a.csv'"]:
            with self.subTest(sql):
                self.agree_on_error(sql, *cluster.flags)
        self.agree(sampled("'a.csv'"), *cluster.flags)

    def test_skipped_rows_are_counted_once(self):
        for row in [10, 1500, 2990]:
            self.rows[row] = f"{row},d1,oops\n"
        self.write("bad.csv", HEADER + "".join(self.rows))
        alone = self.succeed("query", "--skip-bad-rows", sampled("'bad.csv'"))
        done = self.agree(sampled("'bad.csv'"), "--workers", 3, both=["--skip-bad-rows"])
        for line in alone.stderr.splitlines():
            self.assertIn(line, done.stderr)

    def test_huge_partitions_are_spread_evenly(self):
        # In one run each, so that no single fragment sees the whole picture.
        devices = ["big"] * 9000 + ["large"] * 8000 + ["fair"] * 4000
        devices += [f"small{i % 900}" for i in range(9000)]
        rows = [f"{i + 10**5},{device:_<8},1\n" for i, device in enumerate(devices)]
        self.write("skew.csv", HEADER + "".join(rows))
        stats = support.stats_of(self.agree(sampled("'skew.csv'", 3), "--workers", 3))
        for worker in stats["workers"]:
            self.assertAlmostEqual(worker["rows_received"], 10000, delta=1000)

    def test_explain_shows_the_stages(self):
        sql = f"SELECT * FROM {lttb(chr(39) + 'a.csv' + chr(39))} ORDER BY value"
        plan = self.succeed("query", "--workers", 2, f"EXPLAIN {sql}").stdout
        self.assertRegex(plan, r"(?s)Sort.*Stage 1: merge by device from reducers w1, w2"
                               r".*LTTB.*Shuffle by device from fragments w1, w2.*Scan")
        plan = self.succeed("query", "--workers", 2, f"EXPLAIN ANALYZE {sql}").stdout
        for figures in [r"scanned (\d+) rows, sent \d+ \(.*B\), [\d.]+ ms",
                        r"received (\d+) rows, returned \d+ \(.*B\), spilled 0 B, [\d.]+ ms"]:
            counts = [int(count) for count in re.findall(r"- w\d: " + figures, plan)]
            self.assertEqual((len(counts), sum(counts)), (2, 3000), plan)

    def test_workers_serve_several_queries_at_once(self):
        self.write("c.csv", HEADER + "".join(readings(40000)))
        cluster = self.new_cluster(2).start("--memory-limit", "128MiB")
        queries = [sampled("'c.csv'", n) for n in range(3, 9)]
        self.side_by_side(self.agree, [(sql, *cluster.flags) for sql in queries])
        self.assertEqual(len(set(re.findall(r"query (\w+) stage 1", cluster.workers[0].log()))), 6)

    def test_a_small_budget_spills_and_gives_the_same_bits(self):
        rows = [f"{i * 7919 % 900001},d{i % 2},{i % 1013}.5\n" for i in range(900001)]
        self.write("long.csv", HEADER + "".join(rows))
        expected = self.succeed("query", sampled("'long.csv'"))
        done = self.succeed("query", "--workers", 2, "--memory-limit", "12MiB", "--stats",
                            sampled("'long.csv'"))
        self.assertEqual(done.stdout, expected.stdout)
        self.assertGreater(support.stats_of(done)["bytes_spilled"], 0)


class Shards(Agreement):
    def hold(self, *contents):
        """A worker for each text, which only it may read. None is a shard without files."""
        entries = []
        for i, content in enumerate(contents):
            (self.folder / f"w{i}").mkdir()
            if content is not None:
                self.write(f"w{i}/s-{i}.csv", content)
            entries.append({"roots": None, "tables": {"sensors": f"w{i}/s-*.csv"}})
        return self.new_cluster(entries).start()

    def agree_with_files(self, sql, cluster, **options):
        return self.agree(sql.format("Sensors"), *cluster.flags, alone=sql.format("'w*/s-*.csv'"),
                          **options)

    def test_partitions_span_shards_of_which_some_are_empty(self):
        cluster = self.hold(None, HEADER + "".join(readings(2000, first=900)), HEADER,
                            HEADER + "".join(readings(1000, seed=2)))
        for sql in [sampled("{}"), "SELECT * FROM {}", "SELECT time FROM {} LIMIT 9 OFFSET 1995"]:
            self.agree_with_files(sql, cluster)
        done = self.agree_with_files(sampled("{}"), cluster)
        stats = support.stats_of(done)
        self.assertEqual([w["rows_sent"] for w in stats["workers"]], [0, 2000, 0, 1000])
        self.assertEqual(stats["rows_scanned"], 3000)
        self.assertIn("w1 has no files of sensors", done.stderr)
        (self.folder / "w0").rmdir()
        self.assertIn("is missing", self.refuse("query", *cluster.flags, sampled("sensors")))

    def test_types_fit_all_shards(self):
        late = [f"{i},a,{i % 89}\n" for i in range(150000)]
        late[101234] = "101234,a,1000.5\n"
        cluster = self.hold(HEADER + "1,a,1\n", "Value,time,device\n,2,a\n", HEADER + "".join(late))
        self.assertIn("1000.5", self.agree_with_files(sampled("{}"), cluster).stdout)

    def test_shards_and_shared_files_in_one_union(self):
        self.write("own/s.csv", HEADER + "".join(readings(500)))
        self.write("all.csv", HEADER + "".join(readings(500, seed=2)))
        cluster = self.new_cluster([{}, {"tables": {"t": "own/s.csv"}}]).start()
        union = "(SELECT * FROM {} UNION ALL SELECT * FROM 'all.csv')"
        for sql in [sampled(union), f"SELECT * FROM {union}"]:
            self.agree(sql.format("t"), *cluster.flags, alone=sql.format("'own/s.csv'"))

    def test_a_bad_row_is_named_or_skipped(self):
        rows = readings(400)
        cluster = self.hold(HEADER + "".join(rows), HEADER + "".join(rows) + "400,d1,oops\n")
        self.assertRegex(self.refuse("query", *cluster.flags, sampled("sensors")),
                         r"s-1\.csv, line 402")
        self.agree_with_files(sampled("{}"), cluster, both=["--skip-bad-rows"])

    def test_a_misspelt_table_gets_a_suggestion(self):
        cluster = self.hold(HEADER)
        self.assertRegex(self.refuse("query", *cluster.flags, "SELECT * FROM sensor"),
                         "hint: .*sensors")


class Verify(Agreement):
    def setUp(self):
        super().setUp()
        self.write("a.csv", HEADER + "0,a,1.5\n1,a,2.5\n2,a,1.5\n")
        self.cluster = self.new_cluster([{"roles": ["fragment"], "tables": {"t": "a.csv"}},
                                         {"roles": ["reducer"]}])
        self.cluster.workers[1].start(program=support.BUILD / "tests/wrong_worker/wrong_worker")
        self.cluster.start()

    def test_one_wrong_bit_is_found(self):
        for table in ["'a.csv'", "t"]:
            self.assertIn("2.5000000000000004", self.query(sampled(table), *self.cluster.flags)[2])
            message = self.refuse("query", *self.cluster.flags, "--verify", sampled(table),
                                  status=3)
            self.assertIn("row 2: value is 2.5000000000000004 from the cluster, but 2.5 ", message)

    def test_a_missing_row_is_found(self):
        sql = "SELECT * FROM M4(DATA => t PARTITION BY device, TIMECOL => 'time', SIZE => 10)"
        message = self.refuse("query", *self.cluster.flags, "--verify", sql, status=3)
        self.assertIn("row 3: the cluster gave 2 rows, but one process 3", message)
