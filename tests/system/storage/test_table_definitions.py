"""The definitions that people paste, and those that SHOW CREATE TABLE gives back."""

import shutil

import support

# The columns are those of the TPC-H specification, ClickBench and TSBS, one of each kind.
PASTED = """
CREATE TABLE NATION (N_NATIONKEY INTEGER NOT NULL, N_NAME CHAR(25) NOT NULL,
                     N_REGIONKEY INTEGER NOT NULL, N_COMMENT VARCHAR(152));
CREATE TABLE LINEITEM (L_ORDERKEY INTEGER NOT NULL, L_QUANTITY DECIMAL(15,2) NOT NULL,
                       L_RETURNFLAG CHAR(1) NOT NULL, L_SHIPDATE DATE NOT NULL,
                       L_SHIPMODE CHAR(10) NOT NULL, L_COMMENT VARCHAR(44) NOT NULL);
CREATE TABLE hits (WatchID BIGINT NOT NULL, JavaEnable SMALLINT NOT NULL, Title TEXT NOT NULL,
                   EventTime TIMESTAMP NOT NULL, EventDate Date NOT NULL,
                   UserAgentMinor VARCHAR(255) NOT NULL, HitColor CHAR NOT NULL,
                   PRIMARY KEY (EventDate, EventTime, WatchID));
CREATE TABLE tags (id SERIAL PRIMARY KEY, hostname TEXT, region TEXT);
CREATE UNIQUE INDEX uniq1 ON tags(hostname,region);
CREATE INDEX ON tags(hostname);
CREATE TABLE cpu (time timestamptz, tags_id integer, usage_user DOUBLE PRECISION,
                  additional_tags JSONB DEFAULT NULL);
CREATE INDEX ON cpu(tags_id, "time" DESC);
CREATE INDEX IF NOT EXISTS i ON public.cpu USING btree (usage_user, time DESC) WHERE tags_id > 0;
"""
SHOWN = '''\
CREATE TABLE "my ""t""" (
  "select" VARCHAR(9) NOT NULL DEFAULT 'it''s',
  time TIMESTAMPTZ(3) DEFAULT now(),
  c CHAR(2),
  d DECIMAL,
  e DECIMAL(9,2)[],
  id BIGSERIAL,
  CONSTRAINT a PRIMARY KEY (id),
  CONSTRAINT b UNIQUE NULLS NOT DISTINCT (c, d)
)
DISTRIBUTED BY ("select", c) SHARDS 3
PARTITION BY RANGE (time) EVERY (INTERVAL '1 day 06:00:00')
SUBPARTITION BY RANGE (id) SUBPARTITION TEMPLATE (
  PARTITION p1 END ('0') INCLUSIVE,
  PARTITION p2 START ('5') EXCLUSIVE END ('9'),
  PARTITION p3 START ('9'),
  DEFAULT PARTITION others
)
ORDER BY (c DESC, time NULLS FIRST)
WITH (ttl = '30 days')'''
NEW_WORDS = ["add", "backup", "conflict", "constraint", "do", "index", "nothing", "only", "primary",
             "release", "rename", "returning", "savepoint", "truncate", "unique"]


class TableDefinitions(support.TercetTest):
    def show(self, name, database="db"):
        return self.succeed("query", "--db", database, f"SHOW CREATE TABLE {name}").stdout.rstrip()

    def test_those_of_benchmarks_are_taken(self):
        done = self.succeed("query", "--db", "db", PASTED)
        self.assertEqual(done.stderr.count("ORDER BY"), 3)
        self.assertIn("does not number its rows", done.stderr)
        self.assertIn("SERIAL column is not supported",
                      self.refuse("query", "--db", "db", "INSERT INTO tags (region) VALUES ('a')"))
        self.assertIn("unknown column", self.refuse("query", "--db", "db",
                                                    "CREATE INDEX ON cpu (none)"))
        self.assertEqual(self.query("INSERT INTO tags (id) VALUES (4); SELECT id FROM tags",
                                    "--db", "db"), [["id"], ["4"]])

    def test_what_is_shown_creates_the_same_table(self):
        self.query(SHOWN, "--db", "db")
        self.assertEqual(self.show('"my ""t"""'), SHOWN)

    def test_the_tables_of_version_1_are_shown_with_their_partitions(self):
        shutil.copytree(support.ROOT / "tests/formats/1/db", self.folder / "db")
        for name in "types", "sensors", "reports", "listed":
            with self.subTest(name):
                shown = self.show(name)
                self.query(shown, "--db", "new")
                self.assertEqual(self.show(name, "new"), shown)
                counts = self.query(
                    shown.replace(name, "twin", 1) + f"; INSERT INTO twin SELECT * FROM {name}; "
                    f"OPTIMIZE TABLE {name}; OPTIMIZE TABLE twin; CHECK TABLE {name}; "
                    "CHECK TABLE twin; DROP TABLE twin", "--db", "db")
                self.assertEqual(counts[1][1:3], counts[-1][1:3])

    def test_the_new_keywords_are_still_names(self):
        for word in NEW_WORDS:
            with self.subTest(word):
                rows = self.query(
                    f"CREATE TABLE {word} ({word} INT NOT NULL, b INT) "
                    f"PARTITION BY RANGE ({word}) EVERY (5) ORDER BY ({word}); "
                    f"INSERT INTO {word} ({word}) VALUES (1); "
                    f"INSERT INTO {word} SELECT {word} * 2 {word}, {word} FROM {word} {word}; "
                    f"ALTER TABLE {word} DROP PARTITIONS BEFORE 0; "
                    f"SELECT sum({word}) {word} FROM {word}")
                self.assertEqual(rows, [[word], ["3"]])
