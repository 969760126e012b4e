/* Delta propagation: runs one commit's new rows through the transforms and continuous views. All
 * the effects go into one WAL record, so they happen together or not at all. */
#pragma once
#include "stream/continuous_query.h"

/* Its address must stay fixed. Every function but tc_propagation_end needs the WAL lock. */
typedef struct {
    tc_bind_context binding;
    unsigned threads; /* used only if there are many rows */
    tc_buffer record;
    struct tc_channel *channels;
    struct tc_table_write *writes, **last_write;
    tc_publication *publications, **last_publication;
    bool has_place;
    uint64_t place; /* in the publisher's queue */
} tc_propagation;

/* The present time becomes the rows' arrival time. */
void tc_propagation_begin(tc_propagation *propagation, tc_wal_state *wal_state,
                          tc_database *database, const tc_context *context, tc_error *err);
/* Call once the commit is durable or has failed. Publishes the rows if `status` is TC_OK, and frees
 * everything. */
void tc_propagation_end(tc_propagation *propagation, tc_status status);

/* The columns of the stream or table of that name; *out is NULL if there is none. */
TC_MUST_CHECK tc_status tc_propagation_find_target(tc_propagation *propagation, const char *name,
                                                   const tc_schema **out, bool *is_stream);
/* Inserts into a stream or a table, whose column types the rows must have. A stream's rows may have
 * the arrival time as one more column. The spool is sealed, and outlives the propagation. */
TC_MUST_CHECK tc_status tc_propagation_insert(tc_propagation *propagation, const char *name,
                                              tc_spool *rows);
/* Queues the rows for the transforms and views whose source is `name`. The plan runs once for each
 * of them. A NULL plan passes on the error of making it. */
TC_MUST_CHECK tc_status tc_propagation_offer(tc_propagation *propagation, const char *name,
                                             const tc_plan *rows, uint64_t count);

/* Runs one transform or view over rows of its source. */
TC_MUST_CHECK tc_status tc_propagation_feed(tc_propagation *propagation,
                                            const tc_live_definition *reader, const tc_plan *rows);

/* Runs every transform and view that the rows reach, and commits the record. A write transaction,
 * if given, commits with it, and its rows go to the definitions that follow its tables. */
TC_MUST_CHECK tc_status tc_propagation_commit(tc_propagation *propagation, tc_write_txn *txn);
