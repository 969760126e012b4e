/* Gives a new rollup the rows that its table has already. */
#pragma once
#include "stream/commit/propagation.h"

/* The work that is done before the commit. Its address must stay fixed. */
typedef struct {
    tc_file lock;
    tc_snapshot *snapshot;
    tc_bind_context binding;
    tc_stored_table files; /* the table of the snapshot, without its memtable */
    tc_spool *states;      /* of those; NULL if nothing was done */
} tc_backfill;

#define TC_NO_BACKFILL ((tc_backfill){.lock = TC_FILE_CLOSED})

/* Aggregates the table's segments, for a definition that was made in `creating`. It holds up no
 * writer of new rows. Release the backfill also after a failure. */
TC_MUST_CHECK tc_status tc_backfill_begin(tc_backfill *backfill, const tc_bind_context *creating,
                                          const tc_context *context,
                                          const Tercet__StreamDefinition *view);
/* Adds the states of all the table's rows to the commit that creates the view. */
TC_MUST_CHECK tc_status tc_backfill_finish(const tc_backfill *backfill, tc_propagation *propagation,
                                           tc_live_definition *view);
void tc_backfill_release(tc_backfill *backfill);
