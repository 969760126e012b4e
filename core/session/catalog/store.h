/* A session's database: its settings, and the snapshot that the running statement reads. */
#pragma once
#include "session/read_snapshot.h"
#include "store/write_transaction.h"

typedef struct tc_write_set tc_write_set; /* session/write_set.h */

/* Start with the context, and zero the rest. */
struct tc_store {
    tc_context *context;
    struct tc_wal_state *wal_state; /* the WAL and its state */
    bool owns_wal_state;
    tc_write_set *write_set; /* where inserted rows go while a transaction is open; else NULL */
    /* The target of the last small INSERT, which the next is likely to have too. */
    struct {
        tc_arena arena;
        const char *name; /* NULL if there is none */
        const tc_schema *columns;
    } last_insert;
    tc_read_snapshot read_snapshot; /* during a statement */
    tc_database *database;          /* without a folder, NULL until a table is made */
    tc_snapshot *snapshot;          /* during a statement, if there is a database */
    bool is_private;                /* workers cannot read its segments */
    bool has_changed;               /* or tried to, in this statement */
    tc_table **listings;            /* of zone maps, in this statement */
    size_t listing_count, listing_capacity;

    bool disables_binary_zone_maps, disables_page_statistics, disables_pruning;
};

void tc_store_release(tc_store *store);

/* Takes the snapshot, unless the statement has it already. */
TC_MUST_CHECK tc_status tc_store_begin_statement(tc_store *store, tc_error *err);
/* Takes a newer snapshot. The tables found so far become invalid. */
TC_MUST_CHECK tc_status tc_store_renew_snapshot(tc_store *store, tc_error *err);
/* Call also after a failure. The statement's tables become invalid. */
void tc_store_end_statement(tc_store *store);

/* *out is NULL if there is no table of that name. */
TC_MUST_CHECK tc_status tc_store_find(tc_store *store, const char *name,
                                      const tc_stored_table **out, tc_error *err);
TC_MUST_CHECK tc_status tc_store_list_zone_maps(tc_store *store, const tc_stored_table *table,
                                                const tc_table **out, tc_error *err);
/* Also between statements. It may have offered some names when it fails. */
TC_MUST_CHECK tc_status tc_store_list(const tc_store *store,
                                      void (*offer)(void *to, const char *name), void *to,
                                      tc_error *err);

/* Caller owns *out. */
TC_MUST_CHECK tc_status tc_store_begin_write(tc_store *store, tc_write_txn **out, tc_error *err);
/* Commits the write transaction if `status` is TC_OK, and destroys it. */
TC_MUST_CHECK tc_status tc_store_end_write(tc_write_txn *txn, tc_status status, tc_error *err);
