/* A folder of stored tables and streams, which any number of processes may read and write at once.
 * The handle is thread-safe, and a server's sessions share one. */
#pragma once
#include "base/context.h"

typedef struct tc_database tc_database;

/* Makes the folder if it is new. Without one, the database is temporary: it has no log, makes a
 * folder when it first needs one, and ends when it is closed. Caller owns *out, which holds on to
 * context->memory and to what context->fs points at. */
TC_MUST_CHECK tc_status tc_database_open(const tc_context *context, const char *folder,
                                         tc_database **out, tc_error *err);
/* Its snapshots and write transactions must have ended. Accepts NULL. */
void tc_database_close(tc_database *database);

/* Its full path, which lasts as long as the handle. */
TC_MUST_CHECK tc_status tc_database_folder(tc_database *database, const char **out, tc_error *err);
/* False for a folder that this process may only read. */
bool tc_database_is_writable(const tc_database *database);

/* Makes a database that is not temporary keep its segments in `folder`, which is created if need
 * be. Fails if they are already kept elsewhere. Call it before the first snapshot. */
TC_MUST_CHECK tc_status tc_database_place_segments(tc_database *database, const char *folder,
                                                   tc_error *err);

/* Migrates a writable database of an earlier format version. Its first commit does that too. */
TC_MUST_CHECK tc_status tc_database_migrate(tc_database *database, const tc_context *context,
                                            tc_error *err);

/* Reads the log and a table's manifest from the disk again, to find damage that this handle would
 * not notice because it has them in memory. */
TC_MUST_CHECK tc_status tc_database_check(const tc_database *database, const tc_context *context,
                                          uint64_t table, tc_error *err);

/* Replaces the log by one that holds only the present state. */
TC_MUST_CHECK tc_status tc_database_checkpoint(tc_database *database, const tc_context *context,
                                               tc_error *err);
/* The same, if enough of the log is dead and nobody else is at it. Less is enough if `is_idle`: for
 * a process that is about to end, or a server whose writers have paused. */
TC_MUST_CHECK tc_status tc_database_checkpoint_if_due(tc_database *database,
                                                      const tc_context *context, bool is_idle,
                                                      tc_error *err);

/* Deletes the files that no snapshot can see any more, and those of loads that never committed.
 * Call it once the caller's own snapshots have ended. What it cannot delete now waits for the next
 * call. It is cheap if there is nothing to do. */
TC_MUST_CHECK tc_status tc_database_collect_garbage(tc_database *database,
                                                    const tc_context *context, tc_error *err);

/* These locks keep two threads or processes from doing the same work on a table. They only save
 * that work: a commit checks for conflicts anyway. Take a rewrite lock before a flush lock. */
typedef enum {
    TC_LOCK_FLUSH,
    TC_LOCK_REWRITE,
} tc_table_lock_kind;

/* Tables with the same number share their locks. Take several in the order of these numbers. */
uint64_t tc_table_lock_number(uint64_t table);
/* Holds the lock until *out is closed. Without `waits`, *out is closed at once if another holds it.
 * Take the snapshot to work from afterwards. */
TC_MUST_CHECK tc_status tc_table_lock(tc_database *database, const tc_context *context,
                                      uint64_t table, tc_table_lock_kind kind, bool waits,
                                      tc_file *out, tc_error *err);
