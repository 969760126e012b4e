/* A database as it was at one moment. While the snapshot lasts, none of its segments is deleted. */
#pragma once
#include "store/catalog/declaration.h"
#include "store/database.h"
#include "store/table/stored_table.h"

typedef struct tc_snapshot tc_snapshot;

/* Caller owns *out, which the context must outlive. */
TC_MUST_CHECK tc_status tc_snapshot_take(tc_database *database, const tc_context *context,
                                         tc_snapshot **out, tc_error *err);
/* Also destroys its tables. Accepts NULL. */
void tc_snapshot_release(tc_snapshot *snapshot);

/* The number of commits that it sees. */
int64_t tc_snapshot_generation(const tc_snapshot *snapshot);

/* The tables' names in byte order; NULL past the last. */
const char *tc_snapshot_name(const tc_snapshot *snapshot, size_t index);
/* The views and functions, in byte order of their names; NULL past the last. */
const tc_declaration *tc_snapshot_declaration(const tc_snapshot *snapshot, size_t index);
/* By name in any letter case; *out is NULL if there is none. The snapshot keeps the table. */
TC_MUST_CHECK tc_status tc_snapshot_table(tc_snapshot *snapshot, const char *name,
                                          tc_stored_table **out, tc_error *err);

/* These two serve to follow a table. The first pins this generation and all later ones, until *out
 * is closed. The second gives the rows that were loaded into one of the snapshot's tables after
 * `generation`, as they were loaded, and needs such a pin from that generation on. Caller owns
 * *out. */
TC_MUST_CHECK tc_status tc_snapshot_pin_later(const tc_snapshot *snapshot, tc_file *out,
                                              tc_error *err);
TC_MUST_CHECK tc_status tc_snapshot_loaded_since(const tc_snapshot *snapshot,
                                                 const tc_stored_table *table, int64_t generation,
                                                 tc_stored_table **out, tc_error *err);
