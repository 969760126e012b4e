/* The steps of reading and writing a GEOMETRY's bytes, for the files of this folder. */
#pragma once
#include "data/geometry/geometry.h"

/* These move *at past what they read. Past the end they give TC_SHAPE_ANY, or false. */

static inline tc_shape tc_wkb_shape(const char **at, const char *end)
{
    uint32_t shape = TC_SHAPE_ANY;
    if (end - *at < TC_SHAPE_HEADER_BYTES || **at != 1)
        return TC_SHAPE_ANY;
    memcpy(&shape, *at + 1, sizeof shape);
    *at += TC_SHAPE_HEADER_BYTES;
    return shape < TC_SHAPE_COUNT ? (tc_shape)shape : TC_SHAPE_ANY;
}

static inline bool tc_wkb_count(const char **at, const char *end, uint32_t *count)
{
    if ((size_t)(end - *at) < sizeof *count)
        return false;
    memcpy(count, *at, sizeof *count);
    *at += sizeof *count;
    return true;
}

/* The coordinates of a point, or else of a line or a ring. */
static inline bool tc_wkb_path(const char **at, const char *end, bool is_point, const char **points,
                               uint32_t *count)
{
    *count = 1;
    if ((!is_point && !tc_wkb_count(at, end, count)) ||
        *count > (size_t)(end - *at) / sizeof(tc_position))
        return false;
    *points = *at;
    *at += *count * sizeof(tc_position);
    if (is_point && isnan(tc_point_at(*points, 0).x) && isnan(tc_point_at(*points, 0).y))
        *count = 0;
    return true;
}

void tc_wkb_add_shape(tc_buffer *out, tc_shape shape);
void tc_wkb_add_point(tc_buffer *out, tc_position point);
/* A count is written as 0, and raised through the place that this returns. */
size_t tc_wkb_add_count(tc_buffer *out);
void tc_wkb_raise_count(tc_buffer *out, size_t place);

#define TC_TOO_MANY_DIMENSIONS "only X and Y are supported, not Z or M"
#define TC_TOO_DEEP "collections are nested too deeply"
#define TC_UNKNOWN_SHAPE "expected a point, a line string, a polygon or a collection of them"
#define TC_UNKNOWN_SRID "only SRID 4326 and 0 are supported"

static inline bool tc_srid_is_known(int64_t srid)
{
    return srid == 0 || srid == 4326;
}

/* These append the bytes of a value, still to be checked. They return why they cannot, or NULL. */
const char *tc_wkb_from_wkt(const char *text, size_t length, tc_buffer *out);
const char *tc_wkb_from_hex(const char *text, size_t length, tc_buffer *out);
const char *tc_wkb_from_geojson(const tc_string *jsonb, tc_buffer *out);
