/* ORDER BY a column with a LIMIT, over a stored table. A look at the pages with the best bounds
 * finds `wanted` rows, and the last of them is a cutoff: the scan skips the partitions, segments
 * and pages that hold only rows which sort after it. Rows that tie with it are kept, in the order
 * of the scan, so later keys and the stable sort decide as they would without it. */
#pragma once
#include "plan/plan.h"

/* For a sort with TC_PATH_TOP_N: opens its input over a split of the table, less rows that cannot
 * be wanted. `arena` must outlive *out, which the caller owns. It is NULL if none can be skipped.
 * The cutoff is the same however the table is divided among workers. */
TC_MUST_CHECK tc_status tc_top_n_open(tc_context *context, const tc_plan *sort, tc_split split,
                                      tc_arena *arena, tc_source **out, tc_error *err);
