/* The users in a backup. Their file is replaced by itself, and carries its own checksum. */
#pragma once
#include "store/database.h"

/* Does nothing for a database that has never had a user. */
TC_MUST_CHECK tc_status tc_backup_save_users(const tc_database *database, const tc_context *context,
                                             const char *top, tc_error *err);
TC_MUST_CHECK tc_status tc_backup_restore_users(const tc_context *context, const char *top,
                                                const char *folder, tc_error *err);
