/* Delta propagation: runs one commit's new rows through the transforms and continuous views. All
 * the effects go into one write transaction, so they happen together or not at all. */
#pragma once
#include "store/keys/uniqueness.h"
#include "stream/continuous_query.h"

/* A commit while it holds the WAL lock. Its bind context has the latest snapshot, and the time of
 * the commit, which becomes the rows' arrival time. */
typedef struct {
    tc_bind_context binding;
    tc_write_txn *txn;
    bool may_redefine;           /* the transaction came with operations of its own */
    unsigned threads;            /* used only if there are many rows */
    tc_live_definition *created; /* owned; by this commit, or NULL */
    struct tc_channel *channels;
    struct tc_added_states *added_states;
    struct tc_keyed_rows *keyed_rows; /* see stream/commit/keyed_rows.h */
    tc_keys_checked keys_checked;
    tc_publication *publications, **last_publication;
} tc_propagation;

typedef struct {
    /* Brings the commit's rows in, with the functions below, or adds to its transaction. */
    tc_status (*run)(void *self, tc_propagation *propagation);
    void *self;
    /* May be NULL. Else it commits too, and its loads reach those that follow their tables. */
    tc_write_txn *txn;
    bool is_appended; /* set if the record reached the log, even if its sync then failed */
} tc_commit_job;

/* Takes the WAL lock, runs the job and then every transform and view that its rows reach, and
 * commits. Once that is durable, it publishes. */
TC_MUST_CHECK tc_status tc_propagate(tc_streams *streams, tc_context *context, tc_commit_job *job,
                                     tc_error *err);

/* Inserts into a stream or a table, whose column types the rows must have. A stream's rows may have
 * the arrival time as one more column. The spool is sealed, and outlives the propagation. */
TC_MUST_CHECK tc_status tc_propagation_insert(tc_propagation *propagation, const char *name,
                                              tc_spool *rows);
/* Queues the rows for the transforms and views whose source is `name`. The plan runs once for each
 * of them. A NULL plan passes on the error of making it. */
TC_MUST_CHECK tc_status tc_propagation_offer(tc_propagation *propagation, const char *name,
                                             const tc_plan *rows, uint64_t count);
/* Runs one transform or view over rows of its source. */
TC_MUST_CHECK tc_status tc_propagation_feed(tc_propagation *propagation, tc_live_definition *reader,
                                            const tc_plan *rows);
/* Adds keys and states to a view's table, and tells nobody. A NULL spool passes on the error of
 * making it. */
TC_MUST_CHECK tc_status tc_propagation_write_states(tc_propagation *propagation,
                                                    const tc_live_definition *view,
                                                    tc_spool *states);
