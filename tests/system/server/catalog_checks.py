"""Drives SQLAlchemy, pandas, pgcli and drivers, for test_catalog_clients.py. It takes the port."""

import asyncio
import sys
import threading
from decimal import Decimal

import asyncpg
import pandas
import psycopg
import sqlalchemy
from pgcli.completion_refresher import CompletionRefresher
from pgcli.main import PGCli
from prompt_toolkit.document import Document
from sqlalchemy import orm

PORT = int(sys.argv[1])


def expect(found, wanted):
    assert found == wanted, f"{found!r} is not {wanted!r}"


def check_reflection(engine):
    inspector = sqlalchemy.inspect(engine)
    expect(inspector.get_schema_names(), ["information_schema", "public"])
    expect(sorted(inspector.get_table_names()), ["a$'.\\b", "sensors"])
    expect(sorted(inspector.get_view_names()), ["counted", "recent"])
    expect(inspector.get_foreign_table_names(), ["events"])
    expect(inspector.get_view_definition("recent"), " SELECT device FROM sensors;")
    expect((inspector.has_table("sensors"), inspector.has_table("nothing")), (True, False))
    expect(inspector.get_unique_constraints("sensors")[0]["column_names"], ["price"])

    metadata = sqlalchemy.MetaData()
    metadata.reflect(engine, views=True)
    expect(len(metadata.tables), 4)
    sensors = metadata.tables["sensors"]
    expect([(column.name, column.type.compile(engine.dialect), column.nullable)
            for column in sensors.columns],
           [("time", "TIMESTAMP WITH TIME ZONE", False), ("device", "VARCHAR(20)", False),
            ("price", "NUMERIC(5, 2)", True), ("tags", "TEXT[]", True),
            ("place", "geometry", True)])
    expect([column.name for column in sensors.primary_key], ["device", "time"])
    expect(sensors.c.device.server_default.arg.text, "'x'")


def check_orm(engine):
    class Base(orm.DeclarativeBase):
        pass

    class Part(Base):
        __tablename__ = "parts"
        name: orm.Mapped[str] = orm.mapped_column(sqlalchemy.String(9), primary_key=True)
        price: orm.Mapped[Decimal] = orm.mapped_column(sqlalchemy.Numeric(5, 2))

    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add_all([Part(name="a%", price=1), Part(name="ab", price=2)])
        session.commit()
        session.get(Part, "a%").price += Decimal("0.25")
        session.commit()
        expect(session.scalars(sqlalchemy.select(Part.price).where(
            Part.name.startswith("a%", autoescape=True))).all(), [Decimal("1.25")])
    Base.metadata.drop_all(engine)


def check_pandas(engine):
    frame = pandas.DataFrame({
        "time": pandas.to_datetime(["2026-01-01 00:00:00.5", "2026-01-02 00:00:00.0"], utc=True),
        "Device name": ["it's", None], "n": [1, 2 ** 40],
        "value": [0.1, None], "ok": [True, False]})
    frame.to_sql("frame", engine)
    frame.to_sql("frame", engine, if_exists="append")
    expect(len(pandas.read_sql_table("frame", engine)), 4)
    frame.to_sql("frame", engine, if_exists="replace", index=False)
    pandas.testing.assert_frame_equal(pandas.read_sql_table("frame", engine), frame)
    with engine.begin() as connection:
        connection.exec_driver_sql("DROP TABLE frame")


def check_pgcli():
    shell = PGCli()
    shell.connect("tercet", "127.0.0.1", "tester", PORT)
    refreshed, completers = threading.Event(), []
    threading.excepthook = lambda failure: (completers.append(failure.exc_value), refreshed.set())
    CompletionRefresher().refresh(
        shell.pgexecute, shell.pgspecial, lambda made: (completers.append(made), refreshed.set()),
        settings=shell.settings)
    refreshed.wait()
    if isinstance(completers[0], Exception):
        raise completers[0]

    def complete(text):
        document = Document(text.replace("|", ""), text.index("|"))
        return [found.text for found in completers[0].get_completions(document, None)]

    expect(complete("SELECT * FROM sens|")[0], "sensors")
    expect(complete("SELECT * FROM rec|")[0], "recent")
    expect(complete("SELECT s.| FROM sensors s")[:5], ["device", "place", "price", "tags", "time"])
    expect(complete("SELECT twi|")[0], "twice()")

    for command, word in [("\\l", "UTF8"), ("\\dt+", "sensors"), ("\\dv", "recent"),
                          ("\\df", "twice"), ("\\du", "tester"), ("\\d+ sensors", "numeric(5,2)"),
                          ("\\d recent", "device"), ("SELECT 6 * 7", "42")]:
        (_, rows, _, status, _, has_succeeded, _), = shell.pgexecute.run(command, shell.pgspecial)
        assert has_succeeded and word in str(list(rows)), (command, status)


async def check_asyncpg():
    """It asks the catalog about each type of array, and takes all values in binary."""
    connection = await asyncpg.connect(host="127.0.0.1", port=PORT, user="tester")
    expect(tuple(await connection.fetchrow(
        "SELECT $1::int[], oid, relkind, oid::regclass, ARRAY[oid], oid - 2000 FROM pg_class "
        "WHERE oid = $2", [1, 2], 1259)), ([1, 2], 1259, b"r", "pg_class", [1259], -741))
    await connection.close()


def check_psycopg():
    with psycopg.connect(host="127.0.0.1", port=PORT, user="tester") as connection:
        with connection.cursor().copy("COPY (SELECT oid::bigint, oid FROM pg_class WHERE "
                                      "oid = 1259) TO STDOUT (FORMAT binary)") as copy:
            copy.set_types(["int8", "oid"])
            expect(list(copy.rows()), [(1259, 1259)])
        connection.execute("SELECT set_config('TimeZone', 'Asia/Tokyo', false)")
        expect(connection.info.parameter_status("TimeZone"), "Asia/Tokyo")


for driver in "psycopg2", "psycopg":
    connected = sqlalchemy.create_engine(f"postgresql+{driver}://tester@127.0.0.1:{PORT}/tercet")
    check_reflection(connected)
    check_orm(connected)
    check_pandas(connected)
    connected.dispose()
check_pgcli()
asyncio.run(check_asyncpg())
check_psycopg()
print("passed")
