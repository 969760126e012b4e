"""How long the intervals of `ttl` and `sw` are."""

import support


class Periods(support.TercetTest):
    def test_a_year_keeps_a_year_s_rows(self):
        rows = self.query("""
            CREATE STREAM s (at TIMESTAMPTZ, age INT);
            CREATE VIEW kept WITH (ttl='1 year', ttl_column='at') AS SELECT at, age FROM s;
            CREATE VIEW recent WITH (sw='1 year', sw_column='at') AS SELECT age FROM s;
            INSERT INTO s VALUES (now() - INTERVAL '365 days', 365),
                                 (now() - INTERVAL '366 days', 366);
            SELECT age FROM kept UNION ALL SELECT age FROM recent""")
        self.assertEqual(rows, [["age"], ["365"], ["365"]])
