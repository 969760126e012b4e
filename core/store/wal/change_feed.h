/* A change feed: the rows that are added to one table, in the order of their commits, read from the
 * log. Writers never wait for it, however far it lags. Until it has read them, it keeps the logs
 * that checkpoints replace and the segments that compaction drops. Single-threaded. */
#pragma once
#include "data/rows.h"
#include "store/snapshot.h"

typedef struct tc_change_feed tc_change_feed;

/* Takes a snapshot, and starts the feed right after it. Caller owns both; the context must outlive
 * them. */
TC_MUST_CHECK tc_status tc_change_feed_open(tc_database *database, tc_context *context,
                                            tc_change_feed **out, tc_snapshot **snapshot,
                                            tc_error *err);
/* Accepts NULL. */
void tc_change_feed_close(tc_change_feed *feed);

/* Shows the rows that were added to the table since the last call, up to the snapshot `until`. If
 * rows were removed meanwhile, or the table was altered or dropped, it sets *has_lost_rows and
 * stops there. After that, or after a failure, only close is allowed. */
TC_MUST_CHECK tc_status tc_change_feed_read(tc_change_feed *feed, uint64_t table,
                                            const tc_snapshot *until, tc_rows_visitor visit,
                                            void *self, bool *has_lost_rows, tc_error *err);
