"""Queries, writes, SHOW TABLES and the catalog agree on which object a name means."""

from cluster_support import ClusterTest

NAMES = "files stored plain live pg_am".split()


class NameResolution(ClusterTest):
    def setUp(self):
        super().setUp()
        self.write("files.csv", "origin\nfiles\n")
        self.write("shards.csv", "origin\nshards\n")
        cluster = self.new_cluster([{"tables": dict.fromkeys(NAMES, "shards.csv")}]).start()
        self.query("""CREATE TABLE files AS SELECT 'stored' AS origin;
            CREATE TABLE stored AS SELECT 'stored' AS origin;
            CREATE VIEW plain AS SELECT 'plain' AS origin;
            CREATE STREAM s (origin TEXT);
            CREATE VIEW live AS SELECT origin, count(*) FROM s GROUP BY 1;
            INSERT INTO s VALUES ('live')""", "--db", "db", *cluster.flags)
        self.flags = "--db", "db", "--table", "FILES=files.csv", *cluster.flags

    def rows(self, sql):
        return self.query(sql, *self.flags)[1:]

    def test_each_name_has_one_meaning(self):
        origins = ", ".join(f"(SELECT origin FROM {name})" for name in NAMES)
        self.assertEqual(self.rows(f"SELECT {origins}"),
                         [["files", "stored", "plain", "live", "shards"]])
        listed = [["FILES"], ["live"], ["pg_am"], ["plain"], ["s"], ["stored"]]
        self.assertEqual(sorted(self.rows("SHOW TABLES")), listed)
        self.assertEqual(self.rows("SELECT tablename FROM pg_tables UNION ALL "
                                   "SELECT viewname FROM pg_views ORDER BY 1"),
                         [row for row in listed if row != ["s"]])
        oids = ", ".join(f"'{name}'::regclass" for name in NAMES)
        self.assertEqual(
            self.rows(f"SELECT table_name, table_type FROM information_schema.tables JOIN pg_class "
                      f"ON relname = table_name WHERE oid IN ({oids}) ORDER BY 1"),
            [["FILES", "EXTERNAL TABLE"], ["live", "VIEW"], ["pg_am", "EXTERNAL TABLE"],
             ["plain", "VIEW"], ["stored", "BASE TABLE"]])

    def test_a_write_is_told_what_the_name_means(self):
        for sql, complaint in [
                ("INSERT INTO files VALUES ('x')", "stands for files"),
                ("DELETE FROM plain", "is a view"),
                ("TRUNCATE live", "is a continuous view"),
                ("DROP TABLE pg_am", "stands for the workers' files"),
                ("UPDATE pg_class SET relname = 'x'", "is a system table")]:
            with self.subTest(sql):
                self.assertIn(complaint, self.refuse("query", *self.flags, sql))
