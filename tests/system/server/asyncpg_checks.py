"""Drives `tercet serve --pg` with asyncpg, for test_drivers.py. It connects by PG variables."""

import asyncio
import datetime
import decimal
import uuid

import asyncpg

ARRAYS = {
    "int[]": [1, None, -3],
    "bigint[]": [2 ** 62],
    "float8[]": [0.1, float("inf")],
    "text[]": ["a,b", '"', None, ""],
    "bool[]": [True, False],
    "date[]": [datetime.date(2026, 1, 31)],
    "timestamptz[]": [datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc)],
    "uuid[]": [uuid.UUID(int=7)],
    "numeric[]": [decimal.Decimal("1.5")],
    "smallint[]": [],
}


async def refusal(action):
    try:
        await action
    except asyncpg.PostgresError as error:
        return error.sqlstate


async def use_pool(pool):
    for name, value in ARRAYS.items():
        assert await pool.fetchval(f"SELECT $1::{name}", value) == value, name
    await pool.execute("CREATE TABLE t (n INT, tags TEXT[])")
    await pool.executemany("INSERT INTO t VALUES ($1, $2)", [(n, [str(n)]) for n in range(50)])
    await pool.copy_records_to_table("t", records=[(50, ["50"])])
    found = await asyncio.gather(*(
        pool.fetchval("SELECT tags FROM t WHERE n = ANY($1)", [n, -1]) for n in range(51)))
    assert found == [[str(n)] for n in range(51)], found
    assert await refusal(pool.fetch("SELECT * FROM nowhere")) == "42P01"

    # The pool resets a connection that comes back, and hands out the newest first.
    async with pool.acquire() as connection:
        pid = connection.get_server_pid()
        await connection.execute("SET lock_timeout = 5; DECLARE c CURSOR WITH HOLD FOR SELECT 1")
        async with connection.transaction(readonly=True):
            cursor = connection.cursor("SELECT n FROM t ORDER BY n", prefetch=7)
            assert [row["n"] async for row in cursor] == list(range(51))
            cursor = await connection.cursor("SELECT n FROM t ORDER BY n")
            assert await cursor.forward(10) == 10
            assert (await cursor.fetchrow())["n"] == 10
    async with pool.acquire() as connection:
        assert await connection.fetchval("SELECT pg_backend_pid()") == pid
        assert await connection.fetchval("SHOW lock_timeout") == "0"
        assert await refusal(connection.execute("FETCH c")) == "34000"


async def main():
    async with asyncpg.create_pool() as pool:
        await use_pool(pool)
        await pool.execute("CREATE USER reader PASSWORD 'secret' IN ROLE pg_read_all_data")
    async with asyncpg.create_pool(user="reader", password="secret") as pool:
        assert await pool.fetchval("SELECT array_agg(n) FROM t WHERE n < 2") == [0, 1]
        assert await refusal(pool.execute("INSERT INTO t VALUES ($1)", 1)) == "42501"
    print("passed")


asyncio.run(main())
