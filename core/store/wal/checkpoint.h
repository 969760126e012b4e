/* Writing a version as a new log. Private to this layer. */
#pragma once
#include "store/catalog/version.h"
#include "store/database.h"

/* Under the WAL lock: replaces the log by one that holds the version, as the next generation. The
 * caller then reloads it. */
TC_MUST_CHECK tc_status tc_checkpoint_write(tc_database *database, const tc_context *context,
                                            const tc_version *version, tc_error *err);

/* The name in the folder of replaced logs of the one that begins with this generation. */
tc_segment_name tc_replaced_log_name(int64_t generation);
