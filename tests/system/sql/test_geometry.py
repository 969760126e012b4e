"""The spatial functions and joins against PostGIS, and GeoJSON files."""

import csv
import ctypes
import gzip
import json
import math
import random
import unittest

import postgres_support
import support

ROWS = 60 if support.SANITIZED else 500
PREDICATES = ["ST_Contains({}, {})", "ST_Intersects({}, {})", "ST_Covers({}, {})",
              "ST_Within({}, {})", "ST_CoveredBy({}, {})", "{} && {}"]


def path(points):
    return "(" + ", ".join(f"{x!r} {y!r}" for x, y in points) + ")"


def grid_point(rng):
    """Few places, so that points often lie on borders and corners."""
    return rng.randint(0, 16) / 2, rng.randint(0, 16) / 2


def polygon(rng, x, y):
    """A star around (x, y), at times with a hole. It is valid."""
    directions = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
    shell = [(x + dx * reach, y + dy * reach)
             for dx, dy in directions for reach in [rng.choice([1.5, 2, 3])]]
    hole = [(x - 1, y), (x, y + 1), (x + 1, y), (x, y - 1)]
    rings = [shell, hole][:rng.randint(1, 2)]
    return "(" + ", ".join(path(ring + ring[:1]) for ring in rings) + ")"


def shape(rng):
    x, y = grid_point(rng)

    def line():
        return path([(x, y)] + [(x + i + 1, grid_point(rng)[1]) for i in range(rng.randint(1, 3))])

    return rng.choice([
        lambda: f"POINT({x} {y})",
        lambda: f"point ( {x} {y} )",
        lambda: f"POINT({x + rng.choice([1e-9, 1e-6, 0.1])} {y})",
        lambda: f"POLYGON{polygon(rng, x, y)}",
        lambda: f"POLYGON{polygon(rng, x, y)}",
        lambda: f"MULTIPOLYGON({polygon(rng, x - 4, y)}, {polygon(rng, x + 4, y)})",
        lambda: f"LINESTRING{line()}",
        lambda: rng.choice([f"MULTIPOINT{line()}", f"MULTILINESTRING({line()}, {line()})"]),
        lambda: rng.choice(["POINT EMPTY", "POLYGON EMPTY", "LINESTRING EMPTY", None]),
    ])()


def coordinate(rng, reach):
    """Often at the edge of the Earth or of a geohash cell."""
    border = reach * rng.randint(-2**12, 2**12) / 2**12
    return rng.choice([rng.uniform(-reach, reach), rng.uniform(-reach, reach), border,
                       math.nextafter(border, 1), math.nextafter(border, -1),
                       rng.choice([-reach, reach]) * (1 - rng.choice([0, 1e-9, 1e-3]))])


@unittest.skipUnless(postgres_support.has_extension("postgis"), "PostGIS is not installed")
class PostGIS(support.TercetTest):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(postgres_support.Postgres())
        cls.postgres.run("CREATE EXTENSION postgis")

    def table(self, name, columns, rows):
        """Loads it into PostGIS, and returns the statement that gives it to Tercet."""
        file = self.folder / f"{name}.csv"
        header = [column.split()[0] for column in columns.split(", ")]
        with file.open("w", newline="") as out:
            csv.writer(out).writerows([header, *rows])
        self.postgres.run(f"CREATE TABLE {name} ({columns});\n"
                          f"\\copy {name} FROM '{file}' CSV HEADER")
        return f"CREATE EXTERNAL TABLE {name} ({columns}) LOCATION '{file}';"

    def agree(self, setup, sql, *flags, tolerance=0.0):
        expected = self.postgres.query(sql)[1:]
        rows = self.query(setup + sql, *flags)[1:]
        self.assertEqual(len(rows), len(expected))
        self.assertTrue(rows)
        for ours, theirs in zip(rows, expected):
            ours = [{"true": "t", "false": "f"}.get(cell, cell) for cell in ours]
            if tolerance and "" not in theirs + ours:
                for a, b in zip(ours, theirs):
                    self.assertAlmostEqual(float(a), float(b), delta=tolerance, msg=theirs)
            else:
                self.assertEqual(ours, theirs)

    def test_shapes(self):
        rng = random.Random(1)
        setup = self.table("pairs", "id INT, a GEOMETRY, b GEOMETRY",
                           [(i, shape(rng), shape(rng)) for i in range(4 * ROWS)])
        constant = f"'POLYGON{polygon(rng, 4, 4)}'::geometry"
        tests = [each.format(*pair) for each in PREDICATES
                 for pair in [("a", "b"), (constant, "b")]]
        self.agree(setup, f"""
            SELECT ST_AsText(a), ST_AsText(b), {', '.join(tests)}, ST_DWithin(a, b, 1.01),
                ST_AsBinary(a), ST_AsGeoJSON(a), ST_GeometryType(a), ST_IsValid(a),
                ST_XMin(a), ST_YMin(a), ST_XMax(a), ST_YMax(a),
                ST_AsText(ST_GeomFromWKB(ST_AsBinary(b))),
                CASE WHEN a && a THEN ST_AsText(ST_GeomFromGeoJSON(ST_AsGeoJSON(a))) END,
                CASE WHEN a && a THEN ST_GeoHash(a) || ST_GeoHash(a, 7) END
            FROM pairs ORDER BY id""")
        self.agree(setup, "SELECT ST_Distance(a, b), a <-> b FROM pairs ORDER BY id",
                   tolerance=1e-12)

    def test_joins(self):
        rng = random.Random(2)
        setup = "".join(
            self.table(name, "id INT, g GEOMETRY", [(i, shape(rng)) for i in range(rows)])
            for name, rows in [("facts", ROWS // 2), ("zones", 60)])
        tests = [each.format(*pair) for each in PREDICATES
                 for pair in [("f.g", "z.g"), ("z.g", "f.g")]]
        self.agree(setup, " UNION ALL ".join(
            f"SELECT {i}, z.id, count(*), sum(f.id) FROM facts f JOIN zones z ON {test} GROUP BY 2"
            for i, test in enumerate(tests)) + " ORDER BY 1, 2")

    def test_points_on_the_earth(self):
        rng = random.Random(3)
        rows = [(i, *(coordinate(rng, reach) for reach in (180, 90, 180, 90)), rng.randint(1, 20))
                for i in range(4 * ROWS)]
        setup = self.table("places", "id INT, x FLOAT, y FLOAT, u FLOAT, v FLOAT, n INT", rows)
        self.agree(setup, """
            SELECT ST_AsText(p), ST_AsText(p, n % 10), ST_X(p), ST_Y(p), ST_GeoHash(p, n),
                ST_GeoHash(p), ST_AsText(ST_PointFromGeoHash(ST_GeoHash(p, n))),
                ST_AsText(ST_GeomFromGeoHash(ST_GeoHash(p), n)),
                ST_AsText(ST_MakeEnvelope(x, y, u, v)),
                ST_AsText(ST_MakePoint(x * power(10, n), y / power(10, n)))
            FROM (SELECT *, ST_Point(x, y) AS p FROM places) AS s ORDER BY id""")
        self.agree(setup, """
            SELECT id, ST_DistanceSphere(ST_Point(x, y), ST_Point(u, v)),
                ST_DistanceSphere(ST_Point(x, y), ST_Point(-x, y * 0.99999))
            FROM places ORDER BY id""", tolerance=1e-6)

    def test_other_forms_of_wkb(self):
        rng = random.Random(4)
        shapes = [shape(rng) or "GEOMETRYCOLLECTION(POINT(1 2), LINESTRING EMPTY)"
                  for _ in range(60)]
        values = ", ".join(f"('SRID=4326;{each}'::geometry)" for each in shapes)
        rows = self.postgres.query(f"SELECT g, ST_AsBinary(g, 'XDR') AS big, ST_AsEWKT(g) AS e, "
                                   f"ST_AsText(g) AS text FROM (VALUES {values}) AS t (g)")
        with (self.folder / "forms.csv").open("w", newline="") as out:
            csv.writer(out).writerows(rows)
        self.assertEqual(
            self.query("SELECT g::geometry, big::geometry, e::geometry "
                       "FROM read_csv('forms.csv', all_text => true)")[1:],
            [[row[3]] * 3 for row in rows[1:]])

    @support.needs_shared
    def test_quakes_by_country(self):
        quakes = support.SHARED / "data/usgs_quakes_month.csv"
        countries = support.SHARED / "data/ne_110m_countries.geojson"
        self.table("countries", "name TEXT, geometry TEXT",
                   [(each["properties"]["NAME"], json.dumps(each["geometry"]))
                    for each in json.loads(countries.read_text())["features"]])
        with quakes.open(newline="") as file:
            self.table("quakes", "longitude FLOAT, latitude FLOAT",
                       [(row["longitude"], row["latitude"]) for row in csv.DictReader(file)])
        self.postgres.run("ALTER TABLE countries ALTER geometry TYPE geometry "
                          "USING ST_SetSRID(ST_GeomFromGeoJSON(geometry), 0); "
                          "CREATE INDEX ON quakes USING gist (ST_Point(longitude, latitude))")
        for flags in [(), ("--workers", 3, "--verify")]:
            self.agree("", """
                SELECT name, count(*) FROM quakes
                JOIN countries ON ST_Contains(geometry, ST_Point(longitude, latitude))
                GROUP BY name ORDER BY name""",
                       "--table", f"quakes={quakes}", "--table", f"countries={countries}", *flags)


class Cover(support.TercetTest):
    def test_cover_is_the_cells_that_the_circle_touches(self):
        rng = random.Random(5)
        circles = [(i, coordinate(rng, 180), coordinate(rng, 90), 10 ** rng.uniform(4, 7.3))
                   for i in range(6 if support.SANITIZED else 30)]
        # Eleven by eleven points of each cell, its borders included, at most 130 km apart.
        rows = self.query(f"""
            SELECT id, cell, min(ST_DistanceSphere(ST_Point(x, y), ST_Point(lon, lat))) - r,
                count(DISTINCT touched)
            FROM (SELECT ST_GeoHash(ST_Point(-175 + 11.25 * a, -87 + 5.625 * b), 2) AS cell,
                      -180 + 11.25 * (a + i / 10.0) AS lon, -90 + 5.625 * (b + j / 10.0) AS lat
                  FROM generate_series(0, 31) AS a (a), generate_series(0, 31) AS b (b),
                      generate_series(0, 10) AS i (i), generate_series(0, 10) AS j (j)
                  WHERE i IN (0, 5, 10) OR j IN (0, 5, 10)) AS points
            CROSS JOIN (VALUES {', '.join(map(str, circles))}) AS circles (id, x, y, r)
            LEFT JOIN (SELECT id AS owner, touched
                       FROM (VALUES {', '.join(map(str, circles))}) AS c (id, x, y, r),
                           unnest(geohash_cover(ST_Point(x, y), r, 2)) AS u (touched)) AS cover
                ON owner = id AND touched = cell
            GROUP BY id, cell, r""")[1:]
        self.assertEqual(len(rows), 1024 * len(circles))
        for number, cell, excess, is_touched in rows:
            if float(excess) <= 0 or float(excess) > 200_000:
                self.assertEqual(int(is_touched), float(excess) <= 0, (circles[int(number)], cell))


class GeoJSON(support.TercetTest):
    FEATURES = [
        {"type": "Feature", "id": 7, "properties": {"name": 'a "b"', "geometry": "x", "n": 1},
         "geometry": {"type": "Point", "coordinates": [0.1 + 0.2, -2, 300]}},
        {"type": "Feature", "properties": None, "geometry": None},
        {"type": "Feature", "properties": {"n": 2.5}, "geometry": {
            "type": "GeometryCollection",
            "geometries": [{"type": "LineString", "coordinates": [[0, 0], [1, 1e-20]]}]}},
    ]
    COLLECTION = {"type": "FeatureCollection", "name": "features", "features": FEATURES,
                  "bbox": [0, 0, 1, 1]}

    def test_features_are_rows(self):
        expected = [["id", "name", "n", "properties.geometry", "geometry", "ST_XMax"],
                    ["7", 'a "b"', "1", "x", "POINT(0.30000000000000004 -2)", repr(0.1 + 0.2)],
                    [""] * 6,
                    ["", "", "2.5", "", "GEOMETRYCOLLECTION(LINESTRING(0 0,1 1e-20))", "1"]]
        for name, content in {
            "plain.geojson": json.dumps(self.COLLECTION, indent=2),
            "sorted.json": json.dumps(self.COLLECTION, sort_keys=True),
            "packed.geojson.gz": gzip.compress(json.dumps(self.COLLECTION).encode()),
            "lines.jsonl": "\n".join(map(json.dumps, self.FEATURES)),
        }.items():
            with self.subTest(name):
                self.write(name, content)
                self.assertEqual(self.query('SELECT id, name, n, "properties.geometry", geometry, '
                                            f"ST_XMax(geometry) FROM '{name}'"), expected)

    def test_an_id_is_kept_beside_a_property_of_that_name(self):
        self.write("a.geojson", json.dumps({**self.FEATURES[1], "id": 7, "properties": {"id": 8}}))
        self.assertEqual(self.query("SELECT * FROM 'a.geojson'"),
                         [["feature.id", "id", "geometry"], ["7", "8", ""]])

    def test_collection_longer_than_a_row_on_workers(self):
        self.write("many.geojson",
                   json.dumps({**self.COLLECTION, "features": self.FEATURES * 6000}))
        self.assertEqual(self.query("SELECT count(*), max(ST_XMax(geometry)) FROM 'many.geojson'",
                                    "--workers", 2)[1], ["18000", "1"])

    def test_other_features_stay_a_column(self):
        self.write("model.jsonl", '{"features": [{"a": 1}]}\n{"features": [1, 2]}\n')
        self.assertEqual(self.query("SELECT * FROM 'model.jsonl'"),
                         [["features"], ['[{"a":1}]'], ["[1,2]"]])

    def test_broken_files(self):
        whole = json.dumps(self.COLLECTION)
        for content, words in [
            (whole[:-1], "expected the end of the FeatureCollection"),
            (whole + "{}", "expected the end of the FeatureCollection"),
            (whole[:150], "could not read the JSON"),
            (whole.replace("[[0, 0], ", "["), "object 3, column geometry"),
            (whole.replace("[[0, 0], ", "["), "a line needs at least 2 points"),
        ]:
            self.write("broken.geojson", content)
            self.assertIn(words, self.refuse("query", "SELECT * FROM 'broken.geojson'"))


class Broken(support.TercetTest):
    def test_a_geometry_that_geos_cannot_relate_is_named(self):
        version = ctypes.CDLL("libgeos_c.so.1").GEOSversion
        version.restype = ctypes.c_char_p
        if tuple(map(int, version().split(b".")[:2])) >= (3, 13):
            self.skipTest("GEOS relates invalid geometries from 3.13 on")
        self.assertRegex(self.refuse("query", """
            SELECT ST_Contains('MULTIPOLYGON(((0 0, 4 0, 4 4, 0 0)), ((1 0, 4 1, 1 3, 1 0)))',
                               'LINESTRING(0 0, 4 4)')"""), "(?s)a geometry is broken.*ST_IsValid")
