/* The file streams.log: checksummed records, of which the first are a checkpoint of all that came
 * before. docs/format.md has its layout. Any number of processes share it. All calls but
 * tc_log_sync are for the holder of its lock. */
#pragma once
#include <limits.h>
#include <pthread.h>

#include "base/context.h"
#include "base/text.h"

#define TC_MAX_LOG_RECORD_BYTES ((size_t)1 << 30)

typedef struct {
    tc_fs fs;
    tc_file folder;      /* which is what is locked; closed for a temporary log */
    char path[PATH_MAX]; /* empty for a temporary log */
    tc_file file;        /* closed until there is one */
    ino_t inode;
    int write_error; /* why it could be opened only for reading */
    uint64_t checkpoint_end, end, size;
    bool has_debris; /* of a write that never finished, after `end` */

    /* Positions count bytes across all the files that this process has seen. */
    pthread_mutex_t mutex;
    pthread_cond_t synced;
    uint64_t origin, written, durable;
    bool is_syncing, is_broken;
} tc_log;

/* Without a folder the log ends with its process. Close is safe after a failure. */
TC_MUST_CHECK tc_status tc_log_open(tc_log *log, const tc_fs *fs, const char *folder,
                                    tc_error *err);
void tc_log_close(tc_log *log);

/* Between processes only. An interrupt or the deadline ends the wait. */
TC_MUST_CHECK tc_status tc_log_lock(tc_log *log, const tc_context *context, tc_error *err);
void tc_log_unlock(tc_log *log);

typedef struct {
    tc_memory *memory;
    void (*reset)(void *self);
    tc_status (*apply)(void *self, const char *bytes, size_t length, tc_error *err);
    void *self;
} tc_log_reader;

/* Hands over the records that are new. If asked to, or if another process has written a checkpoint,
 * it resets the reader and hands over all. */
TC_MUST_CHECK tc_status tc_log_catch_up(tc_log *log, bool from_start, tc_log_reader reader,
                                        tc_error *err);

/* Empties the text, but for the room of a record's header. */
void tc_record_start(tc_text *record);
bool tc_record_is_empty(const tc_text *record);
const char *tc_record_content(const tc_text *record, size_t *length);

/* After catching up. A failure adds nothing. */
TC_MUST_CHECK tc_status tc_log_append(tc_log *log, tc_text *record, tc_error *err);

bool tc_log_wants_checkpoint(const tc_log *log);
/* Replaces the file by one with the records that `write` appends to `fresh`. */
TC_MUST_CHECK tc_status tc_log_checkpoint(tc_log *log,
                                          tc_status (*write)(void *self, tc_log *fresh,
                                                             tc_error *err),
                                          void *self, tc_error *err);

/* Returns once all before the position is on the disk. Threads that wait together share one sync.
 */
TC_MUST_CHECK tc_status tc_log_sync(tc_log *log, uint64_t position, tc_error *err);
