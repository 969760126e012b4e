"""SQL on input too large or too odd for the text files of tests/sql."""

import random

import support

MODES = ((), ("--threads", 1), ("--workers", 2, "--verify"))


class GuessedTypes(support.TercetTest):
    """Column v looks like integers, but for one cell that the sample does not see."""

    ROWS = 300_000

    def setUp(self):
        super().setUp()
        lines = [f"{row},{row % 7}\n" for row in range(self.ROWS)]
        lines[123_457] = "123457,2.5\n"
        self.text = "id,v\n" + "".join(lines)
        self.write("t.csv", self.text)

    def test_the_first_guess_is_wrong(self):
        plan = self.succeed("query", "EXPLAIN SELECT v + 0.5 FROM 't.csv'").stdout
        self.assertIn("v::DOUBLE", plan)

    def test_the_query_runs_again_with_the_wider_type(self):
        for flags in MODES:
            sql = "SELECT v / 2 FROM 't.csv' WHERE id = 1"
            done = self.succeed("query", "--stats", *flags, sql)
            self.assertEqual(done.stdout.split()[1:], ["0.5"])
            self.assertEqual(support.stats_of(done)["rows_scanned"], self.ROWS)

    def test_a_limit_does_not_hide_the_late_cell(self):
        self.assertEqual(self.query("SELECT v / 2 AS h FROM 't.csv' LIMIT 2")[2], ["0.5"])

    def test_binding_is_tried_again(self):
        for flags in MODES:
            rows = self.query("SELECT id FROM 't.csv' WHERE v = '2.5'", *flags)
            self.assertEqual(rows, [["id"], ["123457"]])

    def test_a_sampler_is_bound_again_for_a_column_that_looked_empty(self):
        lines = [f"{row},\n" for row in range(self.ROWS * 2)]
        lines[223_457] = "223457,2.5\n"
        self.write("t.csv", "id,v\n" + "".join(lines))
        rows = self.query("SELECT v_time, v FROM LTTB('t.csv', 'id', 3)")
        self.assertEqual(rows[1:], [["223457", "2.5"]])

    def test_an_error_of_the_guessed_type_is_not_reported(self):
        for flags in MODES:
            rows = self.query("SELECT 1 / v AS q FROM 't.csv' WHERE id = 0", *flags)
            self.assertEqual(rows, [["q"], ["Infinity"]])

    def test_describe_shows_the_final_type(self):
        self.assertEqual(self.query("DESCRIBE 't.csv'")[2][:2], ["v", "DOUBLE"])

    def test_standard_input_serves_every_try_and_statement(self):
        sql = "SELECT id FROM '-' WHERE v = 2.5; SELECT v FROM '-' WHERE id = 3"
        self.assertEqual(self.query(sql, stdin=self.text), [["id"], ["123457"], ["v"], ["3"]])

    def test_a_column_that_nobody_reads_is_not_converted(self):
        self.write("t.csv", self.text.replace("2.5", "oops"))
        rows = self.query("SELECT id FROM (SELECT * FROM 't.csv') WHERE id = 9")
        self.assertEqual(rows, [["id"], ["9"]])
        self.assertIn("line 123459", self.refuse("query", "SELECT v FROM 't.csv' WHERE id = 9"))


class ManyRows(support.TercetTest):
    def test_expressions_agree_with_python_across_batches(self):
        rng = random.Random(5)
        rows = [
            (rng.choice([None, *range(-9, 9)]), rng.choice([None, 0, 1, 3]),
             "x" * rng.randrange(1, 30))
            for _ in range(40_000)
        ]
        text = "".join(",".join("" if c is None else str(c) for c in row) + "\n" for row in rows)
        self.write("t.csv", "a,b,s\n" + text)
        sql = """SELECT CASE WHEN b > 0 THEN (a * a / b)::text ELSE upper(s) END, s, coalesce(a, b)
                 FROM 't.csv' WHERE a IS NULL OR a < 5 AND (b IS NULL OR s NOT LIKE '__')"""
        expected = [
            [("" if a is None else str(a * a // b)) if b else s.upper(), s,
             str(next((c for c in (a, b) if c is not None), ""))]
            for a, b, s in rows
            if a is None or a < 5 and (b is None or len(s) != 2)
        ]
        for flags in (*MODES, ("--memory-limit", "16MiB")):
            self.assertTrue(self.query(sql, *flags)[1:] == expected, flags)

    def test_a_bad_value_past_the_limit_fails_on_no_number_of_threads(self):
        sql = ("SELECT count(*) FROM "
               "(SELECT 1 / (200000 - g) AS q FROM generate_series(1, 900000) g LIMIT {}) "
               "WHERE q >= 0")
        for threads in 1, 2, 8:
            self.assertEqual(self.query(sql.format(190000), "--threads", threads)[1], ["190000"])
            self.assertIn("by zero", self.refuse("query", "--threads", threads, sql.format(200000)))

    def test_explain_analyze_counts_each_step(self):
        self.write("t.csv", "t,v\n" + "".join(f"{t},{t % 10}\n" for t in range(1000)))
        sql = "EXPLAIN ANALYZE SELECT * FROM LTTB((SELECT * FROM 't.csv' WHERE v < 3), 't', 7)"
        self.assertRegex(
            self.succeed("query", sql).stdout,
            r"Stage 1: .*\(7 rows, spilled 0 B, .* ms\)\n +LTTB .*\(7 rows.*\n"
            r" +Stage 2: gather \(spilled 0 B.*\n +Filter v < 3 \(300 rows.*\n +Scan .*\(1000 rows",
        )


class Places(support.TercetTest):
    def assert_marks(self, sql, shown, column):
        lines = self.refuse("query", stdin=sql).splitlines()
        self.assertEqual(lines[1:3], [shown, " " * column + "^"])

    def test_the_line_is_shown_with_a_mark(self):
        self.assert_marks("SELECT 1,\r\n\t2 + x\r\nLIMIT 1", "  line 2:  2 + x", 15)

    def test_wide_characters_move_the_mark(self):
        self.assert_marks("SELECT '温度', x", "  line 1: SELECT '温度', x", 25)

    def test_a_long_line_is_cut(self):
        sql = "SELECT " + "1+" * 99 + "x" + "+1" * 99
        self.assert_marks(sql, "  line 1: ..." + "1+" * 35 + "x" + "+1" * 19 + "+...", 83)

    def test_a_failure_on_a_worker_has_its_place(self):
        self.write("t.csv", "v\n0\n")
        message = self.refuse("query", "--workers", 2, "SELECT 1 / v FROM 't.csv'")
        self.assertIn("line 1: SELECT 1 / v FROM 't.csv'\n" + " " * 19 + "^", message)

    def test_bad_bytes_and_control_characters_are_not_echoed(self):
        message = self.refuse("query", stdin=b"SELECT '\x1b[2J\xff'")
        self.assertIn("not valid UTF-8", message)
        self.assertNotIn("\x1b", message)


def chain(first, step, count):
    """WITH queries that each read the one before, as p."""
    steps = [f"q{i + 1} AS ({step.replace(' p', f' q{i}')})" for i in range(count)]
    return f"WITH q0 AS ({first}), {', '.join(steps)} SELECT * FROM q{count}"


class Limits(support.TercetTest):
    def test_what_is_past_a_limit_is_refused(self):
        wide = "SELECT " + ", ".join(["1"] * 4000)
        for sql, cause in (
            ("SELECT 1" + " " * (4 << 20), "longer than the limit of 4"),
            ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "nested too deeply"),
            ("SELECT " + "NOT " * 100_000 + "true", "nested too deeply"),
            ("SELECT 1" + " + 1" * 100_000, "nested more than 1000 deep"),
            ("SELECT 1" + "::int" * 100_000, "nested more than 1000 deep"),
            ("SELECT * FROM (" * 201 + "SELECT 1" + ")" * 201, "nested more than 200 deep"),
            ("SELECT 1" + ", 1" * 4096, "more than 4096 columns"),
            ("SELECT " + "nullif(" * 40 + "x" + ", 1)" * 40 + " FROM (SELECT 1 x)", "250000 terms"),
            (chain("SELECT 1", "SELECT * FROM p UNION ALL SELECT * FROM p", 60), "1000000 terms"),
            (chain("SELECT 1", "SELECT * FROM p", 600), "500 steps"),
            ("WITH " + ", ".join(f"q{i} AS (SELECT 1)" for i in range(1001)) + " SELECT 1",
             "1000 WITH"),
            (f"WITH q AS ({wide}) SELECT 1" + " UNION ALL SELECT 1 FROM (SELECT * FROM q)" * 9000,
             "1000000 columns"),
            ("SELECT replace(replace('a'" + f", 'a', '{'a' * 10_000}')" * 2, "limit of 64"),
        ):
            with self.subTest(cause):
                self.assertIn(cause, self.refuse("query", stdin=sql))

    def test_long_lists_and_deep_queries_run(self):
        self.write("t.csv", "x\n1\n7\n")
        numbers = [str(n) for n in range(2, 20_000)]
        for sql in (
            f"SELECT x FROM 't.csv' WHERE x IN ({', '.join(numbers)})",
            "SELECT x FROM 't.csv' WHERE x = " + " OR x = ".join(numbers),
            "SELECT x" + " + 0" * 990 + " AS x FROM 't.csv' WHERE x > 1",
            "SELECT x FROM (VALUES (" + "), (".join(numbers[:3000]) + ")) v (x) WHERE x = 7",
            "SELECT * FROM (" * 190 + "SELECT * FROM 't.csv'" + ") WHERE x > 1" * 190,
            # Pushing this filter all the way down would double it at each step.
            chain("SELECT x FROM 't.csv'", "SELECT (x + x) / 2 AS x FROM p", 100) + " WHERE x > 1",
        ):
            for flags in ((), MODES[-1]):
                with self.subTest(sql[:60], flags=flags):
                    self.assertEqual(self.succeed("query", *flags, stdin=sql).stdout, "x\n7\n")
