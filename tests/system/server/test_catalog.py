"""pg_catalog and information_schema, and the SQL that their readers use. PostgreSQL, given the same
definitions, is the reference."""

import pg_support
import postgres_support
import support

DEFINITIONS = """
CREATE TABLE sensors (
    time TIMESTAMPTZ NOT NULL, device VARCHAR(20), temperature DOUBLE PRECISION DEFAULT 20,
    n NUMERIC(5,2), tags TEXT[], PRIMARY KEY (device, time), UNIQUE NULLS NOT DISTINCT (n));
CREATE TABLE "It's odd" ("select" CHAR(3), "A b" TIMESTAMP(3), d DATE, i INTERVAL, s SMALLINT,
    r REAL, b BIGINT, j JSONB, u UUID, y BYTEA, t TIME, f BOOLEAN, m NUMERIC, a INTEGER[]);
CREATE VIEW warm AS SELECT time, temperature FROM sensors WHERE temperature > 30;
CREATE FUNCTION scaled(x INTEGER, "By" DOUBLE PRECISION) RETURNS DOUBLE PRECISION
    AS $$SELECT x * "By"$$ LANGUAGE sql IMMUTABLE STRICT;
"""

CATALOG = """
SELECT relname, relkind, relnamespace::regnamespace, relhasindex, oid::regclass,
    pg_table_is_visible(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1
SELECT attrelid::regclass::text, attname, attnum, atttypid, atttypid::regtype, atttypmod, attlen,
    format_type(atttypid, atttypmod), attnotnull, atthasdef FROM pg_catalog.pg_attribute
    WHERE attrelid IN ('sensors'::regclass, '"It''s odd"'::regclass, 'public.warm'::regclass)
    AND attnum > 0 ORDER BY 1, 3
SELECT indexrelid::regclass, indkey, indkey[0], array_lower(indkey, 1), array_upper(indkey, 1),
    indoption, indisprimary, indnullsnotdistinct, pg_get_indexdef(indexrelid),
    pg_get_indexdef(indexrelid, 1, true) FROM pg_index WHERE indrelid = 'sensors'::regclass
    ORDER BY indisprimary
SELECT unnest(indkey), generate_subscripts(indkey, 1) FROM pg_index
    WHERE indexrelid = 'sensors_pkey'::regclass
SELECT (k.keys).x, (k.keys).n FROM (SELECT information_schema._pg_expandarray(indkey) AS keys
    FROM pg_index WHERE indexrelid = 'sensors_pkey'::regclass) k
SELECT conname, contype, conkey, pg_get_constraintdef(oid), 'on ' || conrelid::regclass AS what
    FROM pg_constraint WHERE connamespace = 2200 ORDER BY 1
SELECT oid::regproc, proargtypes, proargnames, proargtypes::regtype[]::text[] IS NULL AS n, prosrc,
    proisstrict, provolatile, pg_get_function_arguments(oid), pg_get_function_result(oid)
    FROM pg_proc WHERE pronamespace = 2200
SELECT oid, typname, typlen, typtype, typcategory, typarray, typdelim, format_type(oid, NULL)
    FROM pg_type WHERE oid IN (16, 17, 18, 19, 20, 21, 23, 24, 25, 26, 114, 700, 701, 705, 869,
    1042, 1043, 1082, 1083, 1114, 1184, 1186, 1700, 2205, 2206, 2279, 2950, 3802, 4089, 4096)
    ORDER BY 1
SELECT typname, typelem, typinput FROM pg_type WHERE typname IN ('_int4', '_text') ORDER BY 1
SELECT 'pg_class'::regclass::oid AS a, 1247::regclass AS b, 'information_schema.tables'::regclass
    AS c, to_regclass('tables') AS d, 'int'::regtype AS e, 'character varying[]'::regtype AS f,
    to_regtype('nothing') AS g, 7::regclass AS h, 0::regtype AS i, pg_typeof(now()) AS j,
    ARRAY[23, 1009]::regtype[] AS k, 'SENSORS'::regclass AS l
SELECT pg_size_pretty(n) FROM unnest(ARRAY[0, 10239, 10240, 10752, -20000, 10485247, 10485248,
    123456789012, 9223372036854775807]) n
SELECT table_schema, table_name, table_type FROM information_schema.tables
    WHERE table_schema = 'public' ORDER BY 2
SELECT table_name, column_name, ordinal_position, is_nullable, data_type, udt_name,
    character_maximum_length, numeric_precision, numeric_precision_radix, numeric_scale,
    datetime_precision FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, 3
SELECT constraint_name, constraint_type, column_name, ordinal_position
    FROM information_schema.table_constraints JOIN information_schema.key_column_usage
    USING (constraint_name, table_name) WHERE table_name = 'sensors' ORDER BY 1, 4
SELECT tablename, indexname, indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 2
SELECT routine_name, data_type, external_language FROM information_schema.routines
    WHERE routine_schema = 'public'
SELECT current_schema, current_schemas(true), user = current_user AS same,
    current_setting('nothing.at_all', true), set_config('application_name', 'x y', false)
SELECT upper(pg_get_userbyid(relowner)) = upper(user) AS is_mine, count(*) FROM pg_class
    WHERE relnamespace = 2200 GROUP BY pg_get_userbyid(relowner)
"""

LANGUAGE = r"""
SELECT ARRAY(SELECT n FROM generate_series(1, 5) n ORDER BY n % 2, n DESC) AS a,
    ARRAY(SELECT 'x' WHERE false) AS b, ARRAY(SELECT * FROM unnest(ARRAY[3, NULL, 1])) AS c
SELECT n, ARRAY(SELECT -m FROM generate_series(1, n) m ORDER BY m LIMIT 2)
    FROM generate_series(0, 3) n ORDER BY 1
SELECT v, a, v = ANY (a) AS e, v <> ALL (a) AS n, array_position(a, v), array_remove(a, v),
    a || ARRAY[9] AS c FROM (VALUES (1::BIGINT), (2), (NULL)) x (v), (VALUES (ARRAY[1, 3, 1]),
    (ARRAY[1, NULL]), ('{}'), (NULL)) y (a) ORDER BY 1, 2
SELECT n <> ALL ('{1,2}') AS a, n <> ALL (ARRAY[1, NULL]) AS b FROM generate_series(1, 3) n
SELECT string_to_array(t, s), array_lower(string_to_array(t, s), 1) FROM (VALUES ('a,b,,', ','),
    ('', ','), ('aé', NULL), ('ab', ''), (NULL, ','), ('a--b-', '--')) v (t, s)
SELECT * FROM generate_subscripts(ARRAY['a', 'b'], 1), generate_subscripts(ARRAY[7], 1) s
SELECT * FROM pg_options_to_table(ARRAY['a=1=2', 'b']) ORDER BY 1
SELECT s[2], u FROM string_to_array('a b', ' ') s, upper('x') u
SELECT t LIKE p ESCAPE e AS l, t NOT ILIKE p ESCAPE e AS i FROM (VALUES ('a%', 'a/%', '/'),
    ('ab', 'a/%', '/'), ('a\b', 'a\_', '/'), ('a/', 'a//', '/'), ('a\', 'a\', ''),
    ('A_', 'aé_', 'é'), ('a\', 'a/\', '/')) v (t, p, e)
SELECT quote_ident(t), quote_literal(t) FROM unnest(ARRAY['a_1', 'A', '1a', 'time', 'tim', 'a"b',
    'it''s', 'é', '', 'with', 'all']) t
SELECT parse_ident('Public . "A ""b"".c".x$1')
SELECT jsonb_build_object('b', 1, 'a', NULL, 'ccc', E'"\n\\', 4, true, 'j', '[1]'::jsonb, 'f',
    'NaN'::float8), jsonb_build_object() AS empty, to_jsonb(1.5::float8)
SELECT pg_catalog.lower('A') OPERATOR(pg_catalog.~) '^a' COLLATE pg_catalog.default
    AS default, 1 OPERATOR(pg_catalog.+) '2'::pg_catalog.int4 AS b, 'a' OPERATOR(pg_catalog.!~) 'b'
    AS c, CAST(1 AS pg_catalog.text) COLLATE "C" AS d
SELECT pg_catalog.count(public.sensors.time) FROM public.sensors
SELECT escape, operator, "user" FROM (VALUES (1, 2, 3)) v (escape, operator, "user")
SELECT n, (WITH RECURSIVE r (m, depth) AS (SELECT n, 0 UNION ALL SELECT m + s, depth + 1
    FROM r, generate_series(1, 2) s WHERE m < 4) SELECT sum(m * depth) FROM r) AS total,
    (WITH RECURSIVE r (m) AS (SELECT 1 UNION SELECT m * 2 % n FROM r) SELECT count(*) FROM r)
    AS cycle FROM generate_series(1, 9) n ORDER BY 1
"""


def split(queries):
    return queries.strip().replace("\n    ", " ").splitlines()


@postgres_support.needs_postgres
class Agreement(support.TercetTest):
    def test_the_catalog_and_its_language_are_as_in_postgresql(self):
        queries = split(CATALOG) + split(LANGUAGE)
        with postgres_support.Postgres() as postgres, pg_support.Server(self.folder) as server:
            postgres.run(DEFINITIONS)
            server.run(DEFINITIONS)
            for query, expected in zip(queries, postgres.queries(queries)):
                with self.subTest(query):
                    self.assertGreater(len(expected), 1)
                    self.assertEqual(support.parse_csv(server.run(query)), expected)


class Catalog(support.TercetTest):
    def rows(self, sql, *flags):
        return self.query(sql, "--db", "db", *flags)[1:]

    def test_oids_last_and_a_table_keeps_its_own_when_renamed(self):
        listing = "SELECT relname, oid FROM pg_class WHERE relnamespace = 2200"
        before = dict(self.rows(f"{DEFINITIONS} CREATE STREAM s (x INT); {listing}"))
        self.assertEqual(len(set(before.values())), 6)
        after = dict(self.rows(f"""CREATE TABLE a (x INT); DROP TABLE "It's odd";
            ALTER TABLE sensors RENAME TO probes; ALTER TABLE probes ADD z INT; {listing}"""))
        self.assertEqual(after["probes"], before["sensors"])
        for name in "warm", "s", "sensors_pkey":
            self.assertEqual(after[name], before[name])

    def test_sizes_come_from_the_list_of_segments(self):
        self.rows("CREATE TABLE t AS SELECT n, sin(n) FROM generate_series(1, 50000) n; "
                  "OPTIMIZE TABLE t; CREATE VIEW v AS SELECT * FROM t")
        stored = sum(path.stat().st_size for path in self.folder.glob("db/**/*") if path.is_file())
        done = self.succeed("query", "--db", "db", "--stats", """SELECT reltuples,
            pg_table_size(oid), pg_total_relation_size('t'), pg_database_size(current_database()),
            pg_relation_size('v') FROM pg_class WHERE relname = 't'""")
        rows, size, total, database, view = map(int, support.parse_csv(done.stdout)[1])
        self.assertEqual((rows, total, database, view), (50000, size, size, 0))
        self.assertTrue(8 * 50000 < size <= stored, (size, stored))
        self.assertEqual(support.stats_of(done)["pages_read"], 0)

    def test_broken_and_circular_views_are_listed(self):
        rows = self.rows("""
            CREATE VIEW t AS SELECT 1 AS a; CREATE VIEW broken AS SELECT a FROM t; DROP VIEW t;
            CREATE VIEW names AS SELECT table_name, column_name FROM information_schema.columns;
            SELECT table_name, column_name FROM information_schema.tables
                LEFT JOIN names USING (table_name) ORDER BY 1, 2""")
        self.assertEqual(rows, [["broken", ""], ["names", "column_name"], ["names", "table_name"]])

    def test_files_streams_and_types_that_postgresql_lacks(self):
        self.write("log.csv", "n\n1\n")
        self.assertEqual(self.rows("""CREATE STREAM s (g GEOMETRY, t TINYINT[]);
            CREATE VIEW c WITH (action=materialize) AS SELECT count(*) FROM s;
            SELECT table_name, table_type, column_name, data_type, domain_name
            FROM information_schema.tables JOIN information_schema.columns USING (table_name)
            ORDER BY 1, ordinal_position""", "--table", "log=log.csv"), [
            ["c", "VIEW", "count", "bigint", ""], ["log", "EXTERNAL TABLE", "n", "bigint", ""],
            ["s", "FOREIGN", "g", "text", "geometry"], ["s", "FOREIGN", "t", "ARRAY", ""],
            ["s", "FOREIGN", "arrival_timestamp", "timestamp with time zone", ""]])

    def test_the_users_names_come_first(self):
        rows = self.rows("""CREATE TABLE pg_am AS SELECT 1 AS user;
            CREATE FUNCTION version() RETURNS INT AS 'SELECT 2' LANGUAGE sql;
            SELECT user, version(), 2601::regclass, pg_table_is_visible(2601),
                (SELECT count(*) FROM pg_catalog.pg_am) FROM pg_am""")
        self.assertEqual(rows, [["1", "2", "pg_catalog.pg_am", "false", "2"]])

    def test_a_late_key_of_a_json_file_comes_before_the_session_function(self):
        self.write("log.jsonl", '{"user": "ann"}\n'.join(['{"n": 1}\n' * 200000] * 2))
        self.assertEqual(self.query("SELECT max(user), current_user FROM 'log.jsonl'")[1:],
                         [["ann", "tercet"]])

    def test_a_transaction_sees_its_own_tables(self):
        done = self.succeed("query", "--db", "db", """BEGIN; CREATE TABLE t (a INT);
            SELECT to_regclass('t') AS x; ROLLBACK; SELECT to_regclass('t') IS NULL AS x""")
        self.assertEqual(done.stdout.split(), ["x", "t", "x", "true"])

    def test_session_functions_stand_in_writes_too(self):
        rows = self.rows("""CREATE TABLE t (a TEXT DEFAULT current_user, b TEXT, n INT);
            INSERT INTO t (b, n) VALUES (current_setting('TimeZone'), 23), ('t'::regclass, 25);
            UPDATE t SET b = b || ' ' || n::regtype WHERE pg_type_is_visible(n);
            SELECT a, b FROM t ORDER BY n""", "--time-zone", "UTC")
        self.assertEqual(rows, [["tercet", "UTC integer"], ["tercet", "t text"]])

    def test_set_config_acts_only_for_rows_that_reach_it(self):
        call = "set_config('application_name', 'changed', false)"
        printed = self.succeed("query", f"""SET application_name = 'kept'; EXPLAIN SELECT {call};
            DESCRIBE SELECT {call}; SELECT {call} WHERE false;
            SELECT CASE WHEN n > 1 THEN {call} END FROM generate_series(1, 1) n;
            SHOW application_name""").stdout
        self.assertEqual(printed.split()[-1], "kept")

    def test_mistakes_are_named(self):
        for sql, complaint in [
            ("SELECT 'nothing'::regclass", 'unknown table "nothing"'),
            ("SELECT 'a b'::regtype", 'unknown type "a b"'),
            ("SELECT * FROM pg_catalog.nothing", 'unknown table "pg_catalog.nothing"'),
            ("SELECT format_type(1)", "format_type takes (oid, int4)"),
            ("SELECT (-1)::oid", "out of range"),
            ("SELECT ARRAY(SELECT 1, 2)", "must give one column"),
            ("SELECT array_position(ARRAY[1], true)", "cannot mix"),
            ("SELECT 1 = ANY (1)", "take an array or a query"),
            ("SELECT 'a' LIKE 'a' ESCAPE 'ab'", "one character"),
            ("SELECT jsonb_build_object(NULL, 1)", "not NULL"),
            ("SELECT parse_ident('a.')", "is not a name"),
            ("DELETE FROM pg_class", "is a system table"),
            ("CREATE STREAM s (x INT); CREATE VIEW v AS SELECT x::regclass::text, count(*) FROM s "
             "GROUP BY 1", "needs a session"),
        ]:
            with self.subTest(sql):
                self.assertIn(complaint, self.refuse("query", sql))

    def test_a_cluster_leaves_session_functions_to_the_coordinator(self):
        self.write("oids.csv", "n\n23\n25\n23\n")
        self.assertEqual(self.query(
            "SELECT format_type(n, NULL), count(*) FROM 'oids.csv' GROUP BY 1 ORDER BY 1",
            "--workers", 2)[1:], [["integer", "2"], ["text", "1"]])
