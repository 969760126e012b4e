/* GEOMETRY. Its bytes are stored, so their form is fixed: well-known binary (WKB), little-endian,
 * in two dimensions and without an SRID. Coordinates are finite and never -0, except that an empty
 * point has two NaNs. Reading stays within the cell whatever its bytes are. */
#pragma once
#include <math.h>

#include "data/type.h"

/* WKB's numbers. */
typedef enum {
    TC_SHAPE_ANY,
    TC_SHAPE_POINT,
    TC_SHAPE_LINE,
    TC_SHAPE_POLYGON,
    TC_SHAPE_POINTS,
    TC_SHAPE_LINES,
    TC_SHAPE_POLYGONS,
    TC_SHAPE_COLLECTION,
    TC_SHAPE_COUNT,
} tc_shape;

/* As GeoJSON spells them. WKT has them in capitals. */
extern const char *const tc_shape_names[TC_SHAPE_COUNT];

/* What a shape from TC_SHAPE_POINTS on consists of. */
static inline tc_shape tc_shape_member(tc_shape shape)
{
    return shape == TC_SHAPE_COLLECTION ? TC_SHAPE_ANY : (tc_shape)(shape - TC_SHAPE_POLYGON);
}

#define TC_SHAPE_HEADER_BYTES 5
#define TC_POINT_BYTES 21
#define TC_MAX_SHAPE_DEPTH 32

typedef struct {
    double x, y; /* longitude and latitude, on the Earth */
} tc_position;

/* With its edges. */
typedef struct {
    tc_position low, high;
} tc_box;

#define TC_EMPTY_BOX ((tc_box){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}})

static inline bool tc_box_is_empty(tc_box box)
{
    return !(box.low.x <= box.high.x);
}

static inline tc_box tc_box_union(tc_box a, tc_box b)
{
    return (tc_box){{TC_MIN(a.low.x, b.low.x), TC_MIN(a.low.y, b.low.y)},
                    {TC_MAX(a.high.x, b.high.x), TC_MAX(a.high.y, b.high.y)}};
}

static inline tc_position tc_box_middle(tc_box box)
{
    return (tc_position){box.low.x + (box.high.x - box.low.x) / 2,
                         box.low.y + (box.high.y - box.low.y) / 2};
}

static inline bool tc_boxes_meet(tc_box a, tc_box b)
{
    return (a.low.x <= b.high.x) & (b.low.x <= a.high.x) & (a.low.y <= b.high.y) &
           (b.low.y <= a.high.y);
}

static inline bool tc_box_holds(tc_box outer, tc_box inner)
{
    return outer.low.x <= inner.low.x && outer.low.y <= inner.low.y &&
           inner.high.x <= outer.high.x && inner.high.y <= outer.high.y;
}

/* Grown to the nearest REALs, which is what && compares, as in PostGIS. */
tc_box tc_box_coarse(tc_box box);

/* False unless the value is a point that is not empty. */
static inline bool tc_geometry_point(const tc_string *cell, tc_position *out)
{
    if (tc_string_length(cell) != TC_POINT_BYTES || cell->large.prefix[1] != TC_SHAPE_POINT)
        return false;
    memcpy(out, cell->large.bytes + TC_SHAPE_HEADER_BYTES, sizeof *out);
    return !isnan(out->x);
}

/* A value that borrows `room`. The coordinates are finite. */
static inline tc_string tc_geometry_of_point(tc_position point, char room[TC_POINT_BYTES])
{
    const uint64_t header = 1 | TC_SHAPE_POINT << 8;
    const tc_position plain = {point.x + 0.0, point.y + 0.0};
    memcpy(room, &header, sizeof header);
    memcpy(room + TC_SHAPE_HEADER_BYTES, &plain, sizeof plain);
    return (tc_string){.large = {TC_POINT_BYTES, {1, TC_SHAPE_POINT}, room}};
}

/* TC_SHAPE_ANY for bytes that are no geometry. */
tc_shape tc_geometry_shape(const tc_string *cell);
tc_box tc_geometry_box(const tc_string *cell);
/* Why the bytes are no GEOMETRY, or NULL. A polygon that crosses itself still is one. */
const char *tc_geometry_flaw(const tc_string *cell);

/* Goes through the points, lines and rings of a value, which it borrows. */
typedef struct {
    const char *at, *end;
    uint32_t rings_left;
    /* The current path. */
    bool is_hole;
    uint32_t count;
    const char *points;
} tc_path_walk;

tc_path_walk tc_paths_open(const tc_string *cell);
/* False after the last. An empty one has no points. */
bool tc_paths_next(tc_path_walk *paths);

static inline tc_position tc_point_at(const char *points, size_t index)
{
    tc_position point;
    memcpy(&point, points + index * sizeof point, sizeof point);
    return point;
}

TC_MUST_CHECK tc_status tc_geometry_of_box(tc_box box, tc_arena *arena, tc_string *out,
                                           tc_error *err);

/* TC_ERR_DATA, with the coordinates before `why`. */
tc_status tc_fail_point(tc_position point, const char *why, tc_error *err);
/* Refuses all but 0 and 4326. Neither is kept. */
TC_MUST_CHECK tc_status tc_geometry_check_srid(int64_t srid, tc_error *err);

/* For the table of types. The order is that of the first points' geohashes, and then of the bytes,
 * so that sorting brings neighbours together. */
int tc_compare_geometry(const void *a, const void *b);
void tc_rank_geometry(const void *values, size_t count, uint64_t *ranks);
/* Reads WKT, WKB in hexadecimal, or GeoJSON, and writes exact WKT. */
tc_status tc_geometry_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                           tc_arena *arena, tc_string *out, tc_error *err);
void tc_geometry_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out);

/* These round to `decimals` places. */
void tc_geometry_write_wkt(const tc_string *cell, unsigned decimals, tc_buffer *out);
void tc_geometry_write_geojson(const tc_string *cell, unsigned decimals, tc_buffer *out);
