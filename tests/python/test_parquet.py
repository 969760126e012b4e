"""Parquet against pyarrow, Polars and DuckDB. It drives the program, so it runs in every build."""

import json
import math
import random
import struct
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq

import support

ROWS = 1500
EPOCH = datetime(1970, 1, 1)


def text(rng):
    return "".join(rng.choices("abé漢\"\n,", k=rng.choice([0, 1, 4, 12, 13, 40])))


def signed(rng, bits):
    return rng.choice([-2**(bits - 1), 2**(bits - 1) - 1, rng.getrandbits(bits) - 2**(bits - 1)])


def number(rng):
    return rng.choice([math.nan, math.inf, -0.0, rng.random(), rng.gauss(0, 1e9)])


def decimal(digits, places):
    return ((pa.decimal128 if digits <= 38 else pa.decimal256)(digits, places),
            lambda rng: Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-{places}"))


def moment(rng):
    return EPOCH + timedelta(microseconds=rng.randrange(-2**52, 2**52))


def list_of(type_, make):
    return pa.list_(type_), lambda rng: [make(rng) if rng.random() < 0.8 else None
                                         for _ in range(rng.choice([0, 1, 3, 9]))]


# What all the peers, and Spark too, read and write as the same type.
COMMON = {
    "flag": (pa.bool_(), lambda rng: rng.random() < 0.5),
    **{f"int{bits}": (getattr(pa, f"int{bits}")(), lambda rng, bits=bits: signed(rng, bits))
       for bits in (8, 16, 32, 64)},
    "real": (pa.float32(), number),
    "double": (pa.float64(), number),
    "text": (pa.string(), text),
    "key": (pa.string(), lambda rng: rng.choice(["a", "a key that is not short"])),
    "bytes": (pa.binary(), lambda rng: rng.randbytes(rng.randrange(20))),
    "day": (pa.date32(), lambda rng: moment(rng).date()),
    "clock": (pa.timestamp("us"), moment),
    "instant": (pa.timestamp("us", "UTC"), moment),
    "d9": decimal(9, 2), "d18": decimal(18, 18), "d38": decimal(38, 5),
    "numbers": list_of(pa.int64(), lambda rng: signed(rng, 64)),
    "texts": list_of(pa.string(), text),
    "flags": list_of(pa.bool_(), lambda rng: rng.random() < 0.5),
}
BUT_SPARK = {
    "nanos": (pa.timestamp("ns"), lambda rng: rng.randrange(-2**62, 2**62)),
    "time": (pa.time64("us"), lambda rng: moment(rng).time()),
}
READ_ONLY = {
    **{f"uint{bits}": (getattr(pa, f"uint{bits}")(), lambda rng, bits=bits: rng.getrandbits(bits))
       for bits in (8, 16, 32, 64)},
    "millis": (pa.timestamp("ms"), lambda rng: rng.randrange(-2**40, 2**40)),
    "whole_nanos": (pa.timestamp("ns", "UTC"), lambda rng: rng.randrange(2**50) * 1000),
}
PYARROW_ONLY = {
    "time_ms": (pa.time32("ms"), lambda rng: rng.randrange(86400000)),
    "fixed": (pa.binary(3), lambda rng: rng.randbytes(3)),
    "half": (pa.float16(), lambda rng: rng.randrange(-999, 999) / 8),
    "d76": decimal(76, 3),
    "nothing": (pa.null(), lambda rng: None),
    "uuid": (pa.uuid(), lambda rng: rng.randbytes(16)),
}


def seeded(columns, rows=ROWS):
    """Stretches without NULLs, with some, and with nothing else."""
    rng = random.Random(7)
    return pa.table({
        name: pa.array([make(rng) if rng.random() >= [0, 0.3, 1][i // 200 % 3] else None
                        for i in range(rows)], type_) for name, (type_, make) in columns.items()})


def spell(value, type_):
    """One spelling for a value that pyarrow gives and for what Tercet prints for it in JSON."""
    if value is None:
        return None
    if pa.types.is_list(type_) or pa.types.is_large_list(type_):
        return [spell(item, type_.value_type) for item in value]
    if pa.types.is_floating(type_):
        return "NaN" if math.isnan(float(value)) else struct.pack(
            "d" if type_.bit_width == 64 else "f", float(value))
    if isinstance(value, (datetime, time)):
        whole, _, fraction = value.isoformat().removesuffix("+00:00").partition(".")
        return (f"{whole.replace('T', ' ')}.{fraction}".rstrip("0").rstrip(".")
                + ("+00:00" if value.tzinfo else ""))
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    return str(value) if type(value) in (int, date, uuid.UUID) else value


def columns_of(table):
    return {field.name: [spell(value, field.type) for value in column.to_pylist()]
            for field, column in zip(table.schema, table.columns)}


class ParquetTest(support.TercetTest):
    def assert_reads(self, source, table, *flags):
        printed = self.succeed("query", "--format", "jsonl", *flags, f"SELECT * FROM {source}")
        rows = [json.loads(line, parse_float=str, parse_int=str)
                for line in printed.stdout.split("\n")[:-1]]
        self.assert_same({field.name: [spell(row[field.name], field.type) for row in rows]
                          for field in table.schema}, columns_of(table))

    def assert_same(self, found, wanted):
        self.assertEqual(list(found), list(wanted))
        for name in wanted:
            self.assertEqual(len(found[name]), len(wanted[name]), name)
            for row, (a, b) in enumerate(zip(found[name], wanted[name])):
                if a != b:
                    self.fail(f"{name}, row {row}: {a!r} is not {b!r}")

    def types(self, source):
        return {row[0]: row[1] for row in self.query(f"DESCRIBE SELECT * FROM {source}")[1:]}

    def scanned(self, sql, *flags):
        done = self.succeed("query", "--stats", *flags, sql)
        return support.parse_csv(done.stdout)[1:], support.stats_of(done)["rows_scanned"]

    def assert_bounds_hold(self, source, names):
        """A LIMIT keeps a filter from the scan."""
        values = self.query(f"SELECT {', '.join(map(json.dumps, names))} FROM {source} LIMIT 2")[1:]
        tests = [f"\"{name}\" {test}" for row in values for name, value in zip(names, row)
                 for test in (f"= '{value}'", f"> '{value}'", f"< '{value}'", "IS NULL")]
        pruned, plain = (self.succeed("query", stdin="".join(
            f"SELECT count(*) FROM {table} WHERE {test};" for test in tests)).stdout.split()[1::2]
            for table in (source, f"(SELECT * FROM {source} LIMIT 99999)"))
        self.assertEqual(len(pruned), len(tests))
        self.assertEqual(dict(zip(tests, pruned)), dict(zip(tests, plain)))


class Reading(ParquetTest):
    @support.needs_shared
    def test_the_files_of_parquet_testing(self):
        paths = sorted((support.SHARED / "parquet").glob("*.parquet"))
        self.assertGreaterEqual(len(paths), 25)
        for path in paths:
            with self.subTest(path.name):
                table = pq.read_table(path, coerce_int96_timestamp_unit="us")
                if path.name.startswith("nested_structs"):
                    self.assertEqual(self.query(f"SELECT count(*) FROM '{path}'")[1], ["1"])
                elif path.name.startswith("int96_from_spark"):
                    # The last is in the year 290000, which Python cannot hold.
                    self.assert_reads(f"'{path}' LIMIT 5", table[:5])
                    self.assertEqual(self.query(f"SELECT max(a) FROM '{path}'")[1],
                                     ["290000-12-30 23:00:00"])
                else:
                    self.assert_reads(f"'{path}'", table)

    def test_what_pyarrow_writes(self):
        table = seeded({**COMMON, **BUT_SPARK, **READ_ONLY, **PYARROW_ONLY}, 700)
        texts = ["text", "key", "bytes", "texts.list.element"]
        integers = ["int8", "int32", "int64", "uint32", "uint64", "clock", "numbers.list.element"]
        for options in [
            {},
            {"compression": "gzip", "data_page_version": "2.0", "row_group_size": 300},
            {"compression": "brotli", "compression_level": 1, "dictionary_pagesize_limit": 300,
             "write_page_checksum": True, "store_decimal_as_integer": True},
            {"compression": "lz4", "use_dictionary": False, "column_encoding": {
                **dict.fromkeys(integers, "DELTA_BINARY_PACKED"), "flag": "RLE",
                **dict.fromkeys([*texts, "fixed", "d38"], "DELTA_BYTE_ARRAY")}},
            {"compression": "zstd", "use_dictionary": False, "data_page_version": "2.0",
             "column_encoding": {
                 **dict.fromkeys([*integers, "real", "double", "half", "d38"], "BYTE_STREAM_SPLIT"),
                 **dict.fromkeys(texts, "DELTA_LENGTH_BYTE_ARRAY")}},
        ]:
            with self.subTest(options):
                pq.write_table(table, self.folder / "t.parquet", data_page_size=500,
                               write_batch_size=70, **options)
                self.assert_reads("'t.parquet'", table)
        self.assertEqual(" ".join(self.types("'t.parquet'").values()), (
            "BOOLEAN TINYINT SMALLINT INTEGER BIGINT REAL DOUBLE STRING STRING BYTEA DATE "
            "TIMESTAMP TIMESTAMPTZ DECIMAL(9,2) DECIMAL(18,18) DECIMAL(38,5) BIGINT[] STRING[] "
            "BOOLEAN[] TIMESTAMP_NS TIME SMALLINT INTEGER BIGINT LARGEINT TIMESTAMP TIMESTAMPTZ "
            "TIME BYTEA REAL DECIMAL(76,3) STRING UUID"))

    def test_what_polars_and_duckdb_write(self):
        table = seeded({**COMMON, **BUT_SPARK, **READ_ONLY}, 700)
        polars.from_arrow(table).write_parquet(self.folder / "polars.parquet", data_page_size=900)
        self.assert_reads("'polars.parquet'", table)
        for version in "v1", "v2":
            duckdb.from_arrow(table).query(
                "t", f"COPY t TO '{self.folder}/duckdb.parquet' (PARQUET_VERSION {version})")
            self.assert_reads("'duckdb.parquet'", table)

    def test_indexes_of_every_width_on_every_instruction_set(self):
        rng = random.Random(1)
        table = pa.table({f"c{bits}": [rng.getrandbits(bits) for _ in range(20000)]
                          for bits in range(15)})
        pq.write_table(table, self.folder / "t.parquet")
        sums = ", ".join(f"sum({name} * c14)" for name in table.column_names)
        wanted = [str(total) for total in duckdb.from_arrow(table).aggregate(sums).fetchone()]
        for isa in "scalar", "avx2":
            self.assertEqual(self.query(f"SELECT {sums} FROM 't.parquet'",
                                        env={"TERCET_ISA": isa})[1], wanted)

    def test_intervals_json_and_geometries(self):
        point = struct.pack(">BIdd", 0, 1, 1.5, 2)
        duckdb.sql("SELECT INTERVAL '14 months 3 days 1.5 seconds' i, '{\"b\":1, \"a\":[]}'::JSON j"
                   ).write_parquet(str(self.folder / "a.parquet"))
        pq.write_table(pa.table({"g": [point]}, metadata={"geo": '{"columns": {"g": {}}}'}),
                       self.folder / "b.parquet")
        self.assertEqual(self.query("SELECT i, j, g FROM 'a.parquet', 'b.parquet'")[1],
                         ["1 year 2 mons 3 days 00:00:01.5", '{"a": [], "b": 1}', "POINT(1.5 2)"])

    def test_nanoseconds_of_instants_are_never_dropped(self):
        def write(name, nanos, **options):
            pq.write_table(pa.table({"t": pa.array(nanos, pa.timestamp("ns", "UTC"))}),
                           self.folder / name, **options)
        write("a.parquet", [1000])
        write("b.parquet", [2001])
        self.assertEqual(self.query("SELECT * FROM '?.parquet'")[1:],
                         [["1970-01-01 00:00:00.000001"], ["1970-01-01 00:00:00.000002001"]])
        for options in {}, {"use_deprecated_int96_timestamps": True}:
            write("c.parquet", [0, 1, 1000], **options)
            self.assertIn("TIMESTAMP_NS", self.refuse("query", "SELECT * FROM 'c.parquet'"))
            self.assertEqual(self.query("CREATE EXTERNAL TABLE c (t TIMESTAMP_NS) LOCATION "
                                        "'c.parquet'; SELECT * FROM c")[2],
                             ["1970-01-01 00:00:00.000000001"])

    def test_nested_columns_are_refused_only_when_used(self):
        start = datetime(2026, 1, 1, tzinfo=timezone.utc)
        pq.write_table(pa.table({
            "s": [{"a": 1, "b": [2]}] * 3, "time": [start + timedelta(i) for i in range(3)],
            "m": pa.array([[("k", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
            "l": [[[1]]] * 3, "v": [1.5, 2.5, 4]}), self.folder / "t.parquet")
        self.assertEqual(self.query("SELECT sum(v) FROM 't.parquet'")[1], ["8"])
        self.assertEqual(self.succeed("lttb", "t.parquet", "--columns", "v").stdout.count("\n"), 4)
        for name, kind in ("s", "a struct"), ("m", "a map"), ("l", "a list of nested values"):
            self.assertIn(f'column "{name}" of t.parquet is {kind}', self.refuse(
                "query", f"SELECT v FROM 't.parquet' WHERE {name} IS NULL"))

    def test_pages_are_skipped_by_their_bounds(self):
        table = seeded({name: COMMON[name] for name in ("text", "key", "texts", "double")}, 3000)
        table = table.append_column("i", [list(range(3000))])
        for options in {}, {"data_page_version": "2.0", "use_dictionary": False}:
            pq.write_table(table, self.folder / "t.parquet", write_page_index=True,
                           row_group_size=2000, max_rows_per_page=100, **options)
            where = "i BETWEEN 650 AND 820 OR i = 1310 OR i > 2950"
            wanted = pa.concat_tables([table[650:821], table[1310:1311], table[2951:]])
            self.assert_reads(f"'t.parquet' WHERE {where}", wanted)
            self.assertEqual(self.scanned(f"SELECT count(*) FROM 't.parquet' WHERE {where}"),
                             ([["221"]], 500))
            self.assertEqual(self.scanned("SELECT count(*) FROM 't.parquet' WHERE key IS NULL")[1],
                             2000)

    def test_bounds_of_every_type_lose_no_row(self):
        columns = {**COMMON, **BUT_SPARK, **READ_ONLY, **PYARROW_ONLY}
        names = [name for name, (type_, _) in columns.items()
                 if not pa.types.is_list(type_) and name != "nothing"]
        pq.write_table(seeded({name: columns[name] for name in names}, 240),
                       self.folder / "t.parquet", write_page_index=True, row_group_size=30,
                       max_rows_per_page=3)
        self.assert_bounds_hold("'t.parquet'", names)


class Writing(ParquetTest):
    def copy(self, table, *flags):
        """Through Tercet, to out.parquet."""
        pq.write_table(table, self.folder / "in.parquet")
        self.succeed("query", *flags, "COPY (SELECT * FROM 'in.parquet') TO 'out.parquet'")
        return self.folder / "out.parquet"

    def test_the_peers_read_the_same_values_and_types(self):
        table = seeded({**COMMON, **BUT_SPARK}, 700)
        for part in table, table[:0], table[400:401]:
            path = self.copy(part)
            self.assert_reads("'out.parquet'", part)
            read = pq.read_table(path, page_checksum_verification=True)
            self.assertEqual(read.schema, table.schema)
            self.assert_same(columns_of(read), columns_of(part))
            frame = polars.read_parquet(path)
            self.assertEqual(frame.schema, polars.from_arrow(table).schema)
            self.assert_same(columns_of(frame.to_arrow()), columns_of(part))
            relation = duckdb.read_parquet(str(path))
            self.assertEqual(relation.types, duckdb.from_arrow(table).types)
            self.assert_same(columns_of(pa.table(relation).cast(table.schema)), columns_of(part))

    def test_many_pages_and_row_groups_in_little_memory(self):
        rng = random.Random(2)
        rows = 300_000
        drawn = seeded({name: COMMON[name] for name in ("int32", "int64", "text", "numbers")}, 500)
        table = drawn.take([rng.randrange(500) if i // 50 % 2 else 0 for i in range(rows)])
        table = table.append_column("i", [list(range(rows))])
        for flags in ("--memory-limit", "32MiB", "--threads", 2), ("--threads", 1):
            path = self.copy(table, *flags)
            self.assertGreater(pq.read_metadata(path).num_row_groups, 1)
            self.assertTrue(pq.read_table(path).equals(table))
        self.assertTrue(polars.read_parquet(path).equals(polars.from_arrow(table)))
        self.assertTrue(pa.table(duckdb.read_parquet(str(path))).cast(table.schema).equals(table))
        self.assert_reads("'out.parquet' WHERE i BETWEEN 99990 AND 100010", table[99990:100011])
        self.assertEqual(self.scanned("SELECT i FROM 'out.parquet' WHERE i = 99999"),
                         ([["99999"]], 16384))
        first = path.read_bytes()
        self.assertEqual(self.copy(table, "--threads", 2).read_bytes(), first)

    def test_statistics_are_those_of_pyarrow(self):
        columns = {name: kind for name, kind in {**COMMON, **BUT_SPARK}.items()
                   if name not in ("text", "texts")}
        columns["real"] = pa.float32(), lambda rng: rng.choice([0, rng.random()])
        columns["double"] = pa.float64(), lambda rng: rng.choice([-0.0, -rng.random()])
        ours = pq.read_metadata(self.copy(seeded(columns, 500))).row_group(0)
        theirs = pq.read_metadata(self.folder / "in.parquet").row_group(0)
        for i, name in enumerate(columns):
            found, wanted = (group.column(i).statistics for group in (ours, theirs))
            self.assertEqual(ours.column(i).compression, "ZSTD")
            self.assertEqual(*(repr((each.min, each.max, each.null_count))
                               for each in (found, wanted)), name)

    def test_bounds_hold_for_long_text_and_beside_nan(self):
        texts = ["漢" * 30 + "a", "漢" * 30 + "b"]
        path = self.copy(pa.table({"t": texts, "b": [b"\xff" * 70, b"\xff" * 71],
                                   "nan": [1, math.nan], "x": [1.0, 2.0]}))
        bounds = pq.read_metadata(path).row_group(0).column(0).statistics
        self.assertTrue(bounds.min <= texts[0] < texts[1] <= bounds.max and len(bounds.max) < 30)
        self.assert_bounds_hold("'out.parquet'", ["t", "b", "nan", "x"])
        self.assertEqual(duckdb.sql(f"SELECT x FROM '{path}' WHERE nan > 5").fetchall(), [(2,)])
        self.assertEqual(self.scanned("SELECT x FROM 'out.parquet' WHERE x > 5"), ([], 0))

    def test_types_that_parquet_lacks_come_back(self):
        sql = """SELECT '-1 mon 1 ns'::INTERVAL AS i, '10.0.0.1'::IPV4 AS ip, '{::1}'::IPV6[] AS l,
                   '00112233-4455-6677-8899-aabbccddeeff'::UUID AS u, 5::LARGEINT AS large,
                   (-1e50)::DECIMAL(60,1) AS d, '{"a": 1}'::JSONB AS j, ST_Point(1, 2) AS g,
                   hll_add(hll_empty(), hll_hash_integer(1)) AS h"""
        self.succeed("query", sql, "-o", "out.parquet")
        self.assertEqual(self.query("SELECT * FROM 'out.parquet'"), self.query(sql))
        self.assertEqual(self.types("'out.parquet'"), self.types(f"({sql})"))
        path = self.folder / "out.parquet"
        self.assertEqual(pq.read_table(path, columns=["ip", "large", "d", "g"]).to_pylist(), [
            {"ip": "10.0.0.1", "large": 5, "d": -10**50, "g": struct.pack("<BIdd", 1, 1, 1, 2)}])
        self.assertEqual(json.loads(pq.read_metadata(path).metadata[b"geo"])["primary_column"], "g")

    def test_names_formats_and_refusals(self):
        self.succeed("query", "COPY (SELECT 1 AS a, NULL AS a) TO 'out.bin' (FORMAT parquet)")
        self.assertEqual(pq.read_table(self.folder / "out.bin").to_pylist(),
                         [{"a": 1, "a_2": None}])
        self.assertEqual(self.query("CREATE TABLE t (a BIGINT); COPY t (a) FROM 'out.bin' "
                                    "(FORMAT parquet); SELECT * FROM t", "--db", "db")[1], ["1"])
        for arguments, status, message in [
            (["SELECT 1", "-o", "x.parquet.gz"], 2, "compressed inside"),
            (["SELECT 1; SELECT 2", "-o", "x.parquet"], 1, "holds one result"),
            ([f"SELECT {10**38}::LARGEINT", "-o", "x.parquet"], 1, "more than 38 digits"),
        ]:
            self.assertIn(message, self.refuse("query", *arguments, status=status))
            self.assertEqual(list(self.folder.glob("x.*")), [])
