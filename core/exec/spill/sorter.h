/* External merge sort of any number of rows within the memory budget. Each lane sorts runs into
 * a spool, and the runs are then merged. Equal rows come in any order. */
#pragma once
#include "data/batch/order.h"
#include "exec/spill/spool.h"

typedef struct tc_sorter tc_sorter;

/* `lanes` threads may add at once. Rows after the first `wanted` may be left out. The schema and
 * the ordering must outlive it. Caller owns *out. */
TC_MUST_CHECK tc_status tc_sorter_create(tc_context *context, const tc_schema *schema,
                                         tc_ordering ordering, unsigned lanes, uint64_t wanted,
                                         tc_sorter **out, tc_error *err);
/* Accepts NULL. */
void tc_sorter_destroy(tc_sorter *sorter);

TC_MUST_CHECK tc_status tc_sorter_add(tc_sorter *sorter, unsigned lane, const tc_batch *rows,
                                      tc_error *err);

/* The rows in order, as a sealed spool that the caller owns. `schema`, which must outlive it, is
 * the sorter's or that of its first columns. Only destroy may follow. */
TC_MUST_CHECK tc_status tc_sorter_finish(tc_sorter *sorter, const tc_schema *schema,
                                         unsigned threads, tc_spool **out, tc_error *err);
