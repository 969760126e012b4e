/* Files. All writes go through a tc_fs, so that tests can fail any one of them. */
#pragma once
#include <sys/types.h>

#include "base/arena.h"

typedef struct tc_fs tc_fs;
struct tc_fs {
    /* As pwrite and fsync; a negative offset writes at the current one. NULL is the system's. */
    ssize_t (*write)(const tc_fs *fs, int fd, const void *bytes, size_t length, int64_t offset);
    int (*sync)(const tc_fs *fs, int fd);
    const char *spill_dir; /* NULL: $TMPDIR, else /var/tmp, which unlike /tmp is not in memory */
    const char *directory; /* where tc_file_open starts a relative path; NULL: the current one */
    bool confined;         /* reads must lie under one of `roots` */
    const char *const *roots;
    size_t root_count;
};

const char *tc_fs_spill_dir(const tc_fs *fs);

/* Tells whether a path still names the bytes it did. Has no inode or device, which differ between
 * machines that mount one folder. */
typedef struct {
    uint64_t size;
    int64_t modified_ns;
} tc_file_stamp;

typedef struct tc_remote tc_remote;

typedef struct {
    const tc_fs *fs;
    int fd;              /* -1 when closed */
    const char *name;    /* for messages; borrowed */
    bool is_regular;     /* else a pipe or a device, whose stamp means nothing */
    tc_file_stamp stamp; /* when opened */
    tc_remote *remote;   /* owned; NULL for a file of this machine */
} tc_file;

/* The operations of a file that lies in an object store; see objects/location.h. */
struct tc_remote {
    /* NULL reads the descriptor. */
    tc_status (*read)(tc_remote *self, uint64_t offset, void *bytes, size_t length, tc_error *err);
    tc_status (*publish)(const tc_file *pending, tc_error *err);
    void (*close)(tc_remote *self);
};

#define TC_FILE_CLOSED ((tc_file){.fd = -1})

/* Opens for reading. TC_ERR_DENIED outside the roots, whatever ".." or links the path holds. */
TC_MUST_CHECK tc_status tc_file_open(const tc_fs *fs, const char *path, tc_file *out,
                                     tc_error *err);
/* A file without a name, which the system removes however the process ends. */
TC_MUST_CHECK tc_status tc_file_open_temporary(const tc_fs *fs, tc_file *out, tc_error *err);
/* Accepts a closed file. */
void tc_file_close(tc_file *file);

/* Reads exactly `length` bytes; a file that ends sooner is an error. Thread-safe. */
TC_MUST_CHECK tc_status tc_file_read(const tc_file *file, uint64_t offset, void *bytes,
                                     size_t length, tc_error *err);
/* Writes all of it; a negative offset writes at the current one. */
TC_MUST_CHECK tc_status tc_file_write(const tc_file *file, int64_t offset, const void *bytes,
                                      size_t length, tc_error *err);
TC_MUST_CHECK tc_status tc_file_sync(const tc_file *file, tc_error *err);

/* A file that appears at `path` whole or not at all: write to it, then publish it. Closing it
 * unpublished leaves what was there. A pipe or a device at `path` is written directly. */
TC_MUST_CHECK tc_status tc_file_open_atomic(const tc_fs *fs, const char *path, tc_file *out,
                                            tc_error *err);
TC_MUST_CHECK tc_status tc_file_publish(const tc_file *pending, tc_error *err);

/* The paths that match, in byte order, allocated in `arena`. A path that exists as written is
 * not taken as a pattern. No match is not an error. */
TC_MUST_CHECK tc_status tc_file_glob(const tc_fs *fs, const char *pattern, tc_arena *arena,
                                     const char ***paths, size_t *count, tc_error *err);
