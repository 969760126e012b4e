/* Zone maps: the bounds of a page or of a segment's column. */
#pragma once
#include "data/bounds.h"

/* Stored bounds are values of their zone, except strings of this length, which were cut. */
#define TC_ZONE_STRING_BYTES 512

/* The numbers are the stored field `value_encoding`. */
typedef enum {
    TC_BOUNDS_TEXT,
    TC_BOUNDS_BINARY,
} tc_bounds_encoding;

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
