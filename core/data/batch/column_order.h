/* The ordering of rows by their leading columns, as keys and payloads are sorted. */
#pragma once
#include "data/batch/order.h"

/* By columns 0 to count - 1 in turn: ascending, with NULLs last. The keys live in `arena`. */
TC_MUST_CHECK tc_status tc_ordering_by_columns(size_t count, tc_arena *arena, tc_ordering *out,
                                               tc_error *err);
