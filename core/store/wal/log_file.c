/* Framing and recovery. Reading stops at the first record that is not whole. Each record notes how
 * much of the file had been synced when it was written. If a later record shows that the bad one
 * had been synced, or the bad one lies in the checkpoint, the file is damaged. Otherwise it is a
 * torn tail: a write that is still going on, or one that never finished, which the next append
 * erases.
 *
 * Invariant: a record that is whole is never taken back, since a reader without a lock may have
 * seen it. */
#include "store/wal/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/segment/format.h"

#define MAGIC "TercetLg"
/* Zeros are written ahead, so that a sync seldom has to record a new size, and so that a drop can
 * be logged on a full disk. */
#define RESERVE_BYTES ((size_t)64 << 10)
#define STEP_BYTES ((size_t)64 << 10)

typedef struct {
    char magic[8];
    uint64_t version, checkpoint_end;
    int64_t generation; /* version 1 has its checksum here, and ends after it */
    uint64_t database_id, checksum;
} file_header;

#define VERSION_1_HEADER_BYTES offsetof(file_header, database_id)

typedef struct {
    uint64_t checksum; /* of the content */
    uint64_t durable;  /* how much of the file its writer knew to be on the disk */
    uint32_t length;
    uint32_t seal; /* of the above and the record's offset */
} record_header;

static char zeros[RESERVE_BYTES + STEP_BYTES];

static uint32_t seal_of(const record_header *header, uint64_t offset)
{
    return (uint32_t)XXH3_64bits_withSeed(header, offsetof(record_header, seal), offset);
}

static bool is_sealed(const record_header *header, uint64_t offset)
{
    return header->length > 0 && header->length <= TC_MAX_WAL_RECORD_BYTES &&
           header->seal == seal_of(header, offset);
}

/* Reads what there is, since a writer may shorten the file at any time. */
static tc_status read_some(const tc_file *file, uint64_t offset, void *bytes, size_t length,
                           size_t *count, tc_error *err)
{
    for (*count = 0; *count < length;) {
        const ssize_t got =
            pread(file->fd, (char *)bytes + *count, length - *count, (off_t)(offset + *count));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return tc_fail_errno(err, "cannot read '%s'", file->name);
        *count += (size_t)TC_MAX(got, 0);
    }
    return TC_OK;
}

static tc_status blame_file(tc_error *err)
{
    tc_error_hint(err, "restore the database from a backup");
    return TC_ERR_DATA;
}

static tc_status damaged(const tc_log_file *log, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                    "'%s' is damaged at byte %" PRIu64, log->file.name, log->end);
    return blame_file(err);
}

static bool is_sound(const file_header *header, size_t count)
{
    if (header->version == 1)
        return count >= VERSION_1_HEADER_BYTES &&
               (uint64_t)header->generation ==
                   tc_checksum(header, offsetof(file_header, generation));
    return count == sizeof *header && header->generation > 0 &&
           header->generation < TC_MAX_GENERATION &&
           header->checksum == tc_checksum(header, offsetof(file_header, checksum));
}

/* The version comes first, because a later one may have its checksum elsewhere. */
static tc_status read_header(tc_log_file *log, tc_error *err)
{
    file_header header = {0};
    size_t count;
    TC_TRY(read_some(&log->file, 0, &header, sizeof header, &count, err));
    const bool is_log = memcmp(header.magic, MAGIC, sizeof header.magic) == 0;
    if (is_log && header.version > TC_FORMAT_VERSION) {
        tc_error_set(err, TC_ERR_DATA,
                     "'%s' has format version %" PRIu64 ", but this Tercet reads only up to %d",
                     log->file.name, header.version, TC_FORMAT_VERSION);
        tc_error_hint(err, "use a later version of Tercet");
        return TC_ERR_DATA;
    }
    if (!is_log || !is_sound(&header, count)) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                        "'%s' is damaged, or is not a Tercet log", log->file.name);
        return blame_file(err);
    }
    log->format = header.version;
    log->checkpoint_end = header.checkpoint_end;
    log->checkpoint = header.version == 1 ? 0 : header.generation;
    log->database_id = header.version == 1 ? 0 : header.database_id;
    tc_log_file_rewind(log);
    return TC_OK;
}

tc_status tc_log_file_open(const tc_fs *fs, const char *path, tc_log_file *out, tc_error *err)
{
    struct stat facts;
    *out = (tc_log_file){.file = {fs, open(path, O_RDWR | O_CLOEXEC), path, .is_regular = true}};
    if (out->file.fd < 0) {
        out->write_error = errno;
        out->file.fd = errno == ENOENT ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    }
    if (out->file.fd < 0)
        return errno == ENOENT ? TC_OK : tc_fail_errno(err, "cannot open '%s'", path);
    tc_status status = TC_OK;
    if (fstat(out->file.fd, &facts) != 0)
        status = tc_fail_errno(err, "cannot open '%s'", path);
    if (status == TC_OK) {
        out->inode = facts.st_ino;
        status = read_header(out, err);
    }
    if (status != TC_OK)
        tc_file_close(&out->file);
    return status;
}

void tc_log_file_rewind(tc_log_file *log)
{
    log->end = log->format == 1 ? VERSION_1_HEADER_BYTES : sizeof(file_header);
    log->generation = log->checkpoint;
}

/* A file's bytes through a buffer. */
typedef struct {
    const tc_file *file;
    tc_buffer buffer;
    uint64_t first;
} window;

/* *out is NULL if the file ends sooner. */
static tc_status look(window *self, uint64_t offset, size_t length, const char **out, tc_error *err)
{
    if (offset < self->first || offset + length > self->first + self->buffer.length) {
        size_t count = length + STEP_BYTES;
        tc_buffer_clear(&self->buffer);
        char *room = tc_buffer_reserve(&self->buffer, count);
        TC_TRY(tc_buffer_check(&self->buffer, err));
        TC_TRY(read_some(self->file, offset, room, count, &count, err));
        tc_buffer_commit(&self->buffer, count);
        self->first = offset;
    }
    const bool is_there = offset + length <= self->first + self->buffer.length;
    *out = is_there ? self->buffer.data + (offset - self->first) : NULL;
    return TC_OK;
}

/* *header is all zero at the end of the log. */
static tc_status read_whole_records(tc_log_file *log, window *view, tc_log_reader reader,
                                    record_header *header, tc_error *err)
{
    for (;;) {
        const int64_t generation = log->generation + (log->end >= log->checkpoint_end);
        const char *bytes = NULL;
        if (!reader.last_generation || generation <= reader.last_generation)
            TC_TRY(look(view, log->end, sizeof *header, &bytes, err));
        memcpy(header, bytes ? bytes : zeros, sizeof *header);
        if (!is_sealed(header, log->end))
            return TC_OK;
        TC_TRY(look(view, log->end + sizeof *header, header->length, &bytes, err));
        if (!bytes || tc_checksum(bytes, header->length) != header->checksum)
            return TC_OK;
        if (reader.take)
            TC_TRY(reader.take(reader.self, generation, bytes, header->length, err));
        log->end += sizeof *header + header->length;
        log->generation = generation;
        log->has_torn_tail = false; /* whoever wrote the record erased it first */
    }
}

/* Looks for a record after `end` which says that the bytes at `end` were synced. */
static tc_status examine_rest(tc_log_file *log, window *view, bool *was_synced, tc_error *err)
{
    log->has_torn_tail = false;
    for (uint64_t at = log->end; !*was_synced; at++) {
        record_header header;
        const char *bytes;
        TC_TRY(look(view, at, sizeof header, &bytes, err));
        if (!bytes)
            break;
        const size_t run = TC_MIN(view->first + view->buffer.length - at, 1024);
        if (memcmp(bytes, zeros, run) == 0) {
            at += run - sizeof header;
            continue;
        }
        memcpy(&header, bytes, sizeof header);
        log->has_torn_tail = true;
        *was_synced = is_sealed(&header, at) && header.durable > log->end;
    }
    log->is_examined = true;
    return TC_OK;
}

/* A record that a later one calls synced may have been finished since we looked at it. So it is
 * damage only if it is still not whole when it is read again. */
static tc_status read_records(tc_log_file *log, window *view, tc_log_reader reader, tc_error *err)
{
    for (uint64_t suspect = 0;; suspect = log->end) {
        record_header header;
        bool was_synced = false;
        TC_TRY(read_whole_records(log, view, reader, &header, err));
        if (log->end < log->checkpoint_end || log->end == suspect)
            return damaged(log, err);
        if (!reader.last_generation &&
            (!log->is_examined || memcmp(&header, zeros, sizeof header) != 0))
            TC_TRY(examine_rest(log, view, &was_synced, err));
        if (!was_synced)
            return TC_OK;
        tc_buffer_clear(&view->buffer);
    }
}

tc_status tc_log_file_read(tc_log_file *log, tc_log_reader reader, tc_error *err)
{
    if (log->is_examined && log->end >= log->checkpoint_end) {
        record_header header;
        size_t count;
        TC_TRY(read_some(&log->file, log->end, &header, sizeof header, &count, err));
        if (memcmp(&header, zeros, count) == 0)
            return TC_OK;
    }
    window view = {&log->file, .buffer.memory = reader.memory};
    const tc_status status = read_records(log, &view, reader, err);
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

static tc_status seal(const tc_log_file *log, tc_buffer *record, uint64_t durable, tc_error *err)
{
    TC_TRY(tc_buffer_check(record, err));
    const size_t length = record->length - sizeof(record_header);
    if (length > TC_MAX_WAL_RECORD_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "one statement cannot add more than 1 GiB to the log");
    record_header header = {tc_checksum(record->data + sizeof header, length), durable,
                            .length = (uint32_t)length};
    header.seal = seal_of(&header, log->end);
    memcpy(record->data, &header, sizeof header);
    return TC_OK;
}

static tc_status write_zeros(const tc_file *file, uint64_t first, uint64_t end, tc_error *err)
{
    for (; first < end; first += sizeof zeros)
        TC_TRY(tc_file_write(file, (int64_t)first, zeros, TC_MIN(end - first, sizeof zeros), err));
    return TC_OK;
}

static tc_status measure(const tc_log_file *log, uint64_t *size, tc_error *err)
{
    struct stat facts;
    if (fstat(log->file.fd, &facts) != 0)
        return tc_fail_errno(err, "cannot write '%s'", log->file.name);
    *size = (uint64_t)facts.st_size;
    return TC_OK;
}

/* Overwrites the reserve instead of cutting it off, since a full disk would not give it back. The
 * sync keeps a power cut from bringing back records that followed the torn one. */
static tc_status erase_torn_tail(tc_log_file *log, tc_error *err)
{
    uint64_t size;
    TC_TRY(measure(log, &size, err));
    const uint64_t kept = TC_MIN(size, log->end + RESERVE_BYTES);
    if (kept < size && ftruncate(log->file.fd, (off_t)kept) != 0)
        return tc_fail_errno(err, "cannot write '%s'", log->file.name);
    TC_TRY(write_zeros(&log->file, log->end, kept, err));
    TC_TRY(tc_file_sync(&log->file, err));
    log->has_torn_tail = false;
    return TC_OK;
}

/* Sees to it that the reserve follows `end`. A large record fills its own room. */
static tc_status make_room(const tc_log_file *log, uint64_t end, bool frees_space, tc_error *err)
{
    uint64_t size;
    TC_TRY(measure(log, &size, err));
    if (end + RESERVE_BYTES <= size)
        return TC_OK;
    const tc_status status = write_zeros(&log->file, TC_MAX(size, end), end + sizeof zeros, err);
    if (status == TC_OK)
        return TC_OK;
    /* A hole before the new zeros must not pass for room. */
    if (end > size && ftruncate(log->file.fd, (off_t)size) != 0)
        return status;
    return frees_space && end <= size ? TC_OK : status;
}

/* A write that fails near its end may have left a whole record, if the rest was to be zeros. */
static bool is_in_file(const tc_log_file *log, const tc_buffer *record)
{
    char piece[4096];
    tc_error ignored;
    for (size_t at = 0, count; at < record->length; at += count) {
        const size_t wanted = TC_MIN(sizeof piece, record->length - at);
        if (read_some(&log->file, log->end + at, piece, wanted, &count, &ignored) != TC_OK ||
            count == 0 || memcmp(piece, record->data + at, count) != 0)
            return false;
    }
    return true;
}

tc_status tc_log_file_append(tc_log_file *log, tc_buffer *record, uint64_t durable,
                             bool frees_space, tc_error *err)
{
    tc_error ignored;
    if ((errno = log->write_error) != 0)
        return tc_fail_errno(err, "cannot write '%s'", log->file.name);
    TC_TRY(seal(log, record, durable, err));
    if (log->has_torn_tail)
        TC_TRY(erase_torn_tail(log, err));
    TC_TRY(make_room(log, log->end + record->length, frees_space, err));
    const tc_status status =
        tc_file_write(&log->file, (int64_t)log->end, record->data, record->length, err);
    if (status != TC_OK && !is_in_file(log, record)) {
        log->has_torn_tail = erase_torn_tail(log, &ignored) != TC_OK;
        return status;
    }
    log->end += record->length;
    log->generation++;
    return TC_OK;
}

tc_status tc_log_file_begin(const tc_fs *fs, const char *path, int64_t checkpoint,
                            uint64_t database_id, tc_log_file *out, tc_error *err)
{
    *out = (tc_log_file){TC_FILE_CLOSED, .format = TC_FORMAT_VERSION, .checkpoint = checkpoint,
                         .database_id = database_id};
    tc_log_file_rewind(out);
    return tc_file_open_atomic(fs, path, &out->file, err);
}

tc_status tc_log_file_add_to_checkpoint(tc_log_file *log, tc_buffer *record, tc_error *err)
{
    TC_TRY(seal(log, record, 0, err));
    TC_TRY(tc_file_write(&log->file, (int64_t)log->end, record->data, record->length, err));
    log->end += record->length;
    return TC_OK;
}

tc_status tc_log_file_end_checkpoint(tc_log_file *log, tc_error *err)
{
    file_header header = {.version = TC_FORMAT_VERSION,
                          .checkpoint_end = log->end,
                          .generation = log->checkpoint,
                          .database_id = log->database_id};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.checksum = tc_checksum(&header, offsetof(file_header, checksum));
    TC_TRY(write_zeros(&log->file, log->end, log->end + sizeof zeros, err));
    return tc_file_write(&log->file, 0, &header, sizeof header, err);
}
