"""The Python package against pyarrow, Polars, DuckDB and the command line."""

import array
import concurrent.futures
import contextlib
import datetime
import gc
import io
import os
import re
import signal
import threading
import tomllib
import weakref
from decimal import Decimal

import duckdb
import numpy
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet

import support
import tercet

ENDLESS = "SELECT sum(i) FROM generate_series(1, 1000000000000) AS g(i)"
MOMENT = datetime.datetime(1969, 7, 20, 20, 17, 40)
WORDS = ["", "twelve bytes", "thirteen bytes", "größer als ein View 🌡"]


def rows(result):
    table = pa.table(result)
    table.validate(full=True)
    return table.to_pylist()


def sensors(count):
    random = numpy.random.default_rng(8)
    return pa.table({
        "time": pa.array(1767225600000000 + 250000 * random.permutation(count), pa.timestamp("us")),
        "device": random.choice(["hall", "a room with a long name", "yard"], count),
        "temp": pa.array(random.normal(20, 5, count), mask=random.random(count) < 0.01)})


class Types(support.TercetTest):
    def test_values_come_back_as_pyarrow_would_cast_them(self):
        utc, interval = pa.timestamp("us", "UTC"), pa.month_day_nano_interval()
        same = [(pa.bool_(), [True, False]), (pa.float32(), [1.5, -0.0]), (pa.null(), [None]),
                (pa.float64(), [5e-324, float("inf")]), (pa.string(), WORDS),
                (pa.binary(), [b"", bytes(range(256))]),
                *((pa.type_for_alias(f"int{bits}"), [-2 ** (bits - 1), 1])
                  for bits in (8, 16, 32, 64)),
                *((pa.decimal128(digits, 2), [Decimal("-" + "9" * (digits - 2) + ".99")])
                  for digits in (9, 18, 38)),
                (pa.decimal256(76, 0), [Decimal("9" * 76)]), (pa.date32(), [MOMENT.date()]),
                (pa.timestamp("us"), [MOMENT]), (pa.timestamp("ns"), [-1]), (utc, [MOMENT]),
                (interval, [(1, -2, 3)]), (pa.list_(pa.string()), [[], [None, *WORDS]]),
                (pa.list_(pa.bool_()), [[True, None, False]]), (pa.list_(pa.int8()), [[]]),
                (pa.list_(pa.decimal128(5, 1)), [[Decimal("-1.5"), None]])]
        cases = [(kind, kind, values) for kind, values in same] + [
            (pa.uint8(), pa.int16(), [255]), (pa.uint16(), pa.int32(), [65535]),
            (pa.uint32(), pa.int64(), [2 ** 32 - 1]),
            (pa.uint64(), pa.decimal128(38, 0), [2 ** 64 - 1]),
            (pa.float16(), pa.float32(), list(numpy.float16([6e-8, -1.5, 65504]))),
            (pa.decimal32(9, 2), pa.decimal128(9, 2), [Decimal("-0.01")]),
            (pa.decimal256(20, 2), pa.decimal128(20, 2), [Decimal("-0.01")]),
            (pa.large_string(), pa.string(), WORDS), (pa.string_view(), pa.string(), WORDS),
            (pa.dictionary(pa.uint8(), pa.string()), pa.string(), list(map(str, range(200)))),
            *((kind, pa.binary(), [b"\xff" * 20])
              for kind in (pa.large_binary(), pa.binary_view())),
            (pa.date64(), pa.date32(), [MOMENT.date()]),
            (pa.timestamp("s"), pa.timestamp("us"), [MOMENT]),
            *((pa.timestamp(unit, "Asia/Tokyo"), utc, [MOMENT]) for unit in ("s", "ms", "ns")),
            (pa.large_list(pa.uint8()), pa.list_(pa.int16()), [[200, None], []]),
            (pa.list_(pa.null()), pa.list_(pa.string()), [[None, None], []]),
            (pa.list_(pa.float64(), 2), pa.list_(pa.float64()), [[1, None], [3, 4]])]
        with tercet.connect() as db:
            for given, wanted, values in cases:
                with self.subTest(given):
                    whole = pa.array(values * 9 + [None] + values, given)
                    column = pa.chunked_array([whole[3:], whole[:0], whole[1:7], whole])
                    db.register("t", pa.table({"c": column}))
                    back = pa.table(db.query("SELECT * FROM t"))
                    back.validate(full=True)
                    self.assertEqual(back["c"], column.cast(wanted))
                    if wanted != pa.timestamp("ns"):
                        self.assertEqual(db.query("SELECT * FROM t").fetchall(),
                                         [(value,) for value in back["c"].to_pylist()])

    def test_durations_and_times_of_day_are_intervals(self):
        kinds = [*map(pa.duration, ("s", "ms", "us", "ns")), pa.time32("s"), pa.time32("ms"),
                 pa.time64("us"), pa.time64("ns")]
        table = pa.table({str(kind): pa.array([7], kind) for kind in kinds})
        back = tercet.query("SELECT * FROM t", t=table).to_arrow()
        self.assertEqual([column[0] for column in back],
                         [*(pa.scalar(7 * 1000 ** power, pa.duration("us")) for power in (2, 1, 0)),
                          pa.scalar(7, pa.duration("ns"))] * 2)

    def test_intervals_without_months_leave_as_durations(self):
        result = tercet.query("""SELECT INTERVAL '1 day -1 hour' AS a, NULL::interval AS b,
                                 ARRAY[INTERVAL '-2 seconds', NULL] AS c""")
        wanted = [(datetime.timedelta(hours=23), None, [datetime.timedelta(seconds=-2), None])]
        self.assertEqual(polars.DataFrame(result).rows(), wanted)
        self.assertEqual(result.fetchall(), wanted)
        self.assertEqual(result.to_pandas()["a"].dt.total_seconds().tolist(), [23 * 3600])

    def test_one_late_interval_that_is_no_duration_decides_its_column(self):
        for text, last in ("1 month", (1, 0, 0)), ("200000 days", (0, 200000, 0)):
            result = tercet.query("""SELECT CASE WHEN i = 20000 THEN $1 ELSE INTERVAL '1 day' END a
                                     FROM generate_series(1, 20000) AS g(i)""", [text])
            self.assertEqual(result.fetchall()[-2:], [((0, 1, 0),), (last,)])
            self.assertEqual(result.to_arrow()["a"].type, pa.month_day_nano_interval())
            self.assertRaisesRegex(tercet.Error, "column a has intervals", result.to_polars)

    def test_a_time_leaves_as_one(self):
        self.assertEqual(pa.table(tercet.query("SELECT TIME '00:00:01' AS t"))["t"][0],
                         pa.scalar(1000000, pa.time64("us")))

    def test_other_types_leave_as_the_text_that_the_command_prints(self):
        sql = """SELECT IPV4 '10.0.0.1' AS a, IPV6 '2001:db8::1' AS b, JSONB '{"a":[1]}' AS c,
                 UUID 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' AS d, 'POINT(1 2)'::geometry AS e"""
        self.assertEqual(rows(tercet.query(sql)), [dict(zip(*self.query(sql)))])

    def test_instants_carry_the_zone_of_the_session(self):
        for zone, shown in ("europe/berlin", "Europe/Berlin"), ("+05:30", "UTC"):
            table = pa.table(tercet.query(
                f"SET TIME ZONE '{zone}'; SELECT TIMESTAMPTZ '1970-01-01 00:00:01Z' AS t"))
            self.assertEqual(table["t"][0], pa.scalar(1000000, pa.timestamp("us", shown)))

    def test_a_polars_frame_comes_back(self):
        frame = polars.DataFrame({
            "text": WORDS, "kind": polars.Series(["a", None, "b", "a"], dtype=polars.Categorical),
            "list": [[1], None, [], [2, None]], "none": [None] * 4, "time": [MOMENT] * 4})[1:]
        self.assertEqual(polars.DataFrame(tercet.query("SELECT * FROM t", t=frame)).rows(),
                         frame.rows())


class Results(support.TercetTest):
    def test_every_form_has_the_same_rows(self):
        table = sensors(20000)
        result = tercet.query("SELECT * FROM t", t=table)
        self.assertEqual((len(result), result.columns), (20000, table.column_names))
        self.assertEqual(result.to_arrow(), table)
        self.assertEqual(result.fetchall(), polars.DataFrame(table).rows())
        self.assertEqual(result.to_polars().rows(), result.fetchall())
        pandas.testing.assert_frame_equal(result.to_pandas(), table.to_pandas())

    def test_times_keep_their_zone_and_lose_only_nanoseconds(self):
        (instant, fine), = tercet.query("""SET TIME ZONE 'Europe/Berlin';
            SELECT TIMESTAMPTZ '2026-10-25 01:30Z', TIMESTAMP_NS '1969-12-31 23:59:59.999999999'
            """).fetchall()
        self.assertEqual((str(instant), str(fine)),
                         ("2026-10-25 02:30:00+01:00", "1969-12-31 23:59:59.999999"))

    def test_it_shows_its_first_rows_and_its_size(self):
        result = tercet.query("""SELECT i * 500 AS n, CASE WHEN i = 1 THEN $1 END AS text
                                 FROM generate_series(1, 2000) AS g(i)""", ["a\n\x1b" + "b" * 99])
        lines = repr(result).splitlines()
        self.assertEqual(lines[0], "   n  text")
        self.assertEqual(lines[2:4], [" 500  a\\n\\x1b" + "b" * 37 + "…", "1000  NULL"])
        self.assertEqual(lines[11:], ["5000  NULL", "…", "(2,000 rows, 2 columns)"])
        self.assertEqual(repr(tercet.query("SELECT 1 AS a WHERE false")),
                         "a\n-\n(0 rows, 1 column)")
        self.assertEqual(repr(tercet.query("SET TIME ZONE 'UTC'")), "(0 rows, 0 columns)")
        self.assertIn("39 digits", repr(tercet.query(f"SELECT '{10 ** 38}'::largeint")))


class Parameters(support.TercetTest):
    def test_values_come_back_as_they_went(self):
        same = [None, True, -2 ** 63, 10 ** 30, 0.1, float("-inf"), Decimal("-1.250"), b"\0\xff",
                "'; DROP TABLE t; --", "$1", MOMENT, MOMENT.date(), MOMENT.time(),
                MOMENT.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=-7))),
                datetime.timedelta(days=-2, microseconds=1), tercet.Interval(-1, 2, 3),
                ['a"b', "c\\d", "NULL", None, ""], [1, None], [1, 2.5], [MOMENT]]
        others = [(numpy.int32(7), 7), (numpy.float64(0.5), 0.5), (numpy.bool_(True), True),
                  (numpy.datetime64(MOMENT, "ns"), MOMENT), (numpy.datetime64("NaT", "ns"), None),
                  (numpy.timedelta64(2000, "ns"), datetime.timedelta(microseconds=2)),
                  (pandas.Timestamp(MOMENT), MOMENT), (pandas.NaT, None), (numpy.arange(2), [0, 1])]
        with tercet.connect() as db:
            for given, wanted in [*zip(same, same), *others]:
                with self.subTest(given):
                    self.assertEqual(db.query("SELECT $1", [given]).fetchall(), [(wanted,)])

    def test_they_stand_wherever_a_value_does(self):
        result = tercet.query("""SELECT time FROM LTTB(N => $1, TIMECOL => 'time', LAYOUT => 'rows',
                                 DATA => (SELECT time, temp FROM parameters
                                          WHERE device = ANY($2) AND time > $3)) LIMIT $4""",
                              (5, ["hall", "yard"], "2026-01-01", 4), parameters=sensors(100))
        self.assertEqual(len(result), 4)

    def test_mistakes_are_named(self):
        for problem, words, given in ((tercet.Error, r"no parameter \$1", []),
                                      (TypeError, "a list or a tuple", "abc"),
                                      (TypeError, "a dict cannot", [{}]),
                                      (ValueError, "null character", ["a\0"])):
            self.assertRaisesRegex(problem, words, tercet.query, "SELECT $1", given)


class Sampling(support.TercetTest):
    def test_each_kind_of_frame_gives_what_the_command_does(self):
        table = sensors(40000)
        frame = polars.DataFrame(table)
        frame.write_csv(self.folder / "t.csv")
        parquet = self.folder / "t.parquet"
        pyarrow.parquet.write_table(table, parquet, row_group_size=7000)
        for call in "LTTB(N => 50", "M4(SIZE => 10m":
            sql = (f"SELECT * FROM {call}, DATA => t PARTITION BY device, TIMECOL => 'time', "
                   "LAYOUT => 'rows')")
            printed = self.succeed("query", "--table", "t=t.csv", sql).stdout
            wanted = polars.read_csv(printed.encode(), try_parse_dates=True).rows()
            self.assertGreaterEqual(len(wanted), 150)
            for data in table, frame, duckdb.read_parquet(str(parquet)):
                result = tercet.query(sql, t=data)
                self.assertEqual(polars.DataFrame(result).rows(), wanted)
                self.assertEqual([tuple(row.values()) for row in rows(result)], wanted)
                self.assertEqual(duckdb.from_arrow(result).fetchall(), wanted)

    def test_arrays_of_any_kind_give_what_sql_does(self):
        random = numpy.random.default_rng(8)
        times, values = random.integers(1, 9, 3000).cumsum(), random.normal(size=3000)
        frozen = polars.Series(values).to_numpy()
        self.assertFalse(frozen.flags.writeable)
        for function, call in (tercet.lttb, "LTTB(N"), (tercet.m4, "M4(WIDTH"):
            wanted = pa.table(tercet.query(
                f"SELECT time FROM {call} => 40, DATA => t, TIMECOL => 'time', LAYOUT => 'rows')",
                t=pa.table({"time": times, "v": values})))["time"].to_pylist()
            for pair in ((times, frozen), (times.tolist(), iter(values)),
                         (times.astype("i4"), values.repeat(2)[::2]),
                         (times.astype(">i8"), array.array("d", values)),
                         (polars.Series(times), polars.Series(values))):
                self.assertEqual(times[function(*pair, 40)].tolist(), wanted)

    def test_times_of_any_kind_give_what_their_integers_do(self):
        random = numpy.random.default_rng(9)
        seconds, values = random.integers(1, 9, 3000).cumsum(), random.normal(size=3000)
        # These pass the hour that Berlin's clocks repeat.
        moments = numpy.datetime64("2026-10-24T23:00", "s") + seconds
        zoned = pandas.Series(moments).dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
        wanted = tercet.lttb(seconds.tolist(), values.tolist(), 40)
        self.assertIsInstance(wanted, list)
        for times in (moments, moments.astype("M8[ns]"), moments - moments[0], zoned,
                      pandas.DatetimeIndex(zoned), polars.Series(zoned), pa.array(moments),
                      pandas.Series(seconds, dtype="Int64"), seconds.astype("u8"), seconds / 1024,
                      seconds.astype("f4") - 5000.5, seconds * 2.0 ** 80, (seconds / 8).tolist(),
                      moments.tolist(), list(zoned.dt.to_pydatetime())):
            with self.subTest(times[:1]):
                found = tercet.lttb(times, pandas.Series(values), 40)
                self.assertIsInstance(found, numpy.ndarray)
                self.assertEqual(found.tolist(), wanted)
        for times in moments, seconds.astype(float):
            self.assertEqual(tercet.m4(times, values, 40).tolist(),
                             tercet.m4(seconds, values, 40).tolist())

    def test_arrays_are_checked(self):
        self.assertEqual(tercet.lttb([], [], 3), [])
        self.assertEqual(tercet.m4([1, 2], [1, 2], 10 ** 30), [0, 1])
        odd = numpy.frombuffer(b"\0" + numpy.arange(9).tobytes(), "i8", offset=1)
        self.assertEqual(tercet.m4(odd, odd, 1).tolist(), [0, 8])
        for problem, words, arguments in (
                (ValueError, "2 times but 1 values", ([1, 2], [1], 3)),
                (ValueError, "masked", ([1, 2], numpy.ma.masked_equal([1.0, -99.0], -99), 3)),
                (ValueError, "missing", ([1, 2], polars.Series([1.0, None]), 3)),
                (ValueError, "missing", ([1, 2], pandas.Series([1, None], dtype="Int64"), 3)),
                (ValueError, "missing", (numpy.array(["NaT"], "M8[s]"), [1], 3)),
                (ValueError, "NaN or infinite", (numpy.array([0.5, numpy.nan]), [1, 2], 3)),
                (ValueError, "NaN or infinite", ([0.5, float("inf")], [1, 2], 3)),
                (ValueError, "fall from 0.5 to 0.25 at index 1", ([0.5, 0.25], [1, 2], 3)),
                (ValueError, "fall from 0.5 to 0.25", (numpy.array([0.5, 0.25]), [1, 2], 3)),
                (ValueError, "2 dimensions", ([1], numpy.ones((1, 1)), 3)),
                (tercet.Error, "at least 3", ([1], [1], -1)),
                (tercet.Error, "fall from 2 to 1", ([2, 1], [1, 1], 3))):
            self.assertRaisesRegex(problem, words, tercet.lttb, *arguments)


class Sharing(support.TercetTest):
    def test_registered_buffers_are_read_in_place_and_let_go(self):
        with tercet.connect() as db:
            for let_go in lambda: db.unregister("t"), lambda: db.query("DROP TABLE t"), db.close:
                numbers = numpy.arange(100000)
                db.register("t", pa.table({"c": numbers}))
                numbers[-1] = -1
                self.assertEqual(rows(db.query("SELECT min(c) AS c FROM t")), [{"c": -1}])
                alive, numbers = weakref.ref(numbers), None
                self.assertIsNotNone(alive())
                let_go()
                self.assertIsNone(alive())

    def test_readers_share_the_buffers_of_a_result(self):
        result = tercet.query("SELECT 1.5 AS x")
        one, other = pa.table(result), pa.table(polars.DataFrame(result))
        del result
        self.assertEqual(*(table["x"].chunk(0).buffers()[1].address for table in (one, other)))
        self.assertEqual(one["x"].to_pylist(), [1.5])

    def test_a_spilled_result_lasts_as_long_as_its_capsule(self):
        def open_files():
            gc.collect()
            tercet.query("SELECT 1")
            return len(os.listdir("/proc/self/fd"))

        before = open_files()
        with tercet.connect(memory_limit="4MiB", spill_dir=self.folder) as db:
            result = db.query("SELECT i FROM generate_series(1::bigint, 600000) AS g(i)")
        read, unread = result.__arrow_c_stream__(), result.__arrow_c_stream__()
        del result
        self.assertEqual(open_files(), before + 1)
        numbers = pa.RecordBatchReader._import_from_c_capsule(read).read_all()["i"]
        self.assertTrue(numpy.array_equal(numbers, numpy.arange(1, 600001)))
        del unread, numbers
        self.assertEqual(open_files(), before)

    def test_stored_tables_are_those_of_the_command(self):
        with tercet.connect(self.folder / "db") as db:
            db.register("frame", sensors(100))
            self.assertEqual(rows(db.query("CREATE TABLE kept AS SELECT * FROM frame")), [])
        self.assertEqual(self.query("SELECT count(*) AS n FROM kept", "--db", "db"),
                         [["n"], ["100"]])

    def test_threads_take_turns(self):
        with tercet.connect() as db, concurrent.futures.ThreadPoolExecutor(4) as pool:
            found = pool.map(lambda i: rows(db.query(f"SELECT {i} AS i")), range(200))
            self.assertEqual(list(found), [[{"i": i}] for i in range(200)])


class Failures(support.TercetTest):
    def expect(self, kind, words, function, *arguments, **options):
        with self.assertRaisesRegex(tercet.Error, words) as caught:
            function(*arguments, **options)
        self.assertEqual(caught.exception.kind, kind)

    def test_errors_say_what_and_where(self):
        def torn():
            yield pa.record_batch({"c": [1]})
            raise OSError("the tape tore")

        table = pa.table({"temp": [1]})
        self.expect("query", '(?s)SELECT tmep.*hint: did you mean "temp"', tercet.query,
                    "SELECT tmep FROM t", t=table)
        self.expect("data", "(?s)a struct.*t, column s", tercet.query, "",
                    t=pa.table({"s": [{"a": 1}]}))
        self.expect("data", "list of lists", tercet.query, "", t=pa.table({"s": [[[1]]]}))
        self.expect("data", "single column", tercet.query, "", t=table["temp"])
        self.expect("io", "the tape tore", tercet.query, "",
                    t=pa.RecordBatchReader.from_batches(pa.schema({"c": pa.int64()}), torn()))
        self.expect("usage", "threads must be", tercet.connect, threads=0)
        self.assertRaisesRegex(TypeError, "t is a list", tercet.query, "", t=[1])
        self.assertRaises(ValueError, tercet.query, "SELECT 1\0; SELECT 2")
        with tercet.connect() as db:
            pass
        db.interrupt()
        self.expect("usage", "closed", db.query, "SELECT 1")

    def test_a_reader_gets_the_error_of_a_stream(self):
        with self.assertRaisesRegex(pa.ArrowInvalid, "39 digits"):
            pa.table(tercet.query(f"SELECT '{10 ** 38}'::largeint"))

    def test_notices_are_warnings(self):
        path = self.write("t.csv", "a,b\n1,2\n3,4,5\n6,7\n")
        with self.assertWarnsRegex(tercet.Notice, "skipped 1 bad row") as caught:
            tercet.query(f"SELECT * FROM read_csv('{path}', skip_bad_rows => true)")
        self.assertEqual(caught.filename, __file__)

    def test_ctrl_c_stops_a_query(self):
        def press():
            while not any(thread.name == "tercet" for thread in threading.enumerate()):
                os.sched_yield()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        for thread in threading.enumerate():
            if thread.name == "tercet":
                thread.join()
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        with tercet.connect() as db:
            with self.assertRaises(KeyboardInterrupt):
                threading.Thread(target=press).start()
                db.query(ENDLESS)
            self.assertEqual(rows(db.query("SELECT 1 AS x")), [{"x": 1}])

    def test_another_thread_interrupts(self):
        with tercet.connect() as db, concurrent.futures.ThreadPoolExecutor() as pool:
            running = pool.submit(db.query, ENDLESS)
            while not concurrent.futures.wait([running], 0.01).done:
                db.interrupt()
            self.expect("interrupted", "", running.result)


class Manual(support.TercetTest):
    def test_the_examples_print_what_their_comments_say(self):
        page = (support.ROOT / "docs/guide/python.md").read_text()
        code = "".join(re.findall(r"(?s)```python\n(.*?)```", page.split("## Spark")[0]))
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, {})
        self.assertEqual(printed.getvalue().splitlines(), re.findall(r"(?m)^ *# (.*)", code))

    def test_the_package_has_the_version_of_the_library(self):
        project = tomllib.loads((support.ROOT / "deploy/python/pyproject.toml").read_text())
        self.assertEqual(project["project"]["version"], tercet.__version__)
        self.assertEqual(self.succeed("--version").stdout, f"tercet {tercet.__version__}\n")
