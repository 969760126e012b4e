/* Tests a condition against the minimum, maximum and NULLs of columns, so that any table can skip
 * rows without reading them: a segment, a page, or a file's row group. */
#pragma once
#include "data/condition.h"
#include "data/geometry/geometry.h"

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

/* What is known of one column in some rows. If it has bounds, every value that is not NULL lies
 * between them in the type's order, infinities and NaN included. They need not be values of the
 * rows. TC_ZONE_PASS_ALL says that there are none. The flags' numbers are stored. */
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

/* A verdict is the set of results that some rows may give. */
enum {
    TC_MAY_BE_TRUE = 1,
    TC_MAY_BE_FALSE = 2,
    TC_MAY_BE_NULL = 4,
    TC_MAY_BE_ANYTHING = 7,
};

/* The zone map of a column of the table, over the rows that are being judged. */
typedef tc_zone_map (*tc_zone_map_getter)(const void *rows, uint32_t column);

/* The rows can be skipped unless the verdict has TC_MAY_BE_TRUE. */
unsigned tc_condition_verdict(const tc_condition *condition, tc_zone_map_getter zone_map_of,
                              const void *rows);

/* Its steps, for a table that judges many zones at once. */
static inline bool tc_condition_has_parts(const tc_condition *condition)
{
    return condition->kind == TC_CONDITION_AND || condition->kind == TC_CONDITION_OR ||
           condition->kind == TC_CONDITION_NOT;
}
/* Of a condition that tests one column. */
unsigned tc_verdict_of_test(const tc_condition *test, tc_zone_map map);
/* Of an AND, OR or NOT before its first part, and with one more part. */
unsigned tc_verdict_start(tc_condition_kind kind);
unsigned tc_verdict_combine(tc_condition_kind kind, unsigned so_far, unsigned part);
