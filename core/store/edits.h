/* Catalog deltas: what a write transaction will do to the catalog when it commits. Private to this
 * layer. */
#pragma once
#include "store/database_state.h"
#include "store/declaration.h"
#include "store/entry.h"

typedef enum {
    TC_EDIT_CREATE_TABLE,
    TC_EDIT_DROP_TABLE,
    TC_EDIT_ADD_SEGMENT,
    TC_EDIT_DROP_SEGMENT,
    TC_EDIT_DECLARE, /* `table` is the declaration's kind, and `message` its text, as for the next
                      */
    TC_EDIT_UNDECLARE,
} tc_edit_kind;

typedef struct {
    tc_edit_kind kind;
    uint64_t table;
    const char *table_name;
    tc_segment_id segment;
    int64_t rank;        /* orders a table's segments; 0 for the generation of the commit */
    const char *message; /* the table's definition, or the segment's entry */
    size_t length;
} tc_edit;

/* Applies them in one SQLite transaction, as one new generation. */
TC_MUST_CHECK tc_status tc_edits_commit(tc_catalog_file *catalog, const tc_context *context,
                                        const tc_edit *edits, size_t count, tc_error *err);
