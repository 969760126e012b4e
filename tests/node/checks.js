// Drives `tercet serve --pg` with node-postgres, for test_drivers.py. It connects by PG variables.
import assert from "node:assert/strict";
import pg from "pg";

const pool = new pg.Pool();
const rows = async (...query) => (await pool.query(...query)).rows;

await pool.query(`CREATE TABLE readings (
  time TIMESTAMPTZ, device TEXT, value DOUBLE PRECISION, counts INT[], extra JSONB, raw BYTEA, ok BOOLEAN)`);
const reading = {
  time: new Date("2026-01-01T10:00:00.250Z"), device: "it's", value: 0.1, counts: [1, null, 3],
  extra: { a: [1] }, raw: Buffer.from([0, 255]), ok: true,
};
const insert = { name: "add", text: "INSERT INTO readings VALUES ($1, $2, $3, $4, $5, $6, $7)" };
await Promise.all(Array.from({ length: 30 }, () => pool.query(insert, Object.values(reading))));
assert.deepEqual(await rows("SELECT * FROM readings WHERE device = ANY($1) LIMIT $2", [["it's"], 1]), [reading]);
assert.deepEqual(await rows("SELECT count(*) FROM readings"), [{ count: "30" }]);

// A named statement whose Parse has failed is parsed again.
const client = await pool.connect();
const later = { name: "later", text: "SELECT n FROM later" };
await assert.rejects(client.query(later), { code: "42P01" });
await client.query("CREATE TABLE later AS SELECT 1 AS n");
assert.deepEqual((await client.query(later)).rows, [{ n: 1 }]);

await client.query("BEGIN");
await client.query("SET LOCAL statement_timeout = 60000");
await client.query("DECLARE c CURSOR FOR SELECT n::int FROM generate_series(1, $1::int) n", [5]);
assert.deepEqual((await client.query("FETCH 2 FROM c")).rows, [{ n: 1 }, { n: 2 }]);
assert.equal((await client.query("DELETE FROM readings")).rowCount, 30);
await client.query("ROLLBACK");
await client.query("DISCARD ALL");
client.release(true);

await pool.query("CREATE USER dashboard PASSWORD 'pässword'; GRANT pg_read_all_data TO dashboard");
const reader = new pg.Client({
  user: "dashboard", password: "pässword", application_name: "node",
  statement_timeout: 60000, lock_timeout: 1000, idle_in_transaction_session_timeout: 600000,
});
await reader.connect();
assert.deepEqual((await reader.query("SHOW lock_timeout")).rows, [{ lock_timeout: "1s" }]);
assert.equal((await reader.query("SELECT * FROM readings")).rowCount, 30);
await assert.rejects(reader.query("DROP TABLE readings"), { code: "42501" });

const ended = new Promise((resolve) => reader.on("error", resolve));
assert.deepEqual(
  await rows("SELECT pg_terminate_backend(pid) AS done FROM pg_stat_activity WHERE application_name = $1", ["node"]),
  [{ done: true }]);
assert.equal((await ended).code, "57P01");
await pool.end();
console.log("passed");
