/* The write-ahead log (WAL), streams.log: checksummed records, of which the first are a
 * checkpoint of all earlier history. docs/format.md has its layout. Any number of processes
 * share it. Once it is open, every call that reads or writes it needs the lock, except
 * tc_wal_sync. */
#pragma once
#include <limits.h>
#include <pthread.h>

#include "base/buffer.h"
#include "base/context.h"

#define TC_MAX_WAL_RECORD_BYTES ((size_t)1 << 30)

typedef struct {
    tc_fs fs;
    tc_file folder;      /* flock's target; closed for a temporary WAL */
    char path[PATH_MAX]; /* empty for a temporary WAL */
    tc_file file;        /* closed until there is one */
    ino_t inode;
    int write_error; /* errno, if it could be opened only for reading */
    uint64_t checkpoint_end, end, size;
    bool has_torn_tail; /* an unfinished write lies after `end` */

    /* The mutex guards the sync state below. Its positions count bytes across all the files that
     * this process has seen, so they keep rising after a checkpoint. */
    pthread_mutex_t mutex;
    pthread_cond_t synced;
    uint64_t origin, written, durable;
    bool is_syncing, is_broken;
} tc_wal;

/* Without a folder the WAL is a temporary file. Close is safe after a failure. */
TC_MUST_CHECK tc_status tc_wal_open(tc_wal *wal, const tc_fs *fs, const char *folder,
                                    tc_error *err);
void tc_wal_close(tc_wal *wal);

/* Excludes other processes, but not other threads. An interrupt or the deadline ends the wait. */
TC_MUST_CHECK tc_status tc_wal_lock(tc_wal *wal, const tc_context *context, tc_error *err);
void tc_wal_unlock(tc_wal *wal);

typedef struct {
    tc_memory *memory;
    void (*reset)(void *self);
    tc_status (*apply)(void *self, const char *bytes, size_t length, tc_error *err);
    void *self;
} tc_wal_reader;

/* Passes the records that are new since the last call to reader.apply. With `from_start`, or if
 * another process has written a checkpoint, it resets the reader and passes all records. */
TC_MUST_CHECK tc_status tc_wal_catch_up(tc_wal *wal, bool from_start, tc_wal_reader reader,
                                        tc_error *err);

/* Empties the buffer, and reserves room for a record's header. */
void tc_wal_record_start(tc_buffer *record);
bool tc_wal_record_is_empty(const tc_buffer *record);
const char *tc_wal_record_content(const tc_buffer *record, size_t *length);

/* Call only after catching up. It does not sync. A failure appends nothing. */
TC_MUST_CHECK tc_status tc_wal_append(tc_wal *wal, tc_buffer *record, tc_error *err);

bool tc_wal_wants_checkpoint(const tc_wal *wal);
/* Replaces the file by one with the records that `write` appends to `fresh`. */
TC_MUST_CHECK tc_status tc_wal_checkpoint(tc_wal *wal,
                                          tc_status (*write)(void *self, tc_wal *fresh,
                                                             tc_error *err),
                                          void *self, tc_error *err);

/* Returns once everything before the position is on the disk. Threads that wait together share one
 * sync. */
TC_MUST_CHECK tc_status tc_wal_sync(tc_wal *wal, uint64_t position, tc_error *err);
