/* Reading and migrating a database of format version 1. All of this needs the WAL lock. */
#pragma once
#include "store/catalog/version.h"
#include "store/database.h"

/* Reads the catalog and the log into a version, and changes no file. *out is NULL if the latest
 * version was imported from just the same. Caller owns *out. */
TC_MUST_CHECK tc_status tc_version1_refresh(tc_database *database, const tc_context *context,
                                            tc_version **out, tc_error *err);

/* Makes it a database of the present version, or else leaves it as it was. */
TC_MUST_CHECK tc_status tc_version1_migrate(tc_database *database, const tc_context *context,
                                            tc_error *err);

/* For a database of the present version: sees to it that catalog.sqlite is there and holds nothing.
 * Only programs of version 1 look at that, so a failure is left for the next writer. */
void tc_version1_tidy(const tc_database *database, const tc_context *context);
