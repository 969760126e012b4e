"""Counting located events by the region that contains them, beside PostGIS."""

import json
import random
import shutil
import subprocess

import postgres_support
from bench import Contender, ratio, tercet

ROWS = 10_000_000
WEST, SOUTH, DEGREES = -75, 39.7, 2
SIDE, EDGE_POINTS = 32, 25
JOIN = ("SELECT id, count(*) AS n, max(value) AS peak FROM events "
        "JOIN regions ON ST_Contains(geometry, pos) GROUP BY id ORDER BY id")


def districts():
    """Rings that tile the events' area: a bent grid with ragged borders, of 100 points each."""
    rng = random.Random(1)
    size = DEGREES / SIDE
    corners = {(i, j): (WEST + (i + rng.uniform(-0.2, 0.2)) * size,
                        SOUTH + (j + rng.uniform(-0.2, 0.2)) * size)
               for i in range(SIDE + 1) for j in range(SIDE + 1)}

    def border(a, b):
        (x, y), (u, v) = corners[a], corners[b]
        shares = [step / EDGE_POINTS for step in range(1, EDGE_POINTS)]
        sways = [rng.uniform(-0.3, 0.3) * share * (1 - share) for share in shares]
        between = [(x + (u - x) * share - (v - y) * sway, y + (v - y) * share + (u - x) * sway)
                   for share, sway in zip(shares, sways)]
        return [(x, y), *between, (u, v)]

    east = {(i, j): border((i, j), (i + 1, j)) for i, j in corners if i < SIDE}
    north = {(i, j): border((i, j), (i, j + 1)) for i, j in corners if j < SIDE}
    return [east[i, j] + north[i + 1, j][1:] + east[i, j + 1][-2::-1] + north[i, j][-2::-1]
            for i in range(SIDE) for j in range(SIDE)]


def load_tercet(bench, events, shapes):
    folder, file = bench.folder / "regions", bench.folder / "regions.geojson"
    shutil.rmtree(folder, ignore_errors=True)
    features = [{"type": "Feature", "id": i, "geometry": shape} for i, shape in enumerate(shapes)]
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    load = tercet("load", f"CREATE TABLE regions AS SELECT * FROM '{file}'; CREATE TABLE events AS "
                  f"SELECT time, ST_Point(lon, lat) AS pos, user_id, value FROM '{events}'",
                  "--db", folder)
    subprocess.run(load.command, check=True)
    return folder


def load_postgis(postgres, events, shapes):
    """Only the events get an index. Given one on the regions too, PostGIS searches that for each
    event and takes several times as long."""
    rows = ", ".join(f"({number}, ST_SetSRID(ST_GeomFromGeoJSON('{json.dumps(shape)}'), 0))"
                     for number, shape in enumerate(shapes))
    postgres.run(f"""
        CREATE EXTENSION postgis;
        CREATE TABLE regions (id int, geometry geometry);
        INSERT INTO regions VALUES {rows};
        CREATE TEMP TABLE loaded (time timestamp, lon float, lat float, user_id int8, value float);
        \\copy loaded FROM '{events}' CSV HEADER
        CREATE UNLOGGED TABLE events AS
            SELECT time, ST_Point(lon, lat) AS pos, user_id, value FROM loaded;
        CREATE INDEX ON events USING gist (pos);
        VACUUM ANALYZE""")


def region_join(bench):
    if not postgres_support.has_extension("postgis"):
        raise OSError("region_join needs the package postgresql-postgis")
    events = bench.events(bench.rows(ROWS))
    shapes = [{"type": "Polygon", "coordinates": [ring]} for ring in districts()]
    ours = tercet("Tercet", JOIN, "--db", load_tercet(bench, events, shapes))
    # The regions are too few for the planner to share them among workers unless it is told to.
    with postgres_support.Postgres(
            shared_buffers="2GB", work_mem="256MB", maintenance_work_mem="1GB",
            max_parallel_workers_per_gather=bench.options.cores - 1, min_parallel_table_scan_size=0,
            parallel_setup_cost=0, random_page_cost=1.1) as postgres:
        load_postgis(postgres, events, shapes)
        peer = Contender("PostGIS", [*postgres.command, "-c", JOIN])
        bench.race(ours, peer, same_output=(ours, peer))
    yield ratio("Events by region: PostGIS / Tercet", peer, ours, at_least=3)


BENCHMARKS = [region_join]
