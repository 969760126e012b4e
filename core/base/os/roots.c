#include "base/os/roots.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_under_a_root(const tc_fs *fs, const char *real)
{
    for (size_t i = 0; i < fs->root_count; i++) {
        char root[PATH_MAX];
        if (!realpath(fs->roots[i], root))
            continue;
        const size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
        if (strncmp(real, root, length) == 0 && (real[length] == '/' || real[length] == '\0'))
            return true;
    }
    return false;
}

static tc_status refuse(const tc_fs *fs, const char *path, tc_error *err)
{
    for (size_t i = 0; i < fs->root_count; i++) {
        const char *root = fs->roots[i];
        const size_t length = strlen(root);
        char real[PATH_MAX];
        if (root[0] == '/' && strncmp(path, root, length) == 0 &&
            (root[length - 1] == '/' || path[length] == '/') && !realpath(root, real))
            return tc_fail(err, TC_ERR_DENIED, "the root '%s' is missing or cannot be entered",
                           root);
    }
    tc_error_set(err, TC_ERR_DENIED, "'%s' is outside the roots that may be read", path);
    tc_error_hint(
        err,
        "the operator can add its folder with --root, or to a worker's roots in the cluster file");
    return TC_ERR_DENIED;
}

tc_status tc_roots_check_path(const tc_fs *fs, const char *path, tc_error *err)
{
    if (!fs->confined)
        return TC_OK;
    char copy[PATH_MAX], real[PATH_MAX];
    if (snprintf(copy, sizeof copy, "%s", path) >= (int)sizeof copy)
        return refuse(fs, path, err);
    for (char *ancestor = copy; !realpath(ancestor, real); ancestor = dirname(ancestor))
        if (strcmp(ancestor, ".") == 0 || strcmp(ancestor, "/") == 0)
            return refuse(fs, path, err);
    return is_under_a_root(fs, real) ? TC_OK : refuse(fs, path, err);
}

tc_status tc_roots_check_file(const tc_file *file, tc_error *err)
{
    if (!file->fs->confined)
        return TC_OK;
    char link[32], real[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->fd);
    return realpath(link, real) && is_under_a_root(file->fs, real)
               ? TC_OK
               : refuse(file->fs, file->name, err);
}
