"""The soak's rows, and the routes by which they come in. A batch's rows follow from its number,
size and time, so the end can check each of them without having kept any."""

import json
import struct
import subprocess
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Callable, Iterator

import pg_support
import support

DEVICES = 50
COLUMNS = "(batch BIGINT, n BIGINT, time TIMESTAMP, device TEXT, value BIGINT)"
NAMES = ["batch", "n", "time", "device", "value"]
LATENESS = timedelta(hours=1)
SCHEMA = f"""
    CREATE TABLE readings {COLUMNS} DISTRIBUTED BY (device)
        PARTITION BY RANGE (time) EVERY (INTERVAL '1 day') ORDER BY (device, time);
    CREATE STREAM s {COLUMNS};
    CREATE FUNCTION keep() RETURNS trigger AS $$ BEGIN
        INSERT INTO readings VALUES (NEW.batch, NEW.n, NEW.time, NEW.device, NEW.value);
        RETURN NEW;
    END $$ LANGUAGE plpgsql;
    CREATE VIEW kept WITH (action=transform, outputfunc=keep) AS SELECT {", ".join(NAMES)} FROM s;
    CREATE VIEW by_device AS SELECT device, count(*), sum(value) FROM s GROUP BY device;
    CREATE VIEW recent WITH (sw='10 seconds') AS SELECT batch, n, count(*) FROM s GROUP BY 1, 2"""

Row = tuple[int, int, datetime, str, int]


class Refused(Exception):
    """The server answered with an error, which no part of the soak expects."""


@dataclass
class Batch:
    number: int
    size: int
    time: datetime
    route: "Route"
    is_acknowledged: bool = False

    def rows(self) -> Iterator[Row]:
        """One in a hundred is late."""
        for n in range(self.size):
            key = self.number + n
            yield (self.number, n, self.time - LATENESS * (key % 100 == 0), f"dev{key % DEVICES}",
                   (self.number * 7919 + n * n) % 1000)

    def query(self) -> str:
        """The same rows."""
        key = f"({self.number} + n)"
        return (f"SELECT {self.number}, n, TIMESTAMP '{self.time}' - CASE WHEN {key} % 100 = 0 "
                f"THEN INTERVAL '{LATENESS}' ELSE INTERVAL '0:00' END, 'dev' || {key} % {DEVICES}, "
                f"({self.number * 7919} + n::BIGINT * n) % 1000 "
                f"FROM generate_series(0, {self.size - 1}) AS n")

    def values(self) -> str:
        return "VALUES " + ", ".join("({}, {}, '{}', '{}', {})".format(*row) for row in self.rows())

    def csv(self) -> str:
        return "".join(",".join(map(str, row)) + "\n" for row in self.rows())

    def json_lines(self) -> str:
        return "".join(json.dumps(dict(zip(NAMES, row)), default=str) + "\n" for row in self.rows())

    def binary(self) -> bytes:
        """In the format of PostgreSQL's COPY."""
        parts = [b"PGCOPY\n\377\r\n" + bytes(9)]
        for number, n, time, device, value in self.rows():
            micros = (time - datetime(2000, 1, 1)) // timedelta(microseconds=1)
            parts.append(struct.pack(f">hiqiqiqi{len(device)}siq", len(NAMES), 8, number, 8, n, 8,
                                     micros, len(device), device.encode(), 8, value))
        return b"".join([*parts, b"\xff\xff"])


def post(server, path: str, body: str, content_type: str = "text/plain") -> str:
    response = server.request("POST", path, body, {"Content-Type": content_type})
    if response.status != 200:
        raise Refused(response.text)
    return response.text


def execute(server, sql: str, copied: bytes = b"") -> None:
    """Through PostgreSQL's protocol. Returns only once the server is ready again."""
    with pg_support.Client(server.pg, logs_in=False) as client:
        client.greet()
        client.send("Q", sql)
        if copied:
            client.send("d", copied)
            client.send("c")
        for _ in "logged in", "done":
            while (found := client.read()) and found[0] != "Z":
                if found[0] == "E":
                    raise Refused(pg_support.fields(found[1])["M"])
            if not found:
                raise ConnectionResetError


def post_csv(server, table: str, batch: Batch) -> None:
    post(server, f"/v1/tables/{table}", f"{','.join(NAMES)}\n{batch.csv()}", "text/csv")


def from_command_line(server, batch: Batch) -> None:
    done = subprocess.run([support.TERCET, "query", "--db", server.database,
                           f"INSERT INTO readings {batch.values()}"],
                          capture_output=True, text=True)
    if done.returncode != 0:
        raise Refused(done.stderr)


@dataclass
class Route:
    name: str
    weight: float
    send: Callable[..., object]  # takes the server and the batch, and returns once acknowledged
    sizes: range = range(1, 300)
    feeds_stream: bool = False
    commits_piecewise: bool = False
    rolls_back: bool = False


ROUTES = [
    Route("INSERT", 20, lambda to, batch: execute(to, f"INSERT INTO readings {batch.values()}")),
    Route("POST of CSV", 20, lambda to, batch: post_csv(to, "readings", batch)),
    Route("POST of JSON Lines", 10, lambda to, batch: post(
        to, "/v1/tables/readings", batch.json_lines(), "application/jsonl")),
    Route("COPY", 10, lambda to, batch: execute(
        to, "COPY readings FROM STDIN (FORMAT csv)", batch.csv().encode())),
    Route("binary COPY", 10, lambda to, batch: execute(
        to, "COPY readings FROM STDIN (FORMAT binary)", batch.binary())),
    Route("transaction", 5, lambda to, batch: execute(
        to, f"BEGIN; INSERT INTO readings {batch.query()}; COMMIT")),
    Route("rollback", 2, lambda to, batch: execute(
        to, f"BEGIN; INSERT INTO readings {batch.values()}; ROLLBACK"), rolls_back=True),
    Route("INSERT into the stream", 10, lambda to, batch: execute(
        to, f"INSERT INTO s {batch.values()}"), feeds_stream=True),
    Route("POST to the stream", 10, lambda to, batch: post_csv(to, "s", batch), feeds_stream=True,
          commits_piecewise=True),
    Route("another process", 3, from_command_line),
    # Too many rows for the log, so they go straight into segments.
    Route("large load", 0.1, lambda to, batch: execute(to, f"INSERT INTO readings {batch.query()}"),
          sizes=range(66000, 80000)),
]
