/* What distinguishes two versions of a stored table, found from their lists of segments. */
#pragma once
#include "stream/bind_context.h"

/* Scans of the segments that only the earlier version has, and of those that only the later has. A
 * row that merely moved to another segment is in both. */
typedef struct {
    const tc_plan *gone, *come;
    uint64_t gone_rows;
} tc_table_diff;

/* The tables must outlive the plans. */
TC_MUST_CHECK tc_status tc_table_diff_of(tc_bind_context *binding, const tc_stored_table *before,
                                         const tc_stored_table *after, tc_table_diff *out);
