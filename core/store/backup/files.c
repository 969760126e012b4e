#include "store/backup/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/os/atomic_file.h"
#include "base/os/roots.h"
#include "objects/location.h"

/* The checksum of a file depends on this, so it is part of the index's format. */
#define BLOCK_BYTES ((size_t)1 << 20)

static tc_status locate(const char *top, const char *name, tc_backup_file *out, tc_error *err)
{
    const size_t length = strlen(top);
    const char *slash = length > 0 && top[length - 1] == '/' ? "" : "/";
    out->file = TC_FILE_CLOSED;
    out->is_open = false;
    if (length == 0)
        return tc_fail(err, TC_ERR_QUERY, "the name of the backup is empty");
    if (snprintf(out->location, sizeof out->location, "%s%s%s", top, slash, name) >= PATH_MAX)
        return tc_fail(err, TC_ERR_LIMIT, "the path of the backup is too long");
    return TC_OK;
}

tc_status tc_backup_file_find(const tc_context *context, const char *top, const char *name,
                              tc_backup_file *out, tc_error *err)
{
    TC_TRY(locate(top, name, out, err));
    const tc_status status = tc_location_open(context, out->location, NULL, &out->file, err);
    out->is_open = status == TC_OK;
    return status != TC_OK && err->sqlstate == TC_SQLSTATE_UNDEFINED_FILE ? TC_OK : status;
}

tc_status tc_backup_file_open(const tc_context *context, const char *top, const char *name,
                              tc_backup_file *out, tc_error *err)
{
    TC_TRY(tc_backup_file_find(context, top, name, out, err));
    return out->is_open ? TC_OK
                        : tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                                     "'%s' is missing", out->location);
}

tc_status tc_backup_file_create(const tc_context *context, const char *top, const char *name,
                                tc_backup_file *out, tc_error *err)
{
    TC_TRY(locate(top, name, out, err));
    TC_TRY(tc_location_open_atomic(context, out->location, &out->file, err));
    out->is_open = true;
    return TC_OK;
}

tc_status tc_backup_file_delete(const tc_context *context, const char *top, const char *name,
                                tc_error *err)
{
    tc_backup_file doomed;
    TC_TRY(locate(top, name, &doomed, err));
    return tc_location_delete(context, doomed.location, err);
}

typedef tc_status (*block_taker)(void *self, uint64_t offset, const char *bytes, size_t length,
                                 tc_error *err);

static tc_status read_blocks(const tc_context *context, const tc_file *file, block_taker take,
                             void *self, tc_error *err)
{
    char *block = tc_alloc(context->memory, BLOCK_BYTES, 1, err);
    tc_status status = block ? TC_OK : TC_ERR_MEMORY;
    for (uint64_t at = 0; status == TC_OK && at < file->stamp.size; at += BLOCK_BYTES) {
        const size_t length = TC_MIN(BLOCK_BYTES, file->stamp.size - at);
        status = tc_context_check(context, err);
        if (status == TC_OK)
            status = tc_file_read(file, at, block, length, err);
        if (status == TC_OK)
            status = take(self, at, block, length, err);
    }
    tc_free(block);
    return status;
}

static tc_status write_block(void *file, uint64_t offset, const char *bytes, size_t length,
                             tc_error *err)
{
    return tc_file_write(file, (int64_t)offset, bytes, length, err);
}

tc_status tc_backup_file_copy(const tc_context *context, const tc_file *from, const char *top,
                              const char *name, tc_error *err)
{
    tc_backup_file to;
    TC_TRY(tc_backup_file_create(context, top, name, &to, err));
    tc_status status = read_blocks(context, from, write_block, &to.file, err);
    if (status == TC_OK)
        status = tc_file_publish(&to.file, err);
    tc_file_close(&to.file);
    return status;
}

static tc_status hash_block(void *self, uint64_t offset, const char *bytes, size_t length,
                            tc_error *err)
{
    uint64_t *hash = self;
    (void)offset, (void)err;
    *hash = XXH3_64bits_withSeed(bytes, length, *hash) | 1;
    return TC_OK;
}

tc_status tc_backup_file_checksum(const tc_context *context, const tc_file *file, uint64_t *out,
                                  tc_error *err)
{
    *out = 1;
    return read_blocks(context, file, hash_block, out, err);
}

static tc_status make_folder(const tc_fs *fs, const char *path, mode_t mode, tc_error *err)
{
    TC_TRY(tc_roots_check_path(fs, path, err));
    if (mkdir(path, mode) != 0)
        return errno == EEXIST ? TC_OK : tc_fail_errno(err, "cannot make '%s'", path);
    char above[PATH_MAX + 4];
    snprintf(above, sizeof above, "%s/..", path);
    return tc_folder_sync(fs, above, err);
}

tc_status tc_backup_make_folders(const tc_context *context, const char *top, tc_error *err)
{
    if (tc_location_is_object(top))
        return TC_OK;
    tc_backup_file segments, manifests;
    TC_TRY(locate(top, "segments", &segments, err));
    TC_TRY(locate(top, "manifests", &manifests, err));
    TC_TRY(make_folder(context->fs, top, 0700, err));
    TC_TRY(make_folder(context->fs, segments.location, 0777, err));
    return make_folder(context->fs, manifests.location, 0777, err);
}
