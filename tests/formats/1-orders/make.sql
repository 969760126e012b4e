-- Run by version 0.1.0, which sorted JSONB by its text and took equal grouping keys for one.
CREATE TABLE sorted (j JSONB, time INT) ORDER BY (j, time);
INSERT INTO sorted SELECT (8 + i % 3)::text::jsonb, i FROM generate_series(0, 299) AS i;
CREATE STREAM s (g INT, xs INT[]);
CREATE VIEW twice AS SELECT g AS a, g AS b, array_agg(x) FROM s, unnest(xs) AS x GROUP BY a, ROLLUP (b);
INSERT INTO s VALUES (1, '{3,1}');
