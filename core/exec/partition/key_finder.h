/* Finds keys, and where they change, among rows that are ordered by them. Single-threaded. */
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

/* A row of a batch that has only key columns. */
typedef struct {
    const tc_batch *keys;
    size_t row;
} tc_wanted_key;

/* Both move *place on to the first of the places before `limit` whose key is not less than the
 * wanted one, and say whether it is that key. The time grows with the logarithm of the distance. */
TC_MUST_CHECK tc_status tc_key_finder_seek(tc_key_finder *finder, tc_wanted_key wanted,
                                           uint64_t limit, uint64_t *place, bool *found,
                                           tc_error *err);
/* Place i has the row order[i] of `keys`. */
bool tc_keys_seek(const tc_batch *keys, const uint32_t *order, tc_wanted_key wanted, size_t limit,
                  size_t *place);
