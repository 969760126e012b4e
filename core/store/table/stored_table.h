/* A stored table as one snapshot has it: a definition and a list of segments. It needs no catalog,
 * so a plan can carry it to other processes. */
#pragma once
#include "data/table.h"
#include "store/segment/entry.h"

typedef struct {
    tc_table table;
    tc_arena arena;
    uint64_t id; /* in the catalog; 0 in a table that was decoded from a plan */
    tc_table_definition definition;
    tc_fs fs;
    const char *folder;         /* of the segment files */
    tc_segment_entry *segments; /* in the order of a scan */
    size_t segment_count, segment_capacity;
    bool prunes;          /* whether zone maps and shards may be used to skip rows */
    bool uses_statistics; /* whether samplers may use the chunks' statistics */
} tc_stored_table;

/* NULL for any other table. */
const tc_stored_table *tc_stored_table_of(const tc_table *table);

/* From a TableDefinition message, at first without segments. Caller owns *out. */
TC_MUST_CHECK tc_status tc_stored_table_create(tc_memory *memory, const tc_fs *fs,
                                               const char *folder, const void *definition,
                                               size_t length, tc_stored_table **out, tc_error *err);
/* From a SegmentEntry message. */
TC_MUST_CHECK tc_status tc_stored_table_add(tc_stored_table *table, const void *entry,
                                            size_t length, tc_error *err);
/* Accepts NULL. */
void tc_stored_table_destroy(tc_stored_table *table);

/* Rebuilds a table from its `encode`. The bytes are not trusted. Caller owns *out. */
TC_MUST_CHECK tc_status tc_stored_table_decode(tc_context *context, const void *bytes,
                                               size_t length, tc_table **out, tc_error *err);

uint64_t tc_stored_table_rows(const tc_stored_table *table);
/* In one column. */
uint64_t tc_stored_table_pages(const tc_stored_table *table);

/* What MIN and MAX of a whole column give, from the segments' zone maps alone. */
typedef struct {
    bool are_known;    /* else a bound is missing or was cut, and the pages must be read */
    tc_value min, max; /* borrowed from the table */
} tc_column_extremes;

tc_column_extremes tc_stored_table_extremes(const tc_stored_table *table, uint32_t column);
