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
#include "stream/wal/wal.h"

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

#include "store/segment/format.h"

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
    return header->length > 0 && header->length <= TC_MAX_WAL_RECORD_BYTES &&
           header->seal == seal_of(header, offset);
}

tc_status tc_wal_open(tc_wal *wal, const tc_fs *fs, const char *folder, tc_error *err)
{
    *wal = (tc_wal){*fs, TC_FILE_CLOSED, .file = TC_FILE_CLOSED, .mutex = PTHREAD_MUTEX_INITIALIZER,
                    .synced = PTHREAD_COND_INITIALIZER};
    if (!folder)
        return TC_OK;
    char full[PATH_MAX];
    wal->folder =
        (tc_file){&wal->fs, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), .name = wal->path};
    if (wal->folder.fd < 0 || !realpath(folder, full))
        return tc_fail_errno(err, "cannot open the database '%s'", folder);
    snprintf(wal->path, sizeof wal->path, "%.*s/streams.log", PATH_MAX - 16, full);
    return TC_OK;
}

void tc_wal_close(tc_wal *wal)
{
    tc_file_close(&wal->file);
    tc_file_close(&wal->folder);
}

/* flock has no timeout, and a signal interrupts only one thread, so this polls. */
tc_status tc_wal_lock(tc_wal *wal, const tc_context *context, tc_error *err)
{
    long pause = FIRST_LOCK_PAUSE_NANOS;
    while (wal->path[0] && flock(wal->folder.fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return tc_fail_errno(err, "cannot lock the folder of '%s'", wal->path);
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

void tc_wal_unlock(tc_wal *wal)
{
    if (wal->path[0])
        flock(wal->folder.fd, LOCK_UN);
}

static tc_status damaged(const tc_wal *wal, uint64_t offset, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                    "'%s' is damaged at byte %" PRIu64, wal->file.name, offset);
    tc_error_hint(err, "restore the database from a backup");
    return TC_ERR_DATA;
}

static void move_end(tc_wal *wal, uint64_t end)
{
    wal->end = end;
    pthread_mutex_lock(&wal->mutex);
    wal->written = TC_MAX(wal->written, wal->origin + end);
    pthread_mutex_unlock(&wal->mutex);
}

/* Switches to a new file. Its checkpoint is synced and covers all of the old file, so everything
 * written so far counts as durable. */
static void adopt(tc_wal *wal, tc_file file, uint64_t checkpoint_end)
{
    pthread_mutex_lock(&wal->mutex);
    while (wal->is_syncing)
        pthread_cond_wait(&wal->synced, &wal->mutex);
    tc_file_close(&wal->file);
    wal->file = file;
    wal->origin = wal->written;
    wal->written = wal->durable = wal->origin + checkpoint_end;
    pthread_mutex_unlock(&wal->mutex);
    wal->checkpoint_end = wal->end = checkpoint_end;
    wal->has_torn_tail = false;
}

static tc_status read_header(const tc_file *file, file_header *out, tc_error *err)
{
    TC_TRY(tc_file_read(file, 0, out, sizeof *out, err));
    if (memcmp(out->magic, MAGIC, sizeof out->magic) != 0 ||
        out->checksum != tc_checksum(out, offsetof(file_header, checksum)))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                          "'%s' is damaged, or is not a Tercet log", file->name);
    if (out->version == VERSION)
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA,
                 "'%s' has format version %" PRIu64 ", but this Tercet reads only %d", file->name,
                 out->version, VERSION);
    tc_error_hint(err, "use a later version of Tercet");
    return TC_ERR_DATA;
}

static tc_status reopen(tc_wal *wal, tc_error *err)
{
    tc_file file = {&wal->fs, open(wal->path, O_RDWR | O_CLOEXEC), wal->path, .is_regular = true};
    struct stat facts;
    file_header header;
    wal->write_error = file.fd < 0 ? errno : 0;
    if (file.fd < 0)
        file.fd = open(wal->path, O_RDONLY | O_CLOEXEC);
    const tc_status status = file.fd < 0 || fstat(file.fd, &facts) != 0
                                 ? tc_fail_errno(err, "cannot open '%s'", wal->path)
                                 : read_header(&file, &header, err);
    if (status != TC_OK) {
        tc_file_close(&file);
        return status;
    }
    adopt(wal, file, header.checkpoint_end);
    wal->inode = facts.st_ino;
    wal->size = (uint64_t)facts.st_size;
    return TC_OK;
}

/* A file's bytes through a buffer. */
typedef struct {
    const tc_wal *wal;
    tc_buffer buffer;
    uint64_t first;
    size_t ahead;
} window;

/* *out is NULL if the file ends sooner. */
static tc_status look(window *self, uint64_t offset, size_t length, const char **out, tc_error *err)
{
    *out = NULL;
    if (offset + length > self->wal->size)
        return TC_OK;
    if (offset < self->first || offset + length > self->first + self->buffer.length) {
        const size_t count = TC_MIN(length + self->ahead, self->wal->size - offset);
        tc_buffer_clear(&self->buffer);
        char *room = tc_buffer_reserve(&self->buffer, count);
        TC_TRY(tc_buffer_check(&self->buffer, err));
        TC_TRY(tc_file_read(&self->wal->file, offset, room, count, err));
        tc_buffer_commit(&self->buffer, count);
        self->first = offset;
        self->ahead = ROOM_BYTES;
    }
    *out = self->buffer.data + (offset - self->first);
    return TC_OK;
}

/* What follows the last good record is a torn tail. But if a later record says that those bytes
 * were synced, the file is damaged. */
static tc_status examine_rest(tc_wal *wal, window *view, tc_error *err)
{
    for (uint64_t at = wal->end;; at++) {
        record_header header;
        const char *bytes;
        TC_TRY(look(view, at, sizeof header, &bytes, err));
        if (!bytes)
            return TC_OK;
        memcpy(&header, bytes, sizeof header);
        wal->has_torn_tail |= memcmp(&header, zeros, sizeof header) != 0;
        if (is_sealed(&header, at) && header.durable > wal->end)
            return damaged(wal, wal->end, err);
    }
}

static tc_status read_records(tc_wal *wal, window *view, bool is_first, tc_wal_reader reader,
                              tc_error *err)
{
    record_header header;
    for (const char *bytes;; move_end(wal, wal->end + sizeof header + header.length)) {
        TC_TRY(look(view, wal->end, sizeof header, &bytes, err));
        memcpy(&header, bytes ? bytes : zeros, sizeof header);
        if (!is_sealed(&header, wal->end))
            break;
        TC_TRY(look(view, wal->end + sizeof header, header.length, &bytes, err));
        if (!bytes || tc_checksum(bytes, header.length) != header.checksum)
            break;
        const tc_status status = reader.apply(reader.self, bytes, header.length, err);
        if (status != TC_OK)
            tc_error_wrap(err, "cannot load '%s'", wal->file.name);
        TC_TRY(status);
    }
    if (wal->end < wal->checkpoint_end)
        return damaged(wal, wal->end, err);
    return is_first || memcmp(&header, zeros, sizeof header) != 0 ? examine_rest(wal, view, err)
                                                                  : TC_OK;
}

tc_status tc_wal_catch_up(tc_wal *wal, bool from_start, tc_wal_reader reader, tc_error *err)
{
    struct stat facts;
    if (wal->path[0] && stat(wal->path, &facts) == 0) {
        wal->size = (uint64_t)facts.st_size;
        if (wal->file.fd < 0 || facts.st_ino != wal->inode) {
            TC_TRY(reopen(wal, err));
            from_start = true;
        }
    } else if (wal->path[0] && (errno != ENOENT || wal->file.fd >= 0)) {
        return tc_fail_errno(err, "cannot open '%s'", wal->path);
    }
    if (from_start) {
        reader.reset(reader.self);
        wal->end = sizeof(file_header);
    }
    if (wal->file.fd < 0)
        return TC_OK;
    window view = {wal, .buffer.memory = reader.memory};
    const tc_status status = read_records(wal, &view, from_start, reader, err);
    tc_buffer_release(&view.buffer);
    return status;
}

void tc_wal_record_start(tc_buffer *record)
{
    tc_buffer_clear(record);
    tc_buffer_append(record, zeros, sizeof(record_header));
}

bool tc_wal_record_is_empty(const tc_buffer *record)
{
    return record->length == sizeof(record_header) && !record->failed;
}

const char *tc_wal_record_content(const tc_buffer *record, size_t *length)
{
    *length = record->length - sizeof(record_header);
    return record->data + sizeof(record_header);
}

static tc_status refuse_broken(const tc_wal *wal, tc_error *err)
{
    tc_error_set(err, TC_ERR_IO, "the disk failed to sync '%s'", wal->path);
    tc_error_hint(err, "statements that were waiting for it may or may not have taken effect; "
                       "check the disk, then restart");
    return TC_ERR_IO;
}

static tc_status cut_torn_tail(tc_wal *wal, tc_error *err)
{
    if (ftruncate(wal->file.fd, (off_t)wal->end) != 0)
        return tc_fail_errno(err, "cannot write '%s'", wal->file.name);
    wal->size = wal->end;
    wal->has_torn_tail = false;
    return TC_OK;
}

static tc_status write_record(tc_wal *wal, const tc_buffer *record, tc_error *err)
{
    const uint64_t end = wal->end + record->length;
    if (end > wal->size && record->length < ROOM_BYTES) {
        TC_TRY(tc_file_write(&wal->file, (int64_t)wal->size, zeros, ROOM_BYTES, err));
        wal->size += ROOM_BYTES;
    }
    TC_TRY(tc_file_write(&wal->file, (int64_t)wal->end, record->data, record->length, err));
    wal->size = TC_MAX(wal->size, end);
    move_end(wal, end);
    return TC_OK;
}

tc_status tc_wal_append(tc_wal *wal, tc_buffer *record, tc_error *err)
{
    size_t length;
    TC_TRY(tc_buffer_check(record, err));
    const char *content = tc_wal_record_content(record, &length);
    if (length > TC_MAX_WAL_RECORD_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "one statement cannot add more than 1 GiB to the log");
    if (wal->file.fd < 0)
        TC_TRY(tc_wal_checkpoint(wal, NULL, NULL, err));
    if ((errno = wal->write_error) != 0)
        return tc_fail_errno(err, "cannot write '%s'", wal->path);
    pthread_mutex_lock(&wal->mutex);
    record_header header = {.durable = wal->durable - wal->origin, .length = (uint32_t)length};
    const bool is_broken = wal->is_broken;
    pthread_mutex_unlock(&wal->mutex);
    if (is_broken)
        return refuse_broken(wal, err);
    if (wal->has_torn_tail)
        TC_TRY(cut_torn_tail(wal, err));
    header.checksum = tc_checksum(content, length);
    header.seal = seal_of(&header, wal->end);
    memcpy(record->data, &header, sizeof header);
    const tc_status status = write_record(wal, record, err);
    tc_error ignored;
    if (status != TC_OK)
        wal->has_torn_tail = cut_torn_tail(wal, &ignored) != TC_OK;
    return status;
}

bool tc_wal_wants_checkpoint(const tc_wal *wal)
{
    return wal->file.fd >= 0 && wal->end > 2 * wal->checkpoint_end + CHECKPOINT_AFTER_BYTES;
}

static bool is_replaced(const tc_wal *wal)
{
    struct stat facts;
    if (stat(wal->path, &facts) != 0)
        return errno != ENOENT;
    return wal->file.fd < 0 || facts.st_ino != wal->inode;
}

/* Once the name has moved, the old file must take no more records. Nor must the new one, if the
 * folder failed to sync: a power cut could bring the old one back. */
static tc_status replace_file(tc_wal *wal, const tc_file *pending, tc_error *err)
{
    tc_status status = tc_file_publish(pending, err);
    if (status != TC_OK && !is_replaced(wal))
        return status;
    if (status == TC_OK)
        status = reopen(wal, err);
    pthread_mutex_lock(&wal->mutex);
    wal->is_broken |= status != TC_OK;
    pthread_mutex_unlock(&wal->mutex);
    return status;
}

tc_status tc_wal_checkpoint(tc_wal *wal, tc_status (*write)(void *, tc_wal *, tc_error *),
                            void *self, tc_error *err)
{
    tc_wal fresh = {.file = TC_FILE_CLOSED,
                    .end = sizeof(file_header),
                    .size = sizeof(file_header),
                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    tc_status status = wal->path[0] ? tc_file_open_atomic(&wal->fs, wal->path, &fresh.file, err)
                                    : tc_file_open_temporary(&wal->fs, &fresh.file, err);
    if (status == TC_OK && write)
        status = write(self, &fresh, err);
    file_header header = {.version = VERSION, .checkpoint_end = fresh.end};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.checksum = tc_checksum(&header, offsetof(file_header, checksum));
    if (status == TC_OK)
        status = tc_file_write(&fresh.file, 0, &header, sizeof header, err);
    if (status == TC_OK && !wal->path[0]) {
        adopt(wal, fresh.file, fresh.end);
        wal->size = fresh.size;
        return TC_OK;
    }
    if (status == TC_OK)
        status = replace_file(wal, &fresh.file, err);
    tc_file_close(&fresh.file);
    return status;
}

tc_status tc_wal_sync(tc_wal *wal, uint64_t position, tc_error *err)
{
    if (!wal->path[0])
        return TC_OK;
    pthread_mutex_lock(&wal->mutex);
    while (wal->durable < position && !wal->is_broken) {
        if (wal->is_syncing) {
            pthread_cond_wait(&wal->synced, &wal->mutex);
            continue;
        }
        const uint64_t written = wal->written;
        const int fd = wal->file.fd;
        wal->is_syncing = true;
        pthread_mutex_unlock(&wal->mutex);
        const int result = wal->fs.sync ? wal->fs.sync(&wal->fs, fd) : fdatasync(fd);
        pthread_mutex_lock(&wal->mutex);
        wal->is_syncing = false;
        wal->is_broken |= result != 0;
        wal->durable = result == 0 ? written : wal->durable;
        pthread_cond_broadcast(&wal->synced);
    }
    const bool is_durable = wal->durable >= position;
    pthread_mutex_unlock(&wal->mutex);
    return is_durable ? TC_OK : refuse_broken(wal, err);
}
