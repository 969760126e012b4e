/* The ways to make a snapshot that only this layer needs. Caller owns each *out. */
#pragma once
#include "store/snapshot.h"

/* As tc_snapshot_take, but it also waits for the commits of this process that are being synced. */
TC_MUST_CHECK tc_status tc_snapshot_take_latest(tc_database *database, const tc_context *context,
                                                tc_snapshot **out, tc_error *err);
/* Without a pin: something else must keep the version's files. */
TC_MUST_CHECK tc_status tc_snapshot_of(tc_database *database, const tc_context *context,
                                       const tc_version *version, tc_snapshot **out, tc_error *err);

/* A table that has this definition and, at first, no segments. */
TC_MUST_CHECK tc_status tc_database_empty_table(const tc_database *database, tc_memory *memory,
                                                const tc_table_version *table,
                                                tc_stored_table **out, tc_error *err);
