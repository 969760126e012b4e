/* The write-ahead log (WAL) of a database, streams.log, which any number of processes share: its
 * present file, its lock among processes, and how much of it is on the disk. tc_wal_sync is
 * thread-safe. The other calls must take turns. */
#pragma once
#include <limits.h>
#include <pthread.h>

#include "base/context.h"
#include "store/wal/log_file.h"

#define TC_WAL_NAME "streams.log"

typedef struct {
    tc_file folder; /* flock's target */
    char path[PATH_MAX];
    tc_log_file log;

    /* The mutex guards the sync state below, and the log's descriptor. Positions count bytes across
     * all the files that this process has seen, so they keep rising after a checkpoint. */
    pthread_mutex_t mutex;
    pthread_cond_t synced;
    uint64_t origin, written, durable;
    bool is_syncing, is_broken;
} tc_wal;

#define TC_WAL_CLOSED                                                            \
    ((tc_wal){TC_FILE_CLOSED, "", TC_LOG_FILE_CLOSED, PTHREAD_MUTEX_INITIALIZER, \
              .synced = PTHREAD_COND_INITIALIZER})

/* Opens only the folder, given by its full path. Start with TC_WAL_CLOSED. */
TC_MUST_CHECK tc_status tc_wal_open(tc_wal *wal, const tc_fs *fs, const char *folder,
                                    tc_error *err);
void tc_wal_close(tc_wal *wal);

/* Excludes other processes, but not other threads. An interrupt or the deadline ends the wait. */
TC_MUST_CHECK tc_status tc_wal_lock(tc_wal *wal, const tc_context *context, tc_error *err);
void tc_wal_unlock(tc_wal *wal);

/* Whether the path names another file than the open one. */
bool tc_wal_is_replaced(const tc_wal *wal);
/* Takes `log` for its own: a copy of its file that has been read further, or a new file. Returns
 * the position of its end. */
uint64_t tc_wal_advance(tc_wal *wal, const tc_log_file *log);

/* These two need the lock, and a log that has been read to its end. */

/* As tc_log_file_append. *position is that of the record's end. */
TC_MUST_CHECK tc_status tc_wal_append(tc_wal *wal, tc_buffer *record, bool frees_space,
                                      uint64_t *position, tc_error *err);
/* Gives its name to a new file, which the caller then closes, and opens again to read it. */
TC_MUST_CHECK tc_status tc_wal_replace(tc_wal *wal, const tc_log_file *fresh, tc_error *err);

/* Returns once everything before the position is on the disk. Threads that wait together share one
 * sync. After a failed sync, this process appends nothing more. */
TC_MUST_CHECK tc_status tc_wal_sync(tc_wal *wal, uint64_t position, tc_error *err);
