/* Zone maps: the bounds of a page or of a segment's column. */
#pragma once
#include "data/geometry/geometry.h"
#include "data/value.h"

#define TC_ZONE_STRING_BYTES 512

/* The numbers are the stored field `value_encoding`. */
typedef enum {
    TC_BOUNDS_TEXT,
    TC_BOUNDS_BINARY,
} tc_bounds_encoding;

enum {
    TC_ZONE_HAS_NULL = 1,
    TC_ZONE_HAS_NOT_NULL = 2,
    TC_ZONE_PASS_ALL = 4,
    TC_ZONE_HAS_POSITIVE_INF = 8,
    TC_ZONE_HAS_NEGATIVE_INF = 16,
    TC_ZONE_HAS_NAN = 32,
    TC_ZONE_IS_BINARY = 64,
    TC_ZONE_HAS_BOX = 128,
};

/* A zone map as it is read. If it has bounds, every value that is not NULL lies between them in
 * the type's order, infinities and NaN included. They are values of the zone, except strings of
 * TC_ZONE_STRING_BYTES, which were cut. */
typedef struct {
    unsigned flags;
    const void *min, *max;
} tc_zone_map;

static inline bool tc_zone_map_has_bounds(tc_zone_map map)
{
    return (map.flags & (TC_ZONE_HAS_NOT_NULL | TC_ZONE_PASS_ALL)) == TC_ZONE_HAS_NOT_NULL;
}

/* With TC_ZONE_HAS_BOX: a box around all its geometries. They have no bounds, so `min` holds it. */
static inline tc_box tc_zone_map_box(tc_zone_map map)
{
    tc_box box;
    memcpy(&box, tc_string_bytes(map.min), sizeof box);
    return box;
}

/* The zone maps of a column's pages, as arrays. */
typedef struct {
    size_t count;
    uint8_t *flags;
    tc_vector mins, maxes; /* zero where there are no bounds */
} tc_zone_maps;

static inline tc_zone_map tc_zone_maps_at(const tc_zone_maps *maps, size_t index)
{
    return (tc_zone_map){maps->flags[index], tc_vector_at(&maps->mins, index),
                         tc_vector_at(&maps->maxes, index)};
}

/* The bytes are not trusted, and strings stay borrowed from them. An unknown encoding, a binary
 * one for a type that has none, and a wrong length give TC_ERR_DATA. */

/* Of a ZoneMap message. */
TC_MUST_CHECK tc_status tc_zone_map_decode(tc_type type, const void *bytes, size_t length,
                                           tc_arena *arena, tc_zone_map *out, tc_error *err);
/* Of a PageZoneMaps message, which must hold `count`. */
TC_MUST_CHECK tc_status tc_zone_maps_decode(tc_type type, const void *bytes, size_t length,
                                            size_t count, tc_arena *arena, tc_zone_maps *out,
                                            tc_error *err);

/* Appends the PageZoneMaps of a column to `pages`, and the ZoneMap of all of it to `whole`. Check
 * both afterwards. */
void tc_zone_maps_encode(const tc_vector *values, size_t rows, tc_bounds_encoding encoding,
                         tc_buffer *pages, tc_buffer *whole);

/* Others have text bounds, whatever encoding is asked for. */
static inline bool tc_type_has_binary_bounds(tc_type type)
{
    return !tc_type_is_variable(type) && type.id != TC_TYPE_INTERVAL;
}
