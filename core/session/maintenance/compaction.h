/* Runs the merges that store/compaction/picker.h chooses. */
#pragma once
#include "store/compaction/picker.h"
#include "store/database.h"

/* Runs one job on the table, unless none is due or another is rewriting it. Sets *has_run if the
 * caller should look for more. */
TC_MUST_CHECK tc_status tc_compact_table(tc_database *database, tc_context *context, uint64_t table,
                                         int64_t now, tc_compaction_limits limits, bool *has_run,
                                         tc_error *err);

/* OPTIMIZE: flushes the table, and makes each of its places one sorted run. It commits job by job,
 * and deletes what each replaces, unless a snapshot still sees that. */
TC_MUST_CHECK tc_status tc_optimize_table(tc_database *database, tc_context *context,
                                          uint64_t table, tc_bounds_encoding encoding,
                                          tc_error *err);
