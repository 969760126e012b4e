/* What CREATE TABLE says about a stored table. It never changes afterwards. */
#pragma once
#include "data/batch/order.h"
#include "data/value.h"
#include "proto/segment.pb-c.h"

#define TC_MAX_SHARDS 1024
#define TC_DEFAULT_SHARDS 16
#define TC_MAX_PARTITION_LEVELS 2

/* The place just before or after a value. With NULL, before or after all values. */
typedef struct {
    tc_value value;
    bool is_after;
} tc_border;

typedef struct {
    tc_border start, end;
    int64_t number; /* of its partition; they are numbered in the order of their first ranges */
} tc_partition_range;

/* Partition n of a level holds the values from origin + n * step up to the next one. Without a
 * step it holds the ranges that are listed for it, or else the geohash whose number is n. */
typedef struct {
    uint32_t column; /* with a step: a time, or an integer of up to 64 bits */
    int64_t step, origin;
    bool counts_months;               /* since 1970, in UTC; else the column's own unit */
    uint32_t geohash_length;          /* if not 0, the values are the column's geohashes */
    const tc_partition_range *ranges; /* rising, and apart; NULL if there is no list */
    size_t range_count;
    bool has_default; /* which takes NULL and what is not listed */
} tc_partition_level;

typedef struct {
    const char *name;
    tc_schema schema;
    const uint32_t *not_null;
    size_t not_null_count;
    tc_ordering order;            /* of the rows within each segment */
    const uint32_t *distribution; /* the key's columns; none for RANDOMLY */
    size_t distribution_count;
    uint32_t shard_count; /* 1 for RANDOMLY */
    tc_partition_level levels[TC_MAX_PARTITION_LEVELS];
    size_t level_count;
    bool holds_states; /* of a continuous view; SQL cannot name it */
} tc_table_definition;

bool tc_type_can_partition(tc_type type);

/* Appends a TableDefinition message. */
TC_MUST_CHECK tc_status tc_definition_encode(const tc_table_definition *definition, tc_buffer *out,
                                             tc_error *err);
/* The bytes are not trusted. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_definition_decode(const void *bytes, size_t length, tc_arena *arena,
                                             tc_table_definition *out, tc_error *err);

/* Both allocate in `arena`. */
TC_MUST_CHECK tc_status tc_ordering_to_message(tc_ordering order, tc_arena *arena,
                                               Tercet__SortColumn ***out, tc_error *err);
TC_MUST_CHECK tc_status tc_ordering_from_message(Tercet__SortColumn *const *columns, size_t count,
                                                 const tc_schema *schema, tc_arena *arena,
                                                 tc_ordering *out, tc_error *err);
