"""The queries on the sensors workload: each device's temperature, to 1,000 points or windows."""

from datetime import datetime, timedelta

POINTS = 1000
START = datetime(2026, 1, 1)
TICK = timedelta(milliseconds=250)
MICROSECOND = timedelta(microseconds=1)


def temperatures(table, where=""):
    return (f"DATA => TABLE(SELECT time, device, temperature FROM {table} {where}) "
            "PARTITION BY device, TIMECOL => DESCRIPTOR(time)")


def lttb(table, points=POINTS):
    return f"SELECT * FROM LTTB({temperatures(table)}, N => {points})"


def m4_range(rows, devices):
    """The filter on the whole span, and the width of a window in microseconds."""
    span = TICK * -(-rows // devices)
    where = f"WHERE time >= TIMESTAMP '{START}' AND time < TIMESTAMP '{START + span}'"
    return where, -(-(span // MICROSECOND) // POINTS)


def m4(table, rows, devices):
    where, width = m4_range(rows, devices)
    return (f"SELECT * FROM M4({temperatures(table, where)}, SIZE => {width}us, "
            f"ORIGIN => TIMESTAMP '{START}')")


def duckdb_csv(path):
    return (f"read_csv('{path}', auto_detect = false, header = true, columns = {{"
            "time: 'TIMESTAMP', device: 'VARCHAR', temperature: 'DOUBLE', pressure: 'DOUBLE'})")


def duckdb_m4(table, rows, devices, keys=("device",)):
    where, width = m4_range(rows, devices)
    corners = ", ".join(f"{end}({by}), arg_{end}({other}, {by})"
                        for by, other in (("time", "temperature"), ("temperature", "time"))
                        for end in ("min", "max"))
    window = f"(epoch_us(time) - epoch_us(TIMESTAMP '{START}')) // {width}"
    groups = ", ".join([*keys, window])
    return (f"COPY (SELECT {groups}, {corners} FROM {table} {where} "
            f"GROUP BY {groups} ORDER BY {groups}) TO '/dev/stdout' (FORMAT csv)")
