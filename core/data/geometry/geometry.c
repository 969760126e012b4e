#include <float.h>
#include <inttypes.h>

#include "data/geometry/crs.h"
#include "data/geometry/geohash.h"
#include "data/geometry/wkb.h"
#include "data/numeric/number.h"
#include "data/types/jsonb.h"

#define DAMAGED "its bytes are damaged"

const char *const tc_shape_names[TC_SHAPE_COUNT] = {
    "Geometry",   "Point",           "LineString",   "Polygon",
    "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"};

static double real_below(double value)
{
    if (fabs(value) >= FLT_MAX)
        return copysign(FLT_MAX, value);
    const float nearest = (float)value;
    return nearest <= value ? nearest : nextafterf(nearest, -FLT_MAX);
}

tc_box tc_box_coarse(tc_box box)
{
    return tc_box_is_empty(box) ? box
                                : (tc_box){{real_below(box.low.x), real_below(box.low.y)},
                                           {-real_below(-box.high.x), -real_below(-box.high.y)}};
}

tc_path_walk tc_paths_open(const tc_string *cell)
{
    return (tc_path_walk){.at = tc_string_bytes(cell),
                          .end = tc_string_bytes(cell) + tc_string_length(cell)};
}

bool tc_paths_next(tc_path_walk *self)
{
    self->is_hole = self->rings_left > 0;
    while (self->rings_left == 0) {
        const tc_shape shape = tc_wkb_shape(&self->at, self->end);
        uint32_t count;
        if (shape == TC_SHAPE_POINT || shape == TC_SHAPE_LINE)
            return tc_wkb_path(&self->at, self->end, shape == TC_SHAPE_POINT, &self->points,
                               &self->count);
        if (shape == TC_SHAPE_ANY || !tc_wkb_count(&self->at, self->end, &count))
            return false;
        self->rings_left = shape == TC_SHAPE_POLYGON ? count : 0;
    }
    self->rings_left--;
    return tc_wkb_path(&self->at, self->end, false, &self->points, &self->count);
}

tc_shape tc_geometry_shape(const tc_string *cell)
{
    tc_path_walk bytes = tc_paths_open(cell);
    return tc_wkb_shape(&bytes.at, bytes.end);
}

tc_box tc_geometry_box(const tc_string *cell)
{
    tc_position point;
    if (tc_geometry_point(cell, &point))
        return (tc_box){point, point};
    tc_box box = TC_EMPTY_BOX;
    for (tc_path_walk paths = tc_paths_open(cell); tc_paths_next(&paths);) {
        for (size_t i = 0; i < paths.count; i++) {
            point = tc_point_at(paths.points, i);
            box = tc_box_union((tc_box){point, point}, box);
        }
    }
    return box;
}

static const char *path_flaw(const char **at, const char *end, tc_shape owner)
{
    const char *points;
    uint32_t count;
    if (!tc_wkb_path(at, end, owner == TC_SHAPE_POINT, &points, &count))
        return DAMAGED;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(tc_point_at(points, i).x) || !isfinite(tc_point_at(points, i).y))
            return "coordinates must be finite numbers";
    if (owner != TC_SHAPE_POLYGON)
        return owner == TC_SHAPE_LINE && count == 1 ? "a line needs at least 2 points" : NULL;
    if (count < 4)
        return "a polygon's ring needs at least 4 points, the last one equal to the first";
    const tc_position first = tc_point_at(points, 0), last = tc_point_at(points, count - 1);
    return first.x == last.x && first.y == last.y ? NULL
                                                  : "a polygon's ring must end where it starts";
}

static const char *shape_flaw(const char **at, const char *end, tc_shape wanted, unsigned depth)
{
    const tc_shape shape = tc_wkb_shape(at, end);
    if (shape == TC_SHAPE_ANY || (wanted != TC_SHAPE_ANY && shape != wanted))
        return DAMAGED;
    if (shape < TC_SHAPE_POLYGON)
        return path_flaw(at, end, shape);
    uint32_t count;
    if (!tc_wkb_count(at, end, &count))
        return DAMAGED;
    const char *flaw = depth < TC_MAX_SHAPE_DEPTH ? NULL : TC_TOO_DEEP;
    for (size_t i = 0; i < count && !flaw; i++)
        flaw = shape == TC_SHAPE_POLYGON ? path_flaw(at, end, shape)
                                         : shape_flaw(at, end, tc_shape_member(shape), depth + 1);
    return flaw;
}

const char *tc_geometry_flaw(const tc_string *cell)
{
    tc_path_walk bytes = tc_paths_open(cell);
    const char *flaw = shape_flaw(&bytes.at, bytes.end, TC_SHAPE_ANY, 0);
    return flaw || bytes.at == bytes.end ? flaw : DAMAGED;
}

void tc_wkb_add_shape(tc_buffer *out, tc_shape shape)
{
    tc_buffer_append(out, (char[TC_SHAPE_HEADER_BYTES]){1, (char)shape}, TC_SHAPE_HEADER_BYTES);
}

void tc_wkb_add_point(tc_buffer *out, tc_position point)
{
    const tc_position plain = {isnan(point.x) ? (double)NAN : point.x + 0.0,
                               isnan(point.y) ? (double)NAN : point.y + 0.0};
    tc_buffer_append(out, &plain, sizeof plain);
}

size_t tc_wkb_add_count(tc_buffer *out)
{
    const size_t place = out->length;
    tc_buffer_append(out, &(uint32_t){0}, sizeof(uint32_t));
    return place;
}

void tc_wkb_raise_count(tc_buffer *out, size_t place)
{
    uint32_t count;
    if (out->failed)
        return;
    memcpy(&count, out->data + place, sizeof count);
    count++;
    memcpy(out->data + place, &count, sizeof count);
}

tc_status tc_geometry_of_box(tc_box box, tc_arena *arena, tc_string *out, tc_error *err)
{
    const tc_position corners[] = {
        box.low, {box.low.x, box.high.y}, box.high, {box.high.x, box.low.y}, box.low};
    tc_buffer bytes = {.memory = arena->memory};
    tc_wkb_add_shape(&bytes, TC_SHAPE_POLYGON);
    tc_buffer_append(&bytes, (uint32_t[]){1, TC_COUNT(corners)}, 2 * sizeof(uint32_t));
    for (size_t i = 0; i < TC_COUNT(corners); i++)
        tc_wkb_add_point(&bytes, corners[i]);
    const tc_status status = tc_type_keep(TC_TYPE(GEOMETRY), &bytes, arena, out, err);
    tc_buffer_release(&bytes);
    return status;
}

static uint64_t rank_of(const tc_string *cell)
{
    tc_position point;
    if (!tc_geometry_point(cell, &point)) {
        tc_path_walk paths = tc_paths_open(cell);
        if (!tc_paths_next(&paths) || paths.count == 0)
            return 0;
        point = tc_point_at(paths.points, 0);
    }
    point = (tc_position){TC_MIN(TC_MAX(point.x, -180), 180), TC_MIN(TC_MAX(point.y, -90), 90)};
    return tc_geohash_number(point, TC_STRING_INLINE);
}

int tc_compare_geometry(const void *a, const void *b)
{
    const uint64_t left = rank_of(a), right = rank_of(b);
    return left != right ? (left > right) - (left < right) : tc_types[TC_TYPE_STRING].compare(a, b);
}

void tc_rank_geometry(const void *values, size_t count, uint64_t *ranks)
{
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_of((const tc_string *)values + i);
}

tc_status tc_fail_point(tc_position point, const char *why, tc_error *err)
{
    char x[TC_PRINT_MAX] = "", y[TC_PRINT_MAX] = "";
    tc_print_double(point.x, x);
    tc_print_double(point.y, y);
    return tc_fail(err, TC_ERR_DATA, "the coordinates (%s, %s) %s", x, y, why);
}

tc_status tc_geometry_check_srid(int64_t srid, tc_error *err)
{
    return tc_srid_is_known(srid)
               ? TC_OK
               : tc_fail(err, TC_ERR_DATA, TC_UNKNOWN_SRID ", not %" PRId64, srid);
}

tc_status tc_geometry_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                           tc_arena *arena, tc_string *out, tc_error *err)
{
    tc_buffer bytes = {.memory = arena->memory};
    tc_arena scratch = {.memory = arena->memory};
    tc_status status = TC_OK;
    const char *why = NULL;
    if (length > 0 && text[0] == '{') {
        tc_string jsonb, crs;
        status = tc_jsonb_read(TC_TYPE(JSONB), text, length, zone, &scratch, &jsonb, err);
        if (status == TC_OK && tc_jsonb_member(&jsonb, "crs", strlen("crs"), &crs))
            status = tc_crs_check(&crs, err);
        why = status == TC_OK ? tc_wkb_from_geojson(&jsonb, &bytes) : NULL;
    } else if (length > 0 && (text[0] == '0' || text[0] == '\\')) {
        why = tc_wkb_from_hex(text, length, &bytes);
    } else {
        why = tc_wkb_from_wkt(text, length, &bytes);
    }
    if (status == TC_OK && !why)
        status = tc_type_keep(type, &bytes, arena, out, err);
    if (status == TC_OK && (why || (why = tc_geometry_flaw(out))))
        status = tc_fail_spelling(type, text, length, why, err);
    tc_arena_release(&scratch);
    tc_buffer_release(&bytes);
    return status;
}
