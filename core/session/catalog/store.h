/* A session's database: its settings, and the snapshot that the running statement reads. */
#pragma once
#include "session/maintenance/maintenance.h"
#include "session/read_snapshot.h"
#include "stream/streams.h"

typedef struct tc_write_set tc_write_set; /* session/transaction/write_set.h */

/* Start with the context, and zero the rest. */
struct tc_store {
    tc_context *context;
    tc_database *database; /* without a folder, a temporary one */
    tc_streams *streams;
    tc_maintenance *maintenance;    /* a server's; else NULL */
    bool owns_database;             /* and the streams; else they are a server's */
    tc_write_set *write_set;        /* of the open transaction; else NULL */
    tc_read_snapshot read_snapshot; /* during a statement */
    tc_snapshot *snapshot;          /* during a statement */
    tc_snapshot **earlier;          /* that the statement has advanced from */
    size_t earlier_count, earlier_capacity;
    bool only_inserts;     /* the statement reads no rows */
    bool is_private;       /* workers cannot read its segments */
    bool has_changed;      /* or tried to, in this statement */
    bool frees_space;      /* so even a server deletes the files at once */
    tc_loaded_rows loaded; /* in this statement */
    tc_table **listings;   /* of zone maps, in this statement */
    size_t listing_count, listing_capacity;

    bool disables_binary_zone_maps, disables_page_statistics, disables_pruning;
};

void tc_store_release(tc_store *store);

/* Takes the snapshot, unless the statement has it already. */
TC_MUST_CHECK tc_status tc_store_begin_statement(tc_store *store, tc_error *err);
/* With a write set: takes a snapshot that also has the statement's own writes so far. The tables
 * found before stay valid. */
TC_MUST_CHECK tc_status tc_store_advance(tc_store *store, tc_error *err);
/* The tables found so far become invalid. */
void tc_store_release_snapshot(tc_store *store);
/* Call also after a failure. Releases the snapshot, and does a writer's share of maintenance. */
void tc_store_end_statement(tc_store *store);

/* *out is NULL if there is no table of that name. */
TC_MUST_CHECK tc_status tc_store_find(tc_store *store, const char *name,
                                      const tc_stored_table **out, tc_error *err);
TC_MUST_CHECK tc_status tc_store_list_zone_maps(tc_store *store, const tc_stored_table *table,
                                                const tc_table **out, tc_error *err);

/* Back-pressure, before a write to one of the snapshot's tables, or with NULL to a stream. */
TC_MUST_CHECK tc_status tc_store_throttle(tc_store *store, const tc_table_version *table,
                                          tc_error *err);
/* Between two commits of one statement to a stream. Does the maintenance and back-pressure that
 * would lie between two statements, and takes a new snapshot. */
TC_MUST_CHECK tc_status tc_store_continue_writing(tc_store *store, tc_error *err);
/* Before the commit of a write transaction that may have loaded rows into the snapshot's tables. */
TC_MUST_CHECK tc_status tc_store_prepare_loads(tc_store *store, const tc_write_txn *txn,
                                               tc_error *err);

/* For the zone maps of new segments. */
tc_bounds_encoding tc_store_encoding(const tc_store *store);
