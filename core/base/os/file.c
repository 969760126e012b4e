#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/roots.h"
#include "base/text/utf8_locale.h"

static tc_status inspect(tc_file *file, tc_error *err)
{
    struct stat facts;
    TC_TRY(tc_roots_check_file(file, err));
    if (fstat(file->fd, &facts) != 0)
        return tc_fail_errno(err, "cannot read '%s'", file->name);
    if (S_ISDIR(facts.st_mode)) {
        tc_error_set(err, TC_ERR_IO, "'%s' is a folder", file->name);
        tc_error_hint(err, "name a file; for a table, a pattern such as '%s/*.csv' will also do",
                      file->name);
        return TC_ERR_IO;
    }
    file->is_regular = S_ISREG(facts.st_mode);
    if (file->fs->confined && !file->is_regular)
        return tc_fail(err, TC_ERR_DENIED, "'%s' is not a regular file", file->name);
    file->stamp.size = (uint64_t)facts.st_size;
    file->stamp.modified_ns =
        (int64_t)((uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec);
    return TC_OK;
}

tc_status tc_file_open(const tc_fs *fs, const char *path, tc_file *out, tc_error *err)
{
    *out = (tc_file){.fs = fs, .fd = -1, .name = path};
    char joined[PATH_MAX];
    if (fs->directory && path[0] != '/') {
        if (snprintf(joined, sizeof joined, "%s/%s", fs->directory, path) >= (int)sizeof joined)
            return tc_fail(err, TC_ERR_IO, "the path of '%s' is too long", path);
        path = joined;
    }
    TC_TRY(tc_roots_check_path(fs, path, err));
    /* A server must not wait for the writer of a pipe. */
    out->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (fs->confined ? O_NONBLOCK : 0));
    if (out->fd < 0)
        return tc_fail_errno(err, "cannot open '%s'", path);
    const tc_status status = inspect(out, err);
    if (status != TC_OK)
        tc_file_close(out);
    return status;
}

static const char temporary_name[] = "a temporary file";

const char *tc_fs_spill_dir(const tc_fs *fs)
{
    const char *usual = getenv("TMPDIR");
    return fs->spill_dir ? fs->spill_dir : usual && *usual ? usual : "/var/tmp";
}

tc_status tc_file_open_temporary(const tc_fs *fs, tc_file *out, tc_error *err)
{
    *out = (tc_file){.fs = fs, .name = temporary_name, .is_regular = true};
    out->fd = open(tc_fs_spill_dir(fs), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (out->fd < 0 && errno == EOPNOTSUPP) {
        /* Network file systems have no unnamed files. */
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/tercet-XXXXXX", tc_fs_spill_dir(fs));
        out->fd = mkostemp(path, O_CLOEXEC);
        if (out->fd >= 0)
            unlink(path);
    }
    if (out->fd >= 0)
        return TC_OK;
    tc_error_set_errno(err, "cannot make a temporary file in '%s'", tc_fs_spill_dir(fs));
    tc_error_hint(err, "name a writable folder with --spill-dir");
    return TC_ERR_IO;
}

void tc_file_close(tc_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->remote)
        file->remote->close(file->remote);
    file->fd = -1;
    file->remote = NULL;
}

tc_status tc_file_read(const tc_file *file, uint64_t offset, void *bytes, size_t length,
                       tc_error *err)
{
    if (file->remote && file->remote->read)
        return file->remote->read(file->remote, offset, bytes, length, err);
    for (size_t done = 0; done < length;) {
        const ssize_t got =
            pread(file->fd, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got == 0)
            return tc_fail(err, TC_ERR_IO, "'%s' shrank while it was being read", file->name);
        if (got < 0 && errno != EINTR)
            return tc_fail_errno(err, "cannot read '%s'", file->name);
        done += got > 0 ? (size_t)got : 0;
    }
    return TC_OK;
}

static ssize_t write_some(const tc_file *file, const void *bytes, size_t length, int64_t offset)
{
    if (file->fs->write)
        return file->fs->write(file->fs, file->fd, bytes, length, offset);
    return offset < 0 ? write(file->fd, bytes, length) : pwrite(file->fd, bytes, length, offset);
}

/* Keeps errno, so that a caller can tell a closed pipe. */
static tc_status write_failed(const tc_file *file, tc_error *err)
{
    const int cause = errno;
    if (file->name == temporary_name) {
        tc_error_set_errno(err, "cannot write a temporary file in '%s'", tc_fs_spill_dir(file->fs));
        tc_error_hint(err, "free space there, name another folder with --spill-dir, or raise "
                           "--memory-limit");
    } else {
        tc_error_set_errno(err, "cannot write '%s'", file->name);
    }
    errno = cause;
    return TC_ERR_IO;
}

tc_status tc_file_write(const tc_file *file, int64_t offset, const void *bytes, size_t length,
                        tc_error *err)
{
    for (size_t done = 0; done < length;) {
        const ssize_t put = write_some(file, (const char *)bytes + done, length - done,
                                       offset < 0 ? offset : offset + (int64_t)done);
        if (put < 0 && errno != EINTR)
            return write_failed(file, err);
        done += put > 0 ? (size_t)put : 0;
    }
    return TC_OK;
}

tc_status tc_file_sync(const tc_file *file, tc_error *err)
{
    const int result = file->fs->sync ? file->fs->sync(file->fs, file->fd) : fsync(file->fd);
    return result == 0 ? TC_OK : write_failed(file, err);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tc_status keep_paths(const char *const *found, size_t count, tc_arena *arena,
                            const char ***paths, size_t *kept, tc_error *err)
{
    *paths = tc_arena_alloc(arena, count, sizeof **paths, err);
    if (!*paths)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(found[i]);
        const bool is_matched_folder = count > 1 && found[i][length - 1] == '/';
        if (is_matched_folder)
            continue;
        if (!((*paths)[(*kept)++] = tc_arena_string(arena, found[i], length, err)))
            return TC_ERR_MEMORY;
    }
    qsort(*paths, *kept, sizeof **paths, compare_paths);
    /* Two alternatives in braces may match one file. */
    size_t distinct = 0;
    for (size_t i = 0; i < *kept; i++)
        if (distinct == 0 || strcmp((*paths)[i], (*paths)[distinct - 1]) != 0)
            (*paths)[distinct++] = (*paths)[i];
    *kept = distinct;
    return TC_OK;
}

/* A pattern can lead out of the roots after its first wildcard, and must not learn even the names
 * there. A link that leads out from within stays, to be refused when it is opened. */
static size_t drop_hidden(const tc_fs *fs, char **paths, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        tc_error refusal;
        char *path = paths[i], folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s", path);
        if (tc_roots_check_path(fs, dirname(folder), &refusal) == TC_OK) {
            paths[i] = paths[kept];
            paths[kept++] = path;
        }
    }
    return kept;
}

static int stop_unless_missing(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT && cause != ENOTDIR;
}

tc_status tc_file_glob(const tc_fs *fs, const char *pattern, tc_arena *arena, const char ***paths,
                       size_t *count, tc_error *err)
{
    *count = 0;
    TC_TRY(tc_roots_check_path(fs, pattern, err));
    if (access(pattern, F_OK) == 0)
        return keep_paths(&pattern, 1, arena, paths, count, err);

    glob_t found = {0};
    const locale_t previous = tc_use_utf8_locale(); /* in which ? is a character, not a byte */
    const int result = glob(pattern, GLOB_NOSORT | GLOB_MARK | GLOB_BRACE | GLOB_TILDE,
                            stop_unless_missing, &found);
    uselocale(previous);
    const size_t allowed = result == 0 ? drop_hidden(fs, found.gl_pathv, found.gl_pathc) : 0;
    const tc_status status =
        result == 0 || result == GLOB_NOMATCH
            ? keep_paths((const char *const *)found.gl_pathv, allowed, arena, paths, count, err)
            : tc_fail_errno(err, "cannot list the files of '%s'", pattern);
    globfree(&found);
    return status;
}
