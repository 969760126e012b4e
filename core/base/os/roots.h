/* Keeps a confined file system's reads under its roots. Both pass when it is not confined. */
#pragma once
#include "base/os/file.h"

/* Follows links and "..". A path that does not exist counts as its nearest ancestor that does,
 * so a refusal tells nothing about what lies outside. */
TC_MUST_CHECK tc_status tc_roots_check_path(const tc_fs *fs, const char *path, tc_error *err);
/* Checks what was really opened, in case a link changed after its path was checked. */
TC_MUST_CHECK tc_status tc_roots_check_file(const tc_file *file, tc_error *err);
