"""PipelineDB's commands on continuous views. Each statement runs in a process of its own, so what
it sees was read from the log."""

import support


class Commands(support.TercetTest):
    def sql(self, text):
        return self.query(text, "--db", self.folder / "db")[1:]

    def setUp(self):
        super().setUp()
        self.sql("""
            CREATE STREAM s (t TIMESTAMPTZ, k INT);
            CREATE VIEW v AS SELECT k, max(t) AS seen, count(*) AS n FROM s GROUP BY k;
            CREATE VIEW recent WITH (sw = '1 day') AS SELECT count(*) AS n FROM s;
            CREATE VIEW changes AS SELECT sum((delta).n) AS n FROM output_of('v');
            INSERT INTO s VALUES (now() - 10d, 1), (now() - 3d, 2), (now(), 3)""")

    def test_activate_and_deactivate(self):
        self.sql("SELECT pipelinedb.deactivate('v'); INSERT INTO s VALUES (now(), 4)")
        self.sql("SELECT pipelinedb.activate('v'); INSERT INTO s VALUES (now(), 5)")
        self.assertEqual(self.sql("SELECT k FROM v"), [["1"], ["2"], ["3"], ["5"]])

    def test_set_ttl(self):
        self.sql("SELECT pipelinedb.set_ttl('v', '1 week', 'seen')")
        self.assertEqual(self.sql("SELECT k FROM v"), [["2"], ["3"]])
        self.sql("SELECT pipelinedb.set_ttl('v', INTERVAL '1 day', 'seen');"
                 "INSERT INTO s VALUES (now(), 3)")
        self.assertEqual(self.sql("SELECT k, n FROM v"), [["3", "2"]])

    def test_truncate(self):
        self.sql("INSERT INTO s VALUES (now(), 3); SELECT pipelinedb.truncate_continuous_view('v');"
                 "SELECT pipelinedb.truncate_continuous_view('recent');"
                 "INSERT INTO s VALUES (now(), 3)")
        self.assertEqual(self.sql("SELECT k, v.n, recent.n, changes.n FROM v, recent, changes"),
                         [["3", "1", "1", "5"]])

    def test_a_paused_view_stays_paused(self):
        self.sql("DEACTIVATE v; SELECT pipelinedb.truncate_continuous_view('v');"
                 "SELECT pipelinedb.set_ttl('v', '1 day', 'seen'); INSERT INTO s VALUES (now(), 3)")
        self.assertEqual(self.sql("SELECT k FROM v"), [])

    def test_refusals_change_nothing(self):
        for call, message in [
                ("set_ttl('v', '1 day', 'k')", "must be a date or a timestamp"),
                ("set_ttl('v', '0 s', 'seen')", "from 1 second"),
                ("set_ttl('recent', '1 day', 'n')", "both a sliding window and a ttl"),
                ("truncate_continuous_view('s')", 'there is no continuous view "s"'),
                ("truncate_continuous_view('v') WHERE false", "a statement of its own"),
                ("deactivate(v)", "a statement of its own")]:
            self.assertIn(message, self.refuse("query", "--db", self.folder / "db",
                                               f"SELECT pipelinedb.{call}"))
        self.assertEqual(self.sql("SELECT k FROM v"), [["1"], ["2"], ["3"]])
