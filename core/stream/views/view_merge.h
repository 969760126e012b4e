/* What flushes and compaction do to the states of a view, in place of sorting them. */
#pragma once
#include "data/source.h"
#include "store/catalog/version.h"

/* Merges the rows that have the same keys, and gives them in key order. They are from one of the
 * version's tables of states. Takes `states`, also on failure. Caller owns *out. */
TC_MUST_CHECK tc_status tc_view_merge_open(const tc_version *version, uint64_t table,
                                           tc_context *context, tc_source *states, tc_source **out,
                                           tc_error *err);
