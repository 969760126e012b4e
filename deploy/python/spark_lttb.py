"""Samples each device's readings inside Spark.

usage: spark-submit spark_lttb.py READINGS.parquet N OUTPUT_FOLDER
"""

import sys

import pyarrow
from pyspark.sql import DataFrame, SparkSession

import tercet


def sample(readings: DataFrame, n: int) -> DataFrame:
    def sample_group(group: pyarrow.Table) -> pyarrow.Table:
        # Spark gives each task one core, and a group's rows in any order.
        with tercet.connect(threads=1) as db:
            db.register("readings", group)
            return pyarrow.table(db.query(f"""
                SELECT * FROM LTTB(DATA => readings PARTITION BY device, TIMECOL => 'time',
                                   N => {n:d}, LAYOUT => 'rows')"""))

    return readings.groupBy("device").applyInArrow(sample_group, readings.schema)


if __name__ == "__main__":
    source, points, destination = sys.argv[1:]
    spark = SparkSession.builder.getOrCreate()
    sample(spark.read.parquet(source), int(points)).write.parquet(destination)
