"""The peer for LTTB: Polars reads and groups, NumPy picks with rounded areas.

usage: polars_lttb.py FILE POINTS [--across]

--across suits many short series, where a Python loop over them would take most of the time.
"""

import sys

import numpy as np
import polars as pl


def read(path):
    """Gives Polars the types and the time format, which is its quickest way to read."""
    if path.endswith(".parquet"):
        rows = pl.scan_parquet(path).select(pl.col("time").to_physical(),
                                            pl.col("device").cast(pl.Categorical), "temperature")
        return rows.collect(engine="streaming")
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


def pick_across(times, values, counts, wanted):
    """Picks from all series at once, a bucket at a time. Each has more rows than are wanted."""
    firsts = np.cumsum(counts) - counts
    times = (times - times[0]).astype(float)
    starts = firsts[:, None] + 1 + np.arange(wanted - 1) * (counts[:, None] - 2) // (wanted - 2)
    edges = np.column_stack([firsts, starts]).ravel()
    sizes, sums_t, sums_v = (flat.reshape(-1, wanted)[:, 1:] for flat in (
        np.diff(edges, append=len(times)), np.add.reduceat(times, edges),
        np.add.reduceat(values, edges)))
    chosen = [firsts]
    for bucket in range(wanted - 2):
        size, next_size = sizes[:, [bucket]], sizes[:, [bucket + 1]]
        rows = starts[:, [bucket]] + np.minimum(np.arange(size.max()), size - 1)
        t, v = times[chosen[-1], None], values[chosen[-1], None]
        areas = ((sums_t[:, [bucket + 1]] / next_size - t) * (values[rows] - v)
                 - (sums_v[:, [bucket + 1]] / next_size - v) * (times[rows] - t))
        chosen.append(starts[:, bucket] + np.abs(areas, out=areas).argmax(axis=1))
    return np.column_stack([*chosen, starts[:, -1]]).ravel()


def sample_each(frame, wanted):
    results = []
    for series in frame.partition_by("device"):
        if not series["time"].is_sorted():
            series = series.sort("time")
        rows = pick(series["time"].to_numpy(), series["temperature"].to_numpy(), wanted)
        results.append(series[rows])
    return pl.concat(results)


def sample_across(frame, wanted):
    if not frame["time"].is_sorted():
        frame = frame.sort("time")
    frame = frame.sort(pl.col("device").to_physical(), maintain_order=True)
    counts = frame["device"].to_physical().rle().struct.field("len").to_numpy().astype(np.int64)
    return frame[pick_across(frame["time"].to_numpy(), frame["temperature"].to_numpy(), counts,
                             wanted)]


def main(path, wanted, across=None):
    sample = sample_across if across else sample_each
    sample(read(path), int(wanted)).sort("device", "time").write_csv(sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
