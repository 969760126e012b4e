/* Backups: one moment of a database, in a folder or under an s3:// prefix. */
#pragma once
#include "store/database.h"

typedef struct {
    uint64_t files, bytes;               /* in the backup */
    uint64_t copied_files, copied_bytes; /* those of them that were not there yet */
} tc_backup_totals;

/* Holds up no writer. `location` is new, or has an earlier backup of this database, which stays
 * whole until the new one replaces it. */
TC_MUST_CHECK tc_status tc_backup_write(tc_database *database, const tc_context *context,
                                        const char *location, tc_backup_totals *out, tc_error *err);

/* Copies a backup into a folder that is new or empty, and checks every byte. After a failure the
 * folder is as it was. */
TC_MUST_CHECK tc_status tc_backup_restore(tc_context *context, const char *location,
                                          const char *folder, tc_error *err);
