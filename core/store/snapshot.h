/* A database as it was at one moment: tables with their memtables, declarations, and the
 * definitions of streams. While the snapshot lasts, none of its files is deleted.
 * Single-threaded. */
#pragma once
#include "store/catalog/version.h"
#include "store/database.h"
#include "store/table/stored_table.h"

typedef struct tc_snapshot tc_snapshot;

/* Sees every commit that was acknowledged before the call, and none that is not durable. It never
 * waits for a writer's lock. Caller owns *out, which the context must outlive. */
TC_MUST_CHECK tc_status tc_snapshot_take(tc_database *database, const tc_context *context,
                                         tc_snapshot **out, tc_error *err);
/* A second snapshot of the same version, but without a pin: something else must keep its files.
 * Caller owns *out. */
TC_MUST_CHECK tc_status tc_snapshot_share(const tc_snapshot *snapshot, tc_snapshot **out,
                                          tc_error *err);
/* Also destroys its tables. Accepts NULL. */
void tc_snapshot_release(tc_snapshot *snapshot);

/* The number of commits that it sees. */
int64_t tc_snapshot_generation(const tc_snapshot *snapshot);
/* Everything in it, those tables included that hold the states of views. */
const tc_version *tc_snapshot_version(const tc_snapshot *snapshot);

/* The names of the tables that SQL can name, in byte order; NULL past the last. */
const char *tc_snapshot_name(const tc_snapshot *snapshot, size_t index);

/* NULL if there is no such table. */
const tc_table_definition *tc_snapshot_definition(const tc_snapshot *snapshot, uint64_t id);

/* By name in any letter case, or by id. *out is NULL if there is none. The snapshot keeps the
 * table. */
TC_MUST_CHECK tc_status tc_snapshot_table(tc_snapshot *snapshot, const char *name,
                                          tc_stored_table **out, tc_error *err);
TC_MUST_CHECK tc_status tc_snapshot_table_by_id(tc_snapshot *snapshot, uint64_t id,
                                                tc_stored_table **out, tc_error *err);
