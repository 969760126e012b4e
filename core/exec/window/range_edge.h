/* One end of a RANGE frame that has an offset. */
#pragma once
#include "exec/window/rows.h"

typedef struct tc_range_edge tc_range_edge;

/* The bound may also be CURRENT ROW. *out is allocated in the rows' arena. */
TC_MUST_CHECK tc_status tc_range_edge_create(tc_window_rows *rows, const tc_frame_bound *bound,
                                             bool is_end, tc_range_edge **out, tc_error *err);
/* For each of `count` rows from `first`: the first row of its frame, or the first row after it.
 * Rows come in order, and row 0 begins a partition. */
TC_MUST_CHECK tc_status tc_range_edge_find(tc_range_edge *edge, uint64_t first, size_t count,
                                           uint64_t *out, tc_error *err);
