/* The files of a backup, whose `top` is a folder or an s3:// prefix. */
#pragma once
#include <limits.h>

#include "base/context.h"

/* Must not move while it is open, since the file borrows the location. */
typedef struct {
    tc_file file;
    bool is_open;
    char location[PATH_MAX];
} tc_backup_file;

/* Opens for reading. A missing file is no error: then *out is not open. */
TC_MUST_CHECK tc_status tc_backup_file_find(const tc_context *context, const char *top,
                                            const char *name, tc_backup_file *out, tc_error *err);
/* The same, but a missing file is damage. */
TC_MUST_CHECK tc_status tc_backup_file_open(const tc_context *context, const char *top,
                                            const char *name, tc_backup_file *out, tc_error *err);
/* The file appears when it is published. */
TC_MUST_CHECK tc_status tc_backup_file_create(const tc_context *context, const char *top,
                                              const char *name, tc_backup_file *out, tc_error *err);
TC_MUST_CHECK tc_status tc_backup_file_delete(const tc_context *context, const char *top,
                                              const char *name, tc_error *err);

/* The copy is durable, and appears whole or not at all. */
TC_MUST_CHECK tc_status tc_backup_file_copy(const tc_context *context, const tc_file *from,
                                            const char *top, const char *name, tc_error *err);
/* Of all its bytes. Never 0. */
TC_MUST_CHECK tc_status tc_backup_file_checksum(const tc_context *context, const tc_file *file,
                                                uint64_t *out, tc_error *err);

/* Makes a folder that only its owner can enter, and the sub-folders that a database's files need,
 * unless they exist. A prefix needs none. */
TC_MUST_CHECK tc_status tc_backup_make_folders(const tc_context *context, const char *top,
                                               tc_error *err);
