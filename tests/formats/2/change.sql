-- What db/ has after its checkpoint: a dropped range, rewritten segments, and rows in memtables.

ALTER TABLE meters DROP PARTITIONS BEFORE '2026-01-02';
UPDATE meters SET kwh = -kwh WHERE device = 'pump' AND time >= '2026-01-03 12:00';
DELETE FROM meters WHERE device = 'boiler' AND time = '2026-01-02 08:00';
INSERT INTO meters (device, time, kwh, grade) VALUES ('fan', '2026-01-03', 0.5, 9);
INSERT INTO arrivals VALUES (2, '2999-01-02');
DEACTIVATE totals;
