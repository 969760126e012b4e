-- What made backup/, by `tercet query --db scratch -f make.sql`. `tercet restore backup db` and
-- change.sql then made db/. Both stay as they are for ever: never make them again.

CREATE TABLE meters (
    device VARCHAR(8), time TIMESTAMP(3), kwh DOUBLE, old INT, unit CHAR(3) DEFAULT 'kWh',
    PRIMARY KEY (device, time))
DISTRIBUTED BY (device) SHARDS 2 PARTITION BY RANGE (time) EVERY (1d);
CREATE CONTINUOUS VIEW daily AS
SELECT date(time) AS day, device, count(*) AS n, sum(kwh) AS kwh, percentile_agg(kwh) AS sketch,
       corr(kwh, kwh * kwh) AS fit
FROM meters GROUP BY 1, 2;
INSERT INTO meters (device, time, kwh, old)
SELECT device, TIMESTAMP '2026-01-01' + i * 2m, (i * i % 1009) / 1e1, i
FROM generate_series(0, 2159) AS i, unnest(ARRAY['boiler', 'pump']) AS device;
OPTIMIZE TABLE meters;

-- The segments lack one column, and have one that is gone.
ALTER TABLE meters DROP COLUMN old, ADD COLUMN quality INT NOT NULL DEFAULT 7;
CREATE VIEW boilers AS SELECT time, quality FROM meters WHERE device = 'boiler';
ALTER TABLE meters RENAME COLUMN quality TO grade;

CREATE TABLE types AS
SELECT TIME '23:59:59.5' AS clock, '\x00ff'::bytea AS bytes, percentile_agg(v) AS sketch,
       time_weight('linear', t, v) AS weighted, counter_agg(t, v) AS counter
FROM (VALUES (TIMESTAMPTZ '2026-01-01 00:00Z', 10e0), ('2026-01-01 00:01Z', 20), ('2026-01-01 00:02Z', 5))
    AS s(t, v);
OPTIMIZE TABLE types;

CREATE TABLE kept (time DATE, n INT) PARTITION BY RANGE (time) EVERY (INTERVAL '1 year');
ALTER TABLE kept SET (ttl = '30 days');
INSERT INTO kept VALUES ('1999-01-01', 1), ('2999-01-01', 2);

CREATE STREAM arrivals (k INT, at TIMESTAMPTZ);
CREATE VIEW totals AS SELECT k, count(*) FROM arrivals GROUP BY k;
CREATE VIEW recent WITH (sw = '1 hour', sw_column = 'at') AS SELECT count(*) FROM arrivals;
INSERT INTO arrivals VALUES (1, '1999-01-01'), (1, '2999-01-01'), (2, NULL);

BACKUP TO 'backup';
