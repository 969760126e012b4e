"""What version 0.1.0 stored in an order that has since changed still opens."""

import shutil

import support


class StoredOrders(support.TercetTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(support.ROOT / "tests/formats/1-orders/db", self.folder / "db")

    def sql(self, text):
        return self.query(text, "--db", "db")[1:]

    def test_a_table_sorted_by_jsonb(self):
        latest = ("SELECT * FROM MOST_RECENT(DATA => (SELECT * FROM sorted WHERE j > '8') "
                  "PARTITION BY j, TIMECOL => 'time', ROWS => 1)")
        for change in ("", "INSERT INTO sorted VALUES ('9', 0);", "OPTIMIZE TABLE sorted;"):
            self.sql(change + "CHECK TABLE sorted")
            self.assertEqual(self.sql(latest), [["9", "298"], ["10", "299"]])

    def test_a_continuous_view(self):
        self.assertEqual(self.sql("INSERT INTO s VALUES (1, '{2}'); SELECT * FROM twice"),
                         [["1", "1", "{1,2,3}"], ["1", "", "{1,2,3}"]])
