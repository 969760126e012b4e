"""The Spark example against the command line."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars
import pyspark

import support

EXAMPLE = support.ROOT / "deploy/python/spark_lttb.py"
SETTINGS = ["driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "ui.enabled=false",
            "sql.shuffle.partitions=2", "sql.codegen.wholeStage=false"]


class Spark(support.TercetTest):
    def test_the_example_picks_the_rows_that_the_command_does(self):
        made = subprocess.check_output([support.BUILD / "tercet-sensors", "6000", "3", "shuffled"])
        self.write("readings.csv", made)
        polars.read_csv(made, try_parse_dates=True).write_parquet(self.folder / "readings.parquet")
        home = Path(pyspark.__file__).parent
        done = subprocess.run(
            [home / "bin/spark-submit", "--master", "local[1]",
             *(f"--conf=spark.{setting}" for setting in SETTINGS),
             f"--conf=spark.local.dir={self.folder}", EXAMPLE, "readings.parquet", "40", "sampled"],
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

    def test_the_manual_shows_the_example(self):
        page = (support.ROOT / "docs/python.md").read_text().split("## Spark")[1]
        self.assertIn(re.search(r"(?s)```python\n(.*?)```", page)[1], EXAMPLE.read_text())
