/* Appending, replaying, syncing and checkpointing the WAL.
 *
 * Checkpoints. Once the file is 8 MiB larger than twice its checkpoint, the holder of the lock
 * writes the current state as ordinary records into a new file, syncs that, and renames it over
 * the old one. A crash leaves one whole file or the other. Other processes see a new inode when
 * they next catch up, and rebuild their state from the new file.
 *
 * Recovery. Replay stops at the first record that is not whole. Each record notes how much of
 * the file had been synced when it was written. If a later record shows that the bad one had
 * been synced, or the bad one lies in the checkpoint, the file is damaged. Otherwise it is a
 * torn tail, which the next append cuts off. After a failed sync, this process appends nothing
 * more. */
#include "stream/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "store/format.h"

#define MAGIC "TercetLg"
#define VERSION 1
/* Zeros are written ahead, so that a sync seldom has to record a new size. */
#define ROOM_BYTES ((size_t)64 << 10)
#define CHECKPOINT_AFTER_BYTES ((uint64_t)8 << 20)
#define FIRST_LOCK_PAUSE_NANOS 50000L
#define LONGEST_LOCK_PAUSE_NANOS 2000000L

typedef struct {
    char magic[8];
    uint64_t version, checkpoint_end, checksum;
} file_header;

typedef struct {
    uint64_t checksum; /* of the content */
    uint64_t durable;  /* how much of the file its writer knew to be on the disk */
    uint32_t length;
    uint32_t seal; /* of the above and the record's offset */
} record_header;

static const char zeros[ROOM_BYTES];

static uint32_t seal_of(const record_header *header, uint64_t offset)
{
    return (uint32_t)XXH3_64bits_withSeed(header, offsetof(record_header, seal), offset);
}

static bool is_sealed(const record_header *header, uint64_t offset)
{
    return header->length > 0 && header->length <= TC_MAX_LOG_RECORD_BYTES &&
           header->seal == seal_of(header, offset);
}

tc_status tc_log_open(tc_log *log, const tc_fs *fs, const char *folder, tc_error *err)
{
    *log = (tc_log){*fs, TC_FILE_CLOSED, .file = TC_FILE_CLOSED, .mutex = PTHREAD_MUTEX_INITIALIZER,
                    .synced = PTHREAD_COND_INITIALIZER};
    if (!folder)
        return TC_OK;
    char full[PATH_MAX];
    log->folder =
        (tc_file){&log->fs, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), .name = log->path};
    if (log->folder.fd < 0 || !realpath(folder, full))
        return tc_fail_errno(err, "cannot open the database '%s'", folder);
    snprintf(log->path, sizeof log->path, "%.*s/streams.log", PATH_MAX - 16, full);
    return TC_OK;
}

void tc_log_close(tc_log *log)
{
    tc_file_close(&log->file);
    tc_file_close(&log->folder);
}

/* flock has no timeout, and a signal interrupts only one thread, so this polls. */
tc_status tc_log_lock(tc_log *log, const tc_context *context, tc_error *err)
{
    long pause = FIRST_LOCK_PAUSE_NANOS;
    while (log->path[0] && flock(log->folder.fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return tc_fail_errno(err, "cannot lock the folder of '%s'", log->path);
        if (tc_context_check(context, err) != TC_OK) {
            tc_error_hint(err, "it was waiting for another process, which holds the lock on the "
                               "database's folder");
            return TC_ERR_CANCELLED;
        }
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
        pause = TC_MIN(2 * pause, LONGEST_LOCK_PAUSE_NANOS);
    }
    return TC_OK;
}

void tc_log_unlock(tc_log *log)
{
    if (log->path[0])
        flock(log->folder.fd, LOCK_UN);
}

static tc_status damaged(const tc_log *log, uint64_t offset, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "'%s' is damaged at byte %" PRIu64, log->file.name, offset);
    tc_error_hint(err, "restore the database from a backup");
    return TC_ERR_DATA;
}

static void move_end(tc_log *log, uint64_t end)
{
    log->end = end;
    pthread_mutex_lock(&log->mutex);
    log->written = TC_MAX(log->written, log->origin + end);
    pthread_mutex_unlock(&log->mutex);
}

/* Switches to a new file. Its checkpoint is synced and covers all of the old file, so everything
 * written so far counts as durable. */
static void adopt(tc_log *log, tc_file file, uint64_t checkpoint_end)
{
    pthread_mutex_lock(&log->mutex);
    while (log->is_syncing)
        pthread_cond_wait(&log->synced, &log->mutex);
    tc_file_close(&log->file);
    log->file = file;
    log->origin = log->written;
    log->written = log->durable = log->origin + checkpoint_end;
    pthread_mutex_unlock(&log->mutex);
    log->checkpoint_end = log->end = checkpoint_end;
    log->has_debris = false;
}

static tc_status read_header(const tc_file *file, file_header *out, tc_error *err)
{
    TC_TRY(tc_file_read(file, 0, out, sizeof *out, err));
    if (memcmp(out->magic, MAGIC, sizeof out->magic) != 0 ||
        out->checksum != tc_checksum(out, offsetof(file_header, checksum)))
        return tc_fail(err, TC_ERR_DATA, "'%s' is damaged, or is not a Tercet log", file->name);
    if (out->version == VERSION)
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA,
                 "'%s' has format version %" PRIu64 ", but this Tercet reads only %d", file->name,
                 out->version, VERSION);
    tc_error_hint(err, "use a later version of Tercet");
    return TC_ERR_DATA;
}

static tc_status reopen(tc_log *log, tc_error *err)
{
    tc_file file = {&log->fs, open(log->path, O_RDWR | O_CLOEXEC), log->path, .is_regular = true};
    struct stat facts;
    file_header header;
    log->write_error = file.fd < 0 ? errno : 0;
    if (file.fd < 0)
        file.fd = open(log->path, O_RDONLY | O_CLOEXEC);
    const tc_status status = file.fd < 0 || fstat(file.fd, &facts) != 0
                                 ? tc_fail_errno(err, "cannot open '%s'", log->path)
                                 : read_header(&file, &header, err);
    if (status != TC_OK) {
        tc_file_close(&file);
        return status;
    }
    adopt(log, file, header.checkpoint_end);
    log->inode = facts.st_ino;
    log->size = (uint64_t)facts.st_size;
    return TC_OK;
}

/* A file's bytes through a buffer. */
typedef struct {
    const tc_log *log;
    tc_text buffer;
    uint64_t first;
    size_t ahead;
} window;

/* *out is NULL if the file ends sooner. */
static tc_status look(window *self, uint64_t offset, size_t length, const char **out, tc_error *err)
{
    *out = NULL;
    if (offset + length > self->log->size)
        return TC_OK;
    if (offset < self->first || offset + length > self->first + self->buffer.length) {
        const size_t count = TC_MIN(length + self->ahead, self->log->size - offset);
        tc_text_clear(&self->buffer);
        char *room = tc_text_reserve(&self->buffer, count);
        TC_TRY(tc_text_check(&self->buffer, err));
        TC_TRY(tc_file_read(&self->log->file, offset, room, count, err));
        tc_text_commit(&self->buffer, count);
        self->first = offset;
        self->ahead = ROOM_BYTES;
    }
    *out = self->buffer.data + (offset - self->first);
    return TC_OK;
}

/* What follows the last good record is a torn tail. But if a later record says that those bytes
 * were synced, the file is damaged. */
static tc_status examine_rest(tc_log *log, window *view, tc_error *err)
{
    for (uint64_t at = log->end;; at++) {
        record_header header;
        const char *bytes;
        TC_TRY(look(view, at, sizeof header, &bytes, err));
        if (!bytes)
            return TC_OK;
        memcpy(&header, bytes, sizeof header);
        log->has_debris |= memcmp(&header, zeros, sizeof header) != 0;
        if (is_sealed(&header, at) && header.durable > log->end)
            return damaged(log, log->end, err);
    }
}

static tc_status read_records(tc_log *log, window *view, bool is_first, tc_log_reader reader,
                              tc_error *err)
{
    record_header header;
    for (const char *bytes;; move_end(log, log->end + sizeof header + header.length)) {
        TC_TRY(look(view, log->end, sizeof header, &bytes, err));
        memcpy(&header, bytes ? bytes : zeros, sizeof header);
        if (!is_sealed(&header, log->end))
            break;
        TC_TRY(look(view, log->end + sizeof header, header.length, &bytes, err));
        if (!bytes || tc_checksum(bytes, header.length) != header.checksum)
            break;
        const tc_status status = reader.apply(reader.self, bytes, header.length, err);
        if (status != TC_OK)
            tc_error_wrap(err, "cannot load '%s'", log->file.name);
        TC_TRY(status);
    }
    if (log->end < log->checkpoint_end)
        return damaged(log, log->end, err);
    return is_first || memcmp(&header, zeros, sizeof header) != 0 ? examine_rest(log, view, err)
                                                                  : TC_OK;
}

tc_status tc_log_catch_up(tc_log *log, bool from_start, tc_log_reader reader, tc_error *err)
{
    struct stat facts;
    if (log->path[0] && stat(log->path, &facts) == 0) {
        log->size = (uint64_t)facts.st_size;
        if (log->file.fd < 0 || facts.st_ino != log->inode) {
            TC_TRY(reopen(log, err));
            from_start = true;
        }
    } else if (log->path[0] && (errno != ENOENT || log->file.fd >= 0)) {
        return tc_fail_errno(err, "cannot open '%s'", log->path);
    }
    if (from_start) {
        reader.reset(reader.self);
        log->end = sizeof(file_header);
    }
    if (log->file.fd < 0)
        return TC_OK;
    window view = {log, .buffer.memory = reader.memory};
    const tc_status status = read_records(log, &view, from_start, reader, err);
    tc_text_release(&view.buffer);
    return status;
}

void tc_record_start(tc_text *record)
{
    tc_text_clear(record);
    tc_text_append(record, zeros, sizeof(record_header));
}

bool tc_record_is_empty(const tc_text *record)
{
    return record->length == sizeof(record_header) && !record->failed;
}

const char *tc_record_content(const tc_text *record, size_t *length)
{
    *length = record->length - sizeof(record_header);
    return record->data + sizeof(record_header);
}

static tc_status refuse_broken(const tc_log *log, tc_error *err)
{
    tc_error_set(err, TC_ERR_IO, "the disk failed to sync '%s'", log->path);
    tc_error_hint(err, "statements that were waiting for it may or may not have taken effect; "
                       "check the disk, then restart");
    return TC_ERR_IO;
}

static tc_status cut_debris(tc_log *log, tc_error *err)
{
    if (ftruncate(log->file.fd, (off_t)log->end) != 0)
        return tc_fail_errno(err, "cannot write '%s'", log->file.name);
    log->size = log->end;
    log->has_debris = false;
    return TC_OK;
}

static tc_status write_record(tc_log *log, const tc_text *record, tc_error *err)
{
    const uint64_t end = log->end + record->length;
    if (end > log->size && record->length < ROOM_BYTES) {
        TC_TRY(tc_file_write(&log->file, (int64_t)log->size, zeros, ROOM_BYTES, err));
        log->size += ROOM_BYTES;
    }
    TC_TRY(tc_file_write(&log->file, (int64_t)log->end, record->data, record->length, err));
    log->size = TC_MAX(log->size, end);
    move_end(log, end);
    return TC_OK;
}

tc_status tc_log_append(tc_log *log, tc_text *record, tc_error *err)
{
    size_t length;
    TC_TRY(tc_text_check(record, err));
    const char *content = tc_record_content(record, &length);
    if (length > TC_MAX_LOG_RECORD_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "one statement cannot add more than 1 GiB to the log");
    if (log->file.fd < 0)
        TC_TRY(tc_log_checkpoint(log, NULL, NULL, err));
    if ((errno = log->write_error) != 0)
        return tc_fail_errno(err, "cannot write '%s'", log->path);
    pthread_mutex_lock(&log->mutex);
    record_header header = {.durable = log->durable - log->origin, .length = (uint32_t)length};
    const bool is_broken = log->is_broken;
    pthread_mutex_unlock(&log->mutex);
    if (is_broken)
        return refuse_broken(log, err);
    if (log->has_debris)
        TC_TRY(cut_debris(log, err));
    header.checksum = tc_checksum(content, length);
    header.seal = seal_of(&header, log->end);
    memcpy(record->data, &header, sizeof header);
    const tc_status status = write_record(log, record, err);
    tc_error ignored;
    if (status != TC_OK)
        log->has_debris = cut_debris(log, &ignored) != TC_OK;
    return status;
}

bool tc_log_wants_checkpoint(const tc_log *log)
{
    return log->file.fd >= 0 && log->end > 2 * log->checkpoint_end + CHECKPOINT_AFTER_BYTES;
}

static bool is_replaced(const tc_log *log)
{
    struct stat facts;
    if (stat(log->path, &facts) != 0)
        return errno != ENOENT;
    return log->file.fd < 0 || facts.st_ino != log->inode;
}

/* Once the name has moved, the old file must take no more records. Nor must the new one, if the
 * folder failed to sync: a power cut could bring the old one back. */
static tc_status replace_file(tc_log *log, const tc_file *draft, tc_error *err)
{
    tc_status status = tc_file_publish(draft, err);
    if (status != TC_OK && !is_replaced(log))
        return status;
    if (status == TC_OK)
        status = reopen(log, err);
    pthread_mutex_lock(&log->mutex);
    log->is_broken |= status != TC_OK;
    pthread_mutex_unlock(&log->mutex);
    return status;
}

tc_status tc_log_checkpoint(tc_log *log, tc_status (*write)(void *, tc_log *, tc_error *),
                            void *self, tc_error *err)
{
    tc_log fresh = {.file = TC_FILE_CLOSED,
                    .end = sizeof(file_header),
                    .size = sizeof(file_header),
                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    tc_status status = log->path[0] ? tc_file_open_draft(&log->fs, log->path, &fresh.file, err)
                                    : tc_file_open_temporary(&log->fs, &fresh.file, err);
    if (status == TC_OK && write)
        status = write(self, &fresh, err);
    file_header header = {.version = VERSION, .checkpoint_end = fresh.end};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.checksum = tc_checksum(&header, offsetof(file_header, checksum));
    if (status == TC_OK)
        status = tc_file_write(&fresh.file, 0, &header, sizeof header, err);
    if (status == TC_OK && !log->path[0]) {
        adopt(log, fresh.file, fresh.end);
        log->size = fresh.size;
        return TC_OK;
    }
    if (status == TC_OK)
        status = replace_file(log, &fresh.file, err);
    tc_file_close(&fresh.file);
    return status;
}

tc_status tc_log_sync(tc_log *log, uint64_t position, tc_error *err)
{
    if (!log->path[0])
        return TC_OK;
    pthread_mutex_lock(&log->mutex);
    while (log->durable < position && !log->is_broken) {
        if (log->is_syncing) {
            pthread_cond_wait(&log->synced, &log->mutex);
            continue;
        }
        const uint64_t written = log->written;
        const int fd = log->file.fd;
        log->is_syncing = true;
        pthread_mutex_unlock(&log->mutex);
        const int result = log->fs.sync ? log->fs.sync(&log->fs, fd) : fdatasync(fd);
        pthread_mutex_lock(&log->mutex);
        log->is_syncing = false;
        log->is_broken |= result != 0;
        log->durable = result == 0 ? written : log->durable;
        pthread_cond_broadcast(&log->synced);
    }
    const bool is_durable = log->durable >= position;
    pthread_mutex_unlock(&log->mutex);
    return is_durable ? TC_OK : refuse_broken(log, err);
}
