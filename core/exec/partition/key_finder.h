/* Finds where the keys change in a spool that is ordered by them. Single-threaded. */
#pragma once
#include "data/batch/builder.h"
#include "data/batch/order.h"
#include "exec/spill/spool.h"

typedef struct {
    tc_spool_reader *reader; /* of the key columns */
    tc_builder key;
} tc_key_finder;

/* For a zeroed finder. Release is safe after a failure. */
TC_MUST_CHECK tc_status tc_key_finder_init(tc_key_finder *finder, tc_memory *memory,
                                           const tc_spool *spool, const tc_schema *keys,
                                           const uint32_t *columns, tc_error *err);
void tc_key_finder_release(tc_key_finder *finder);

/* Leaves the key of `row` in the finder, and finds the end of its rows, at most `limit`. */
TC_MUST_CHECK tc_status tc_key_finder_find_end(tc_key_finder *finder, tc_ordering ordering,
                                               uint64_t row, uint64_t limit, uint64_t *end,
                                               tc_error *err);
