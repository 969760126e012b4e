/* The step of publishing a file (base/os/file.h) that other ways to create one need too. */
#pragma once
#include "base/os/file.h"

/* Makes the names in a folder survive a power cut. */
TC_MUST_CHECK tc_status tc_folder_sync(const tc_fs *fs, const char *path, tc_error *err);
/* Makes the name of a new file, in the folder at `path`, survive a power cut. */
TC_MUST_CHECK tc_status tc_file_sync_folder(const tc_file *pending, const char *path,
                                            tc_error *err);
