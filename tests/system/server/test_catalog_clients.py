"""The programs that read PostgreSQL's catalog, with their default settings."""

import subprocess
from pathlib import Path

import client_support
import pg_support
import support
from system.server import test_pg_jdbc

HERE = Path(__file__).parent
DEFINITIONS = """
CREATE TABLE sensors (
    time TIMESTAMPTZ NOT NULL, device VARCHAR(20) DEFAULT 'x', price NUMERIC(5,2), tags TEXT[],
    place GEOMETRY, PRIMARY KEY (device, time), UNIQUE (price));
CREATE TABLE "a$'.\\b" (odd INT);
CREATE VIEW recent AS SELECT device FROM sensors;
CREATE STREAM events (x INT);
CREATE VIEW counted WITH (action=materialize) AS SELECT count(*) FROM events;
CREATE FUNCTION twice(x INT) RETURNS BIGINT AS 'SELECT 2 * x' LANGUAGE sql;
"""
ODD = "a$'.\\b"

# Each command, and what it prints in this order. Spaces do not count.
COMMANDS = [
    ("\\l", ["tercet|tester|UTF8|"]),
    ("\\l+", ["tercet|tester|UTF8|", "bytes|pg_default"]),
    ("\\d", [f"public|{ODD}|table|tester", "public|counted|view|tester",
             "public|events|foreign table|tester", "public|recent|view|tester",
             "public|sensors|table|tester", "(5 rows)"]),
    ("\\d+", ["public|recent|view|tester|permanent||0 bytes|", "(5 rows)"]),
    ("\\dt+", ["public|sensors|table|tester|permanent|columnar|0 bytes|", "(2 rows)"]),
    ("\\dt public.S?n*", ["sensors", "(1 row)"]),
    ("\\dv", ["counted", "recent", "(2 rows)"]),
    ("\\di", ["sensors_pkey|index|tester|sensors", "sensors_price_key", "(2 rows)"]),
    ("\\dn", ["public|tester", "(1 row)"]),
    ("\\du", ["tester|Superuser"]),
    ("\\df", ["public|twice|bigint|x integer|func", "(1 row)"]),
    ("\\dx", ["(0 rows)"]),
    ("\\dp sensors", ["public|sensors|table", "(1 row)"]),
    ("\\d sensors", ['Table "public.sensors"', "time|timestamp with time zone||not null|",
                     "device|character varying(20)||not null|'x'", "price|numeric(5,2)|||",
                     "tags|text[]|||", "place|geometry|||",
                     '"sensors_pkey" PRIMARY KEY, btree (device, "time")',
                     '"sensors_price_key" UNIQUE CONSTRAINT, btree (price)']),
    (f'\\d+ "{ODD}"', ["odd|integer||||plain", "Access method: columnar"]),
    ("\\d+ recent", ["device|text", "View definition: SELECT device FROM sensors;"]),
    ("\\d counted", ["count|bigint"]),
    ("\\d+ events", ["x|integer", "arrival_timestamp|timestamp with", "Server: pipelinedb"]),
    ("\\sv recent", ["VIEW public.recent AS SELECT device FROM sensors"]),
    ("\\sf twice", ["CREATE FUNCTION twice(x INT)"]),
]

# Grafana cannot be installed for the tests. These are the requests of its PostgreSQL data source.
ON_PATH = """quote_ident(table_schema) IN (
    SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
    FROM generate_series(array_lower(string_to_array(current_setting('search_path'),','),1),
                         array_upper(string_to_array(current_setting('search_path'),','),1)) as i,
         string_to_array(current_setting('search_path'),',') s)"""
COLUMNS = """SELECT quote_ident(column_name) AS "column", data_type AS "type"
    FROM information_schema.columns WHERE CASE WHEN array_length(parse_ident('{0}'),1) = 2
    THEN quote_ident(table_schema) = (parse_ident('{0}'))[1]
        AND quote_ident(table_name) = (parse_ident('{0}'))[2]
    ELSE quote_ident(table_name) = '{0}' AND """ + ON_PATH + " END"
SENSOR_COLUMNS = ['"time"|timestamp with time zone', "device|character varying", "price|numeric",
                  "tags|ARRAY", "place|text"]
GRAFANA = [
    ("SELECT current_setting('server_version_num')::int/100 as version", ["1500"]),
    ("SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'", []),
    ("""SELECT schema_name AS "name" FROM information_schema.schemata WHERE schema_name
        NOT IN ('information_schema', 'pg_catalog', 'pg_toast') ORDER BY schema_name""",
     ["public"]),
    (f"""SELECT CASE WHEN {ON_PATH} THEN quote_ident(table_name)
        ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
        FROM information_schema.tables
        WHERE quote_ident(table_schema) NOT IN ('information_schema', 'pg_catalog')
        ORDER BY CASE WHEN {ON_PATH} THEN 0 ELSE 1 END, 1""",
     [f'"{ODD}"', "counted", "events", "recent", "sensors"]),
    (COLUMNS.format("sensors"), SENSOR_COLUMNS),
    (COLUMNS.format("public.sensors"), SENSOR_COLUMNS),
]


@pg_support.needs_psql
class Clients(support.TercetTest):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(pg_support.Server(self.folder))
        self.server.run(DEFINITIONS)

    def drive(self, *command, **options):
        # With a home of its own, no file of the user's changes a default.
        homeless = {name: value for name, value in pg_support.ENVIRONMENT.items()
                    if not name.startswith("XDG_")}
        done = subprocess.run(
            command, capture_output=True, text=True, env={**homeless, "HOME": self.folder},
            timeout=2 * pg_support.PATIENCE, **options)
        self.assertFalse(done.returncode or done.stderr, done.stderr)
        return done.stdout

    def check_psql(self, program):
        printed = self.drive(program, self.server.conninfo, input="".join(
            f"{command}\n\\echo ====\n" for command, _ in COMMANDS))
        for (command, parts), output in zip(COMMANDS, printed.split("====")[:-1], strict=True):
            rest = "".join(output.split())
            for part in parts:
                _, found, rest = rest.partition("".join(part.split()))
                self.assertTrue(found, f"{command} lacks {part}:\n{output}")

    def test_debians_psql(self):
        self.check_psql(pg_support.PSQL)

    @client_support.needs(client_support.PSQL[16])
    def test_psql_16(self):
        self.check_psql(client_support.PSQL[16])

    @client_support.needs(client_support.PSQL[17])
    def test_psql_17(self):
        self.check_psql(client_support.PSQL[17])

    @client_support.needs(client_support.PSQL[18])
    def test_psql_18(self):
        self.check_psql(client_support.PSQL[18])

    def test_the_requests_of_grafana(self):
        for query, lines in GRAFANA:
            with self.subTest(query):
                self.assertEqual(self.server.run(query, "-tA").splitlines(), lines)

    @test_pg_jdbc.needs_jdbc
    def test_jdbcs_database_metadata(self):
        self.assertEqual(self.drive(
            *test_pg_jdbc.JAVA, HERE / "JdbcMetadata.java",
            f"jdbc:postgresql://127.0.0.1:{self.server.port}/tercet?user=tester"), "passed\n")

    @client_support.needs(client_support.PYTHON)
    def test_pythons_clients(self):
        self.assertEqual(
            self.drive(client_support.PYTHON, HERE / "catalog_checks.py", str(self.server.port)),
            "passed\n")
