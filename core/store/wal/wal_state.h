/* What one process knows of a database: its WAL, and the versions that the WAL's records make.
 * Private to this layer. Thread-safe. */
#pragma once
#include "store/catalog/version.h"
#include "store/database.h"
#include "store/wal/wal.h"

typedef struct {
    pthread_mutex_t writer; /* the WAL lock among threads */
    bool has_tidied;        /* what a migration may have left; the WAL lock guards it */

    pthread_mutex_t mutex; /* the apply mutex, which guards the rest */
    /* A thread holds the WAL lock and has caught up. It alone may then use the WAL and set
     * `latest`, and it may read that without the mutex. */
    bool is_locked;
    tc_wal wal;
    const tc_version *latest;          /* after all the records read or appended; NULL at first */
    const tc_version *published;       /* the newest that is known to be durable */
    uint64_t foreign_position;         /* of the last record that another process wrote */
    _Atomic int64_t lowest_generation; /* no later snapshot pins a lower one */
} tc_wal_state;

/* Opens nothing yet. Release is safe after a failure. */
void tc_wal_state_init(tc_wal_state *state);
/* For a temporary database, which has no WAL. */
TC_MUST_CHECK tc_status tc_wal_state_start_empty(tc_wal_state *state, tc_memory *memory,
                                                 tc_error *err);
void tc_wal_state_release(tc_wal_state *state);

/* A durable version with every commit that was acknowledged before the call or, with
 * `wants_latest`, appended. Caller owns *out. */
TC_MUST_CHECK tc_status tc_wal_state_read(tc_database *database, const tc_context *context,
                                          bool wants_latest, const tc_version **out, tc_error *err);

/* Takes the WAL lock, applies the records that other processes have appended, and migrates a
 * database of format version 1. An interrupt or the deadline ends the wait. */
TC_MUST_CHECK tc_status tc_wal_state_lock(tc_database *database, const tc_context *context,
                                          tc_error *err);
void tc_wal_state_unlock(tc_database *database);

/* Under the lock, catches up again: with a log that its holder has replaced, or with a catalog
 * of format version 1. */
TC_MUST_CHECK tc_status tc_wal_state_reload(tc_database *database, const tc_context *context,
                                            tc_error *err);

/* Under the lock: appends the record, and makes `next` the latest version. That must be a copy of
 * the present one with the record applied; it is taken, also on failure. Start *pin closed, and
 * give it to tc_wal_state_finish. */
TC_MUST_CHECK tc_status tc_wal_state_append(tc_database *database, tc_buffer *record,
                                            bool frees_space, tc_version *next, tc_file *pin,
                                            tc_error *err);
/* Releases the lock. If `status` is TC_OK, it then waits until all that was appended or seen under
 * the lock is durable, and shows it to readers. Returns `status`, or the error of that sync. */
TC_MUST_CHECK tc_status tc_wal_state_finish(tc_database *database, tc_file *pin, tc_status status,
                                            tc_error *err);
