-- Release 0.1.0 ran each paragraph as a command of its own. A command first logs the removal of
-- the groups that have expired, so the log has keys that were added, removed and added again.
CREATE STREAM s (day DATE, k INT);
CREATE VIEW aged WITH (ttl='2 days', ttl_column='latest') AS
  SELECT k, max(day) AS latest, count(*) FROM s GROUP BY k;
CREATE VIEW single WITH (ttl='2 days', ttl_column='latest') AS
  SELECT max(day) AS latest, count(*) FROM s WHERE k = 1;
CREATE VIEW recent WITH (sw='1 year', sw_column='day') AS SELECT k FROM s;
CREATE VIEW again AS SELECT count(*) FROM s;
CREATE VIEW paused AS SELECT count(*) FROM s;
INSERT INTO s VALUES ('2001-01-01', 1), ('2001-01-01', NULL), ('9000-01-01', 2);

DEACTIVATE paused;
DROP VIEW again;
CREATE VIEW again AS SELECT sum(k) FROM s;
INSERT INTO s VALUES ('2001-01-01', 1), ('9000-01-01', 2);

INSERT INTO s VALUES ('9000-01-01', 1), ('9000-01-01', NULL);
