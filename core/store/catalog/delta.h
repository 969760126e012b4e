/* Catalog deltas: what a write transaction will do to the catalog when it commits. Private to this
 * layer. */
#pragma once
#include "store/catalog/declaration.h"
#include "store/database_state.h"
#include "store/segment/entry.h"

typedef enum {
    TC_DELTA_CREATE_TABLE,
    TC_DELTA_DROP_TABLE,
    TC_DELTA_ADD_SEGMENT,
    TC_DELTA_DROP_SEGMENT,
    TC_DELTA_DECLARE, /* `table` is the declaration's kind, and `message` its text, as for the next
                       */
    TC_DELTA_UNDECLARE,
} tc_catalog_delta_kind;

typedef struct {
    tc_catalog_delta_kind kind;
    uint64_t table;
    const char *table_name;
    tc_segment_id segment;
    int64_t rank;        /* orders a table's segments; 0 for the generation of the commit */
    const char *message; /* the table's definition, or the segment's entry */
    size_t length;
} tc_catalog_delta;

/* Applies them in one SQLite transaction, as one new generation. */
TC_MUST_CHECK tc_status tc_catalog_commit(tc_catalog_file *catalog, const tc_context *context,
                                          const tc_catalog_delta *deltas, size_t count,
                                          tc_error *err);
