-- Release 0.1.0 ran this to write db. Its types differ from those that it would get today.
CREATE STREAM s (d DECIMAL(9,0), l LARGEINT, x DOUBLE);
CREATE CONTINUOUS VIEW v AS
SELECT sum(d + l) AS total, max(coalesce(d, l)) AS most, sum(x::numeric) AS x FROM s;
INSERT INTO s VALUES (1, 2, 0.5);
