"""The Spark example against the command line, and Parquet to and from Spark."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars
import pyarrow.parquet
import pyspark

import support
from python import test_parquet

EXAMPLE = support.ROOT / "deploy/python/spark_lttb.py"
SETTINGS = ["driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "ui.enabled=false",
            "sql.shuffle.partitions=2", "sql.codegen.wholeStage=false"]

# Starting Spark is slow, so one script does all.
SCRIPT = f"""
import runpy
from pyspark.sql import SparkSession
runpy.run_path({str(EXAMPLE)!r}, run_name="__main__")
rows = SparkSession.builder.getOrCreate().read.parquet("ours.parquet")
open("types.txt", "w").write(" ".join(name for _, name in rows.dtypes))
rows.write.parquet("usual")
rows.write.options(compression="lz4", **{{"parquet.writer.version": "v2"}}).parquet("newer")
"""


class Spark(test_parquet.ParquetTest):
    def test_spark_samples_as_the_command_does_and_shares_its_files(self):
        table = test_parquet.seeded(test_parquet.COMMON, 700)
        pyarrow.parquet.write_table(table, self.folder / "seeded.parquet")
        self.succeed("query", "SELECT * FROM 'seeded.parquet'", "-o", "ours.parquet")
        script = self.write("script.py", SCRIPT)
        made = subprocess.check_output([support.BUILD / "tercet-sensors", "6000", "3", "shuffled"])
        self.write("readings.csv", made)
        polars.read_csv(made, try_parse_dates=True).write_parquet(self.folder / "readings.parquet")
        home = Path(pyspark.__file__).parent
        done = subprocess.run(
            [home / "bin/spark-submit", "--master", "local[1]",
             *(f"--conf=spark.{setting}" for setting in SETTINGS),
             f"--conf=spark.local.dir={self.folder}", script, "readings.parquet", "40", "sampled"],
            cwd=self.folder, capture_output=True, text=True, timeout=500,
            env={**os.environ, "JAVA_HOME": f"{sys.prefix}/lib/jvm", "SPARK_HOME": str(home),
                 "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost",
                 "PYSPARK_PYTHON": sys.executable,
                 "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"})
        self.assertEqual(done.returncode, 0, done.stdout[-4000:] + done.stderr[-4000:])

        printed = self.succeed("query", """
            SELECT * FROM LTTB(DATA => 'readings.csv' PARTITION BY device, TIMECOL => 'time',
                               N => 40, LAYOUT => 'rows')""").stdout
        wanted = polars.read_csv(printed.encode(), try_parse_dates=True)
        self.assertGreaterEqual(len(wanted), 120)
        sampled = polars.read_parquet(self.folder / "sampled/*.parquet")
        self.assertEqual(sampled.sort("device", "time").rows(), wanted.rows())

        self.assertEqual((self.folder / "types.txt").read_text(), (
            "boolean tinyint smallint int bigint float double string string binary date "
            "timestamp_ntz timestamp decimal(9,2) decimal(18,18) decimal(38,5) array<bigint> "
            "array<string> array<boolean>"))
        # Spark writes an instant as an INT96, which does not say that it is one.
        table = table.drop_columns("instant").append_column(
            "instant", table["instant"].cast(pyarrow.timestamp("us")))
        for folder in "usual", "newer":
            self.assert_reads(f"'{folder}/*'", table)

    def test_the_manual_shows_the_example(self):
        page = (support.ROOT / "docs/guide/python.md").read_text().split("## Spark")[1]
        self.assertIn(re.search(r"(?s)```python\n(.*?)```", page)[1], EXAMPLE.read_text())
