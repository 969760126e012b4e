"""The peer for LTTB: Polars reads and groups, NumPy picks with rounded areas.

usage: polars_lttb.py FILE POINTS
"""

import sys

import numpy as np
import polars as pl


def read(path):
    """Gives Polars the types and the time format, which is its quickest way to read."""
    with open(path) as file:
        file.readline()
        has_epochs = "-" not in file.readline().split(",")[0]
    types = {"time": pl.Int64 if has_epochs else pl.String, "device": pl.Categorical,
             "temperature": pl.Float64}
    time = pl.col("time")
    if not has_epochs:
        time = time.str.to_datetime("%Y-%m-%d %H:%M:%S%.3f", time_unit="ms").to_physical()
    rows = pl.scan_csv(path, infer_schema=False, schema_overrides=types)
    return rows.select(time, "device", "temperature").collect(engine="streaming")


def pick(times, values, wanted):
    count = len(times)
    if count <= wanted:
        return np.arange(count)
    times = (times - times[0]).astype(float)
    starts = 1 + np.arange(wanted - 1) * (count - 2) // (wanted - 2)
    sizes = np.diff(starts, append=count)
    centres = zip(*((np.add.reduceat(axis, starts) / sizes)[1:].tolist()
                    for axis in (times, values)))
    chosen, anchor = [0], 0
    for start, size, (centre_t, centre_v) in zip(starts.tolist(), sizes.tolist(), centres):
        t, v = times.item(anchor), values.item(anchor)
        bucket = slice(start, start + size)
        areas = (centre_t - t) * (values[bucket] - v) - (centre_v - v) * (times[bucket] - t)
        anchor = start + int(np.abs(areas, out=areas).argmax())
        chosen.append(anchor)
    return np.array([*chosen, count - 1])


def main(path, wanted):
    results = []
    for series in read(path).partition_by("device"):
        if not series["time"].is_sorted():
            series = series.sort("time")
        rows = pick(series["time"].to_numpy(), series["temperature"].to_numpy(), int(wanted))
        results.append(series[rows])
    pl.concat(results).sort("device", "time").write_csv(sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
