/* A folder of stored tables, which any number of processes may read and write at once. A handle
 * and all that is made from it are single-threaded; open one for each session. */
#pragma once
#include "base/context.h"

typedef struct tc_database tc_database;

/* Makes the folder if it is new. Without one, the database is temporary: it ends when it is closed.
 * Caller owns *out, which holds on to context->memory and to what context->fs points at. */
TC_MUST_CHECK tc_status tc_database_open(const tc_context *context, const char *folder,
                                         tc_database **out, tc_error *err);
/* Its snapshots and write transactions must have ended. Accepts NULL. */
void tc_database_close(tc_database *database);

const char *tc_database_folder(const tc_database *database);

/* Makes a database that is not temporary keep its segments in `folder`, which is created if need
 * be. Fails if they are already kept elsewhere. Call it before the first snapshot. */
TC_MUST_CHECK tc_status tc_database_place_segments(tc_database *database, const char *folder,
                                                   tc_error *err);

/* Deletes the segments that no snapshot can see any more, and those of loads that never committed.
 * Call it after a write transaction, once this handle's own snapshots have ended. What it cannot
 * delete now waits for the next call. */
TC_MUST_CHECK tc_status tc_database_collect_garbage(tc_database *database,
                                                    const tc_context *context, tc_error *err);

/* The number of commits so far. */
TC_MUST_CHECK tc_status tc_database_generation(tc_database *database, const tc_context *context,
                                               int64_t *out, tc_error *err);
/* Whether a write transaction with this id has committed segments, of which none has been dropped
 * since. */
TC_MUST_CHECK tc_status tc_database_has_load(tc_database *database, const tc_context *context,
                                             uint64_t id, bool *out, tc_error *err);

/* Has SQLite check the structure of the catalog. */
TC_MUST_CHECK tc_status tc_database_check(tc_database *database, const tc_context *context,
                                          tc_error *err);
