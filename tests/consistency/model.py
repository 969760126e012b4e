"""LTTB and M4 in exact fractions, as slowly and plainly as the manual states them.

A point is (time, value), times are integers, and None is NULL.
"""

import math
from collections import defaultdict
from fractions import Fraction


def order_of(value):
    if value is None:
        return (2, 0, 0)
    if isinstance(value, str):
        return (0, value.encode(), 0)
    return (1, 0, 0) if math.isnan(value) else (0, value, math.copysign(1, value))


def finite(points):
    return [point for point in points if math.isfinite(point[1])]


def choose(points, buckets):
    """One point of each bucket, chained from the first finite one of `points`."""
    corners = finite(points)
    anchor = corners[0] if corners else None
    for number, bucket in enumerate(buckets):
        if not finite(bucket):
            yield bucket[0]
            continue
        ahead = next(filter(None, map(finite, buckets[number + 1:])), corners[-1:])
        t, v = anchor[0], Fraction(anchor[1])
        run = sum(time - t for time, _ in ahead)
        rise = sum(Fraction(value) - v for _, value in ahead)
        anchor = max(finite(bucket),
                     key=lambda b: abs(run * (Fraction(b[1]) - v) - (b[0] - t) * rise))
        yield anchor


def lttb_to(rows, n):
    points = [point for point in rows if point[1] is not None]
    if len(points) <= n:
        return {0: points}
    edges = [1 + i * (len(points) - 2) // (n - 2) for i in range(n - 1)]
    buckets = [points[a:b] for a, b in zip(edges, edges[1:])]
    return {0: [points[0], *choose(points, buckets), points[-1]]}


def fill_windows(rows, size, slide, origin):
    """The row numbers of each window's points. Without an origin, windows count rows."""
    windows = defaultdict(list)
    for number, (time, value) in enumerate(rows):
        place = number if origin is None else time - origin
        k = place // slide
        while value is not None and k * slide + size > place and (k >= 0 or origin is not None):
            windows[k].append(number)
            k -= 1
    return dict(sorted(windows.items()))


def lttb_by(rows, *layout):
    windows = fill_windows(rows, *layout)
    members = sorted({number for window in windows.values() for number in window})
    if not members:
        return {}
    first, last = members[0], members[-1]
    inner = {k: [rows[i] for i in window if first < i < last] for k, window in windows.items()}
    inner = {k: bucket for k, bucket in inner.items() if bucket}
    picks = defaultdict(list)
    picks[min(k for k in windows if first in windows[k])].append(rows[first])
    for k, point in zip(inner, choose([rows[i] for i in members], list(inner.values()))):
        picks[k].append(point)
    if last != first:
        picks[max(k for k in windows if last in windows[k])].append(rows[last])
    return picks


def m4_by(rows, *layout):
    def height(number):
        return order_of(rows[number][1])

    def picks(window):
        finite = [i for i in window
                  if not isinstance(rows[i][1], float) or math.isfinite(rows[i][1])] or window[:1]
        return sorted({window[0], window[-1], min(finite, key=height), max(finite, key=height)})

    return {k: [rows[i] for i in picks(w)] for k, w in fill_windows(rows, *layout).items()}


def as_key(value):
    if isinstance(value, float):
        return math.nan if math.isnan(value) else value + 0.0
    return value


def sample(rows, key_count, sampler):
    """Rows are (keys..., time, values...). Yields (window, keys, the cells of each participant)."""
    partitions = defaultdict(list)
    for row in rows:
        partitions[tuple(map(as_key, row[:key_count]))].append(row[key_count:])
    for key in sorted(partitions, key=lambda key: list(map(order_of, key))):
        times, *columns = zip(*sorted(partitions[key], key=lambda row: list(map(order_of, row))))
        picks = [sampler(list(zip(times, column))) for column in columns]
        for k in sorted(set().union(*picks)):
            lists = [each.get(k, []) for each in picks]
            for i in range(max(map(len, lists))):
                yield k, key, [each[i] if i < len(each) else (None, None) for each in lists]
