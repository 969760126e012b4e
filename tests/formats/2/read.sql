-- Each query is followed by what it prints for db/.

SHOW TABLES;
-- name
-- kept
-- meters
-- types
-- boilers
-- arrivals
-- daily
-- recent
-- totals

SELECT device, count(*), sum(kwh), min(time), min(unit), sum(grade) FROM meters GROUP BY 1;
-- device,count,sum,min,min,sum
-- boiler,1439,71446.6,2026-01-02 00:00:00,kWh,10073
-- fan,1,0.5,2026-01-03 00:00:00,kWh,9
-- pump,1440,37755.9,2026-01-02 00:00:00,kWh,10080

SELECT day, device, n, kwh, approx_percentile(0.5, sketch) AS middle, fit FROM daily;
-- day,device,n,kwh,middle,fit
-- 2026-01-01,boiler,720,36775.5,50.75,0.9678776796508979
-- 2026-01-01,pump,720,36775.5,50.75,0.9678776796508979
-- 2026-01-02,boiler,719,35393.9,49.25,0.9651029458481079
-- 2026-01-02,pump,720,35432.2,49.25,0.9650772056859449
-- 2026-01-03,boiler,720,36052.7,50.25,0.9670136409336979
-- 2026-01-03,fan,1,0.5,0.5,
-- 2026-01-03,pump,720,2323.7000000000003,0,0.09823593716146975

SELECT count(*), max(quality) FROM boilers;
-- count,max
-- 1439,7

SELECT clock, bytes, approx_percentile(1, sketch) AS most, average(weighted), delta(counter) FROM types;
-- clock,bytes,most,average,delta
-- 23:59:59.5,\x00ff,20,13.75,15

SELECT * FROM kept;
-- time,n
-- 2999-01-01,2

SELECT * FROM totals;
-- k,count
-- 1,2
-- 2,2

SELECT * FROM recent;
-- count
-- 2

SHOW CREATE TABLE meters;
-- CREATE TABLE meters (
--   device VARCHAR(8) NOT NULL,
--   time TIMESTAMP(3) NOT NULL,
--   kwh DOUBLE,
--   unit CHAR(3) DEFAULT 'kWh',
--   grade INTEGER NOT NULL DEFAULT 7,
--   CONSTRAINT meters_pkey PRIMARY KEY (device, time)
-- )
-- DISTRIBUTED BY (device) SHARDS 2
-- PARTITION BY RANGE (time) EVERY (INTERVAL '1 day')
-- ORDER BY (device, time)
