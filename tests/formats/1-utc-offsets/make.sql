-- Release 0.1.0 made the folder db from this. It took 'UTC+3' for '+03:00'; later ones refuse it.
CREATE STREAM arrivals (t TIMESTAMPTZ, zone TEXT);
CREATE STREAM walls (wall TIMESTAMP);
CREATE VIEW clocks AS SELECT wall FROM walls;
SET TIME ZONE 'GMT+3';
CREATE VIEW days AS
SELECT date(t) AS day, time_bucket('1 day', t, 'UTC+3') AS bucket,
    max(t) AT TIME ZONE 'utc-1' AS latest, count(*)
FROM arrivals GROUP BY 1, 2;
CREATE VIEW to_walls WITH (action=transform, outputfunc=pipelinedb.insert_into_stream('walls')) AS
SELECT t AT TIME ZONE zone AS wall FROM arrivals;
INSERT INTO arrivals VALUES ('2026-01-01 22:00Z', 'UTC+2');
CREATE VIEW epoch AS SELECT to_timestamp(0) AT TIME ZONE 'UTC+3' AS wall;
CREATE FUNCTION east(t TIMESTAMPTZ) RETURNS TIMESTAMP
AS $$ SELECT t AT TIME ZONE 'GMT+4' $$ LANGUAGE sql;
