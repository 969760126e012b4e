"""Samples a Polars frame, and compares that and the C program's rows with the command's."""

from pathlib import Path

import polars

import tercet

command = polars.read_csv("command.out", try_parse_dates=True)
assert len(command) == 2000, command

c = polars.read_csv("c.out", has_header=False, schema=command.cast({"time": polars.Int64}).schema)
assert c.cast(command.schema).rows() == command.rows(), c

frame = polars.read_csv("sensors.csv", try_parse_dates=True)
python = polars.DataFrame(tercet.query(Path("sample.sql").read_text(), t=frame))
assert python.rows() == command.rows(), python
print(f"C and {Path(tercet.__file__).parent} match the command's {len(command)} rows")
