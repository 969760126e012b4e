/* What one process keeps for the streams of a database, and the way in for new rows. A server's
 * sessions share one. Thread-safe. */
#pragma once
#include <pthread.h>

#include "store/write_transaction.h"
#include "stream/definition_set.h"
#include "stream/transforms/publisher.h"

typedef struct tc_streams {
    tc_memory *memory;
    tc_database *database;
    tc_publisher *publisher; /* may be NULL */
    /* Set by a server, whose threads call tc_views_expire. Otherwise writers do that. */
    bool has_maintenance;

    pthread_mutex_t mutex;
    tc_definition_set *newest; /* under the mutex; may be NULL */

    /* The group commit queue; see stream/commit/group_commit.c. */
    struct {
        pthread_mutex_t mutex;
        struct tc_small_insert *first, *leader;
        size_t expected; /* the likely size of the next group */
        int64_t last_commit_nanos;
        pthread_cond_t is_full;
    } queue;
} tc_streams;

/* Caller owns *out. The context's memory, the database and the publish addresses must outlive
 * it. */
TC_MUST_CHECK tc_status tc_streams_open(const tc_context *context, tc_database *database,
                                        const char *const *addresses, size_t address_count,
                                        tc_streams **out, tc_error *err);
/* Accepts NULL. */
void tc_streams_close(tc_streams *streams);

/* The snapshot's definitions, which are decoded again only after DDL. Caller releases *out. */
TC_MUST_CHECK tc_status tc_streams_definitions(tc_streams *streams, const tc_snapshot *snapshot,
                                               tc_definition_set **out, tc_error *err);

/* Rows for a stream or a table, with the names and types of its columns, in a sealed spool. */
typedef struct {
    const char *name;
    tc_spool *rows;
} tc_insertion;

/* Commits the insertions together with the write transaction, which may be NULL, and with their
 * effects on transforms and views. They are durable when it returns. Concurrent small insertions
 * share a record and a sync, but one that fails does not fail the others. */
TC_MUST_CHECK tc_status tc_group_commit(tc_streams *streams, tc_context *context,
                                        const tc_insertion *insertions, size_t count,
                                        tc_write_txn *txn, tc_error *err);
