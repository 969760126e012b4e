-- What made db/, by `tercet query --db db -f make.sql`. That folder stays as it is for ever: a later
-- build must read it, so never make it again.

CREATE TABLE types (
    id INT NOT NULL, bool BOOLEAN, i8 TINYINT, i16 SMALLINT, i32 INTEGER, i64 BIGINT, i128 LARGEINT,
    f32 REAL, f64 DOUBLE, d9 DECIMAL(9,2), d18 DECIMAL(18,4), d38 DECIMAL(38,0), d76 DECIMAL(76,10),
    day DATE, ts TIMESTAMP, tz TIMESTAMPTZ, ns TIMESTAMP_NS, v4 IPV4, v6 IPV6, uuid UUID,
    text STRING, span INTERVAL, numbers INT[], words TEXT[], json JSONB, shape GEOMETRY, sketch HLL,
    hash HLL_HASHVAL);
INSERT INTO types VALUES
    (1, false, '-128', '-32768', '-2147483648', '-9223372036854775808',
     '-170141183460469231731687303715884105728', '-3.4028235e+38', '-1.7976931348623157e+308',
     '-9999999.99', '-99999999999999.9999', '-99999999999999999999999999999999999999',
     '-999999999999999999999999999999999999999999999999999999999999999999.9999999999',
     '0001-01-01', '1969-12-31 23:59:59.999999', '1900-01-01 00:00+01', '1677-09-21 00:12:43.145224192',
     '0.0.0.0', '::', '00000000-0000-0000-0000-000000000000', '', '-1 mon 2 days -00:00:03.5',
     '{}', '{"a,b",NULL}', '{"b": [1, 2.50], "a": null}', 'POINT EMPTY', hll_empty(), '-1'),
    (2, true, 127, 32767, 2147483647, 9223372036854775807, 170141183460469231731687303715884105727,
     'NaN', 'Infinity', '9999999.99', '99999999999999.9999', '99999999999999999999999999999999999999',
     '999999999999999999999999999999999999999999999999999999999999999999.9999999999',
     '9999-12-31', '2026-01-31 14:30', '2026-01-31 14:30:00.25+00', '2262-04-11 23:47:16.854775807',
     '255.255.255.255', '2001:db8::1', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'été, "温度"', '1 year',
     '{1,NULL,-3}', '{}', '"text"', 'POLYGON((0 0, 4 0, 0 4, 0 0), (1 1, 2 1, 1 2, 1 1))',
     hll_add(hll_empty(), hll_hash_text('a')), hll_hash_bigint(7));
CHECK TABLE types; -- which moves the rows from the log into a segment
INSERT INTO types (id, f32, f64, text) VALUES (3, '-0', '5e-324', repeat('long ', 120));
CHECK TABLE types;
SET enable_binary_zone_map = off;
INSERT INTO types SELECT * FROM types WHERE id < 3;
SET enable_binary_zone_map = on;

-- Shards, partitions, page statistics, and a late load with text bounds.
CREATE TABLE sensors (time TIMESTAMP, device STRING, temperature DOUBLE, level INT)
DISTRIBUTED BY (device) SHARDS 4 PARTITION BY RANGE (time) EVERY (1d) ORDER BY (device, time);
INSERT INTO sensors
SELECT TIMESTAMP '2026-01-01' + i * 10s, device, CASE WHEN i <> 100 THEN (i * i % 1009) / 1e1 END, i / 64
FROM generate_series(0, 9999) AS i, unnest(ARRAY['boiler', 'pump']) AS device
WHERE device = 'boiler' OR i < 1100;
SET enable_binary_zone_map = off;
INSERT INTO sensors VALUES ('2026-01-01 00:00:05', 'pump', 1e0 / 3, -1);
SET enable_binary_zone_map = on;

-- Two levels: months and geohash cells, then listed ranges and values.
CREATE TABLE reports (id INT, day DATE, pos GEOMETRY)
PARTITION BY RANGE (day) EVERY (INTERVAL '1 month') SUBPARTITION BY RANGE (ST_GeoHash(pos, 1))
ORDER BY (pos);
INSERT INTO reports
SELECT i, DATE '2026-01-31' + i / 1200, ST_Point(10 + i % 40 / 1e1, 50 + i / 40 / 1e1)
FROM generate_series(0, 1209) AS i;
INSERT INTO reports VALUES (-1, '2026-01-01', 'POINT(-74 40.7)'), (-2, NULL, NULL);

CREATE TABLE listed (n INT, kind TEXT)
PARTITION BY RANGE (n) SUBPARTITION BY LIST (kind)
SUBPARTITION TEMPLATE (VALUES ('bus', 'tram'), DEFAULT SUBPARTITION others)
(START (0) END (20) INCLUSIVE EVERY (10), DEFAULT PARTITION rest);
INSERT INTO listed VALUES (0, 'bus'), (9, 'tram'), (9, 'taxi'), (20, 'bus'), (21, NULL);
CHECK TABLE listed;

-- Sketches as lists and as registers.
CREATE TABLE sketches AS
SELECT size, hll_add_agg(i, 8) AS numbers, hll_add_agg('user ' || i, 8) AS names,
       hll_add_agg(i / 4e0, 8) AS floats
FROM generate_series(1, 500) AS i JOIN unnest(ARRAY[5, 500]) AS size ON i <= size GROUP BY size;

CREATE TABLE dropped AS SELECT 1 AS n;
DROP TABLE dropped;
CREATE TABLE regions (name TEXT, area GEOMETRY);
CREATE FUNCTION region_of(pos geometry) RETURNS text AS $$
    SELECT name FROM regions WHERE area && pos LIMIT 1
$$ LANGUAGE sql STRICT IMMUTABLE;
CREATE VIEW by_region (region, n) AS SELECT region_of(pos), count(*) FROM reports GROUP BY 1;

-- The log: a stream, a transform, a view with each kind of state, and a table's row.
CREATE STREAM arrivals (k INT, ts TIMESTAMP, x DOUBLE, d DECIMAL(9,2), word TEXT);
CREATE VIEW positives WITH (action = transform) AS SELECT k, ts, x, d, word FROM arrivals WHERE k > 0;
CREATE CONTINUOUS VIEW totals AS
SELECT k, count(*) AS n, count(DISTINCT word) AS words, sum(x) AS x, avg(d) AS d, stddev(x) AS spread,
       sum(k * 1h) AS span, min(word) AS least, last(x, ts) AS latest, bool_or(x > 2) AS is_high,
       array_agg(d ORDER BY ts) AS all_d, approx_count_distinct(ts) AS times
FROM output_of('positives') GROUP BY ROLLUP (k);
INSERT INTO arrivals VALUES (0, NULL, 9, 9, 'left out'), (1, '2026-01-01', 1e100, 0.25, 'b'),
                            (1, '2026-01-02', 1, NULL, 'a'), (2, '2026-01-03', -1e100, 1, 'b');
INSERT INTO arrivals VALUES (2, '2026-01-04', 0.5, -4, NULL);
INSERT INTO regions VALUES ('west', ST_MakeEnvelope(-80, 30, -70, 50));
