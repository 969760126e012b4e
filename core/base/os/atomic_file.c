/* Files that appear whole or not at all: written without a name, then renamed into place. The
 * file is synced before that and its folder after, so a published file survives a power cut. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/atomic_file.h"
#include "base/os/clock.h"

typedef struct {
    char path[PATH_MAX]; /* through links, so that they survive */
    char folder[PATH_MAX];
} target;

static void find_target(const char *path, target *out)
{
    char copy[PATH_MAX];
    if (!realpath(path, out->path))
        snprintf(out->path, sizeof out->path, "%s", path);
    memcpy(copy, out->path, sizeof copy);
    snprintf(out->folder, sizeof out->folder, "%s", dirname(copy));
}

static bool is_stream(const char *path)
{
    struct stat facts;
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode));
}

tc_status tc_file_open_atomic(const tc_fs *fs, const char *path, tc_file *out, tc_error *err)
{
    *out = (tc_file){.fs = fs, .name = path, .is_regular = !is_stream(path)};
    if (out->is_regular) {
        target place;
        find_target(path, &place);
        out->fd = open(place.folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    } else {
        out->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    }
    /* Network file systems have no unnamed files: write elsewhere, and copy when publishing. */
    if (out->fd < 0 && errno == EOPNOTSUPP)
        TC_TRY(tc_file_open_temporary(fs, out, err));
    out->name = path;
    return out->fd >= 0 ? TC_OK : tc_fail_errno(err, "cannot write '%s'", path);
}

static bool copy_to(const tc_file *pending, const char *path, mode_t mode)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    off_t offset = 0;
    ssize_t sent;
    while ((sent = sendfile(fd, pending->fd, &offset, INT_MAX / 2)) > 0)
        continue;
    const bool is_whole = sent == 0 && fsync(fd) == 0;
    return close(fd) == 0 && is_whole;
}

/* On failure errno tells why. */
static bool sync_folder(const tc_fs *fs, const char *path, tc_error *err)
{
    tc_file folder = {fs, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), .name = path};
    /* Some network file systems cannot sync a folder, and say EINVAL. */
    const bool is_synced =
        folder.fd >= 0 && (tc_file_sync(&folder, err) == TC_OK || errno == EINVAL);
    const int cause = errno;
    tc_file_close(&folder);
    errno = cause;
    return is_synced;
}

tc_status tc_folder_sync(const tc_fs *fs, const char *path, tc_error *err)
{
    return sync_folder(fs, path, err) ? TC_OK : tc_fail_errno(err, "cannot sync '%s'", path);
}

tc_status tc_file_sync_folder(const tc_file *pending, const char *path, tc_error *err)
{
    /* EACCES means a folder that we may write but not read. */
    return sync_folder(pending->fs, path, err) || (errno == EACCES && syncfs(pending->fd) == 0)
               ? TC_OK
               : tc_fail_errno(err, "wrote '%s', but cannot sync its folder", pending->name);
}

tc_status tc_file_publish(const tc_file *pending, tc_error *err)
{
    if (pending->remote)
        return pending->remote->publish(pending, err);
    if (!pending->is_regular)
        return TC_OK;
    TC_TRY(tc_file_sync(pending, err));

    target place;
    char link[32], beside[PATH_MAX + 64];
    find_target(pending->name, &place);
    snprintf(link, sizeof link, "/proc/self/fd/%d", pending->fd);
    snprintf(beside, sizeof beside, "%s/.tercet-%d-%lld", place.folder, (int)getpid(),
             (long long)tc_clock_steady());

    /* Under no name is the new content open to more users than the old. Some file systems have no
     * modes, which is no reason to fail. */
    struct stat old;
    const bool replaces = stat(place.path, &old) == 0;
    const mode_t mode = replaces ? old.st_mode & 0777 : 0666;
    if (replaces)
        (void)fchmod(pending->fd, mode & S_IRWXU);
    const bool is_named = linkat(AT_FDCWD, link, AT_FDCWD, beside, AT_SYMLINK_FOLLOW) == 0 ||
                          copy_to(pending, beside, mode);
    if (is_named && replaces)
        (void)chmod(beside, mode);
    if (is_named && rename(beside, place.path) == 0)
        return tc_file_sync_folder(pending, place.folder, err);
    tc_error_set_errno(err, "cannot write '%s'", pending->name);
    unlink(beside);
    return TC_ERR_IO;
}
