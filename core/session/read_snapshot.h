/* A statement's read snapshot of the continuous views and the memtables.
 *
 * Segments are read through a catalog snapshot, but views and memtables are modified in place.
 * So when the statement first names one, it takes the WAL lock, copies it, unlocks, and waits
 * until what it saw is durable. The query then runs on the copy, without a lock.
 *
 * All the copies and the catalog snapshot must show the same moment. If a relation has been
 * modified since the first copy, or the catalog since its snapshot, the attempt ends with
 * TC_RETRY_SNAPSHOT. The catalog snapshot and all the copies so far are then taken again under one
 * hold of the lock, and the statement starts again. */
#pragma once
#include "plan/bind.h"

typedef struct tc_store tc_store; /* session/catalog/store.h */

/* Start with {0}. */
typedef struct {
    struct tc_relation_copy *copies;
    uint64_t version; /* the WAL state's, at the moment of the copies */
    bool met_stream;  /* the attempt failed because it read a stream */
    bool only_describes;
} tc_read_snapshot;

/* Implements tc_catalog.bind_live. With `wants_segments`, a table's memtable is flushed first. */
TC_MUST_CHECK tc_status tc_read_snapshot_bind(tc_store *store, bool wants_segments,
                                              tc_binder *binder, const tc_syntax *relation,
                                              const tc_plan **out);
/* For statements that work on segments: sees to it that the table's memtable is flushed, which may
 * restart the statement. */
TC_MUST_CHECK tc_status tc_read_snapshot_flush_table(tc_store *store, const char *table,
                                                     tc_error *err);

/* Call after TC_RETRY_SNAPSHOT. Tables from the old snapshot become invalid. */
TC_MUST_CHECK tc_status tc_read_snapshot_renew(tc_store *store, tc_error *err);
/* At the end of the statement. */
void tc_read_snapshot_release(tc_read_snapshot *read_snapshot);
