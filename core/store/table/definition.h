/* What CREATE TABLE and ALTER TABLE have said about a stored table.
 *
 * Everything names a column by its position, except segments, which name it by its id. An id is
 * never used again, so a segment that is older than an ALTER TABLE needs no rewriting: its columns
 * are matched with the present ones when it is read (store/segment/entry.c). */
#pragma once
#include "data/batch/order.h"
#include "data/type_modifier.h"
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
    uint32_t id;             /* from 1, and rising with the position */
    bool was_added;          /* by ALTER TABLE, so that older rows lack it */
    tc_value missing;        /* what it holds in those rows */
    const char *default_sql; /* an expression; NULL for none */
    tc_type_modifier modifier;
} tc_column_info;

/* PRIMARY KEY or UNIQUE. */
typedef struct {
    const char *name;
    const uint32_t *columns;
    size_t count;
    bool is_primary, nulls_not_distinct;
} tc_unique_key;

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
    bool holds_states;             /* of a continuous view; SQL cannot name it */
    const tc_column_info *columns; /* NULL if the ids are 1 to n, and there is no more to say */
    uint32_t next_column_id;       /* with `columns` */
    const tc_unique_key *keys;
    size_t key_count;
    int64_t ttl; /* in microseconds; 0 for none */
} tc_table_definition;

/* The position of a column that is not there. */
#define TC_NO_TABLE_COLUMN UINT32_MAX

tc_column_info tc_definition_column(const tc_table_definition *definition, size_t column);
uint32_t tc_definition_next_id(const tc_table_definition *definition);
/* The position of the column with that id. */
uint32_t tc_definition_find_id(const tc_table_definition *definition, uint32_t id);
/* Whether two definitions of one table have the same columns, whatever their names. */
bool tc_definitions_share_columns(const tc_table_definition *a, const tc_table_definition *b);
bool tc_definition_is_not_null(const tc_table_definition *definition, uint32_t column);
/* Whether its first level of partitions divides a time, as a ttl needs. */
bool tc_definition_can_expire(const tc_table_definition *definition);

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
