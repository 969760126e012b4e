/* A stored table as of one generation. Each of its rows is in one segment or in the memtable.
 * Immutable once it is shared, and then thread-safe. */
#pragma once
#include "store/catalog/segment_set.h"
#include "store/table/memtable.h"

typedef struct {
    tc_references references;
    uint64_t id;
    const tc_shared_definition *shared;
    const tc_segment_set *segments;
    tc_memtable *memtable;
    /* No later generation has changed its rows. Flushes and compaction do not count. */
    int64_t changed;
    int64_t expired_at;    /* the last generation in which retention dropped rows; else 0 */
    uint64_t logged_bytes; /* about what its memtable's rows take in the log */
} tc_table_version;

/* Takes references of its own to the parts of `model`. Caller owns *out. */
TC_MUST_CHECK tc_status tc_table_version_copy(const tc_table_version *model, tc_table_version **out,
                                              tc_error *err);
/* Accepts NULL. */
void tc_table_version_release(const tc_table_version *table);
