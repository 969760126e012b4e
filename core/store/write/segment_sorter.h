/* Gathers the rows of one segment from the write buffers, and sorts them in the table's order.
 * Single-threaded. */
#pragma once
#include "store/write/write_buffer.h"

typedef struct tc_segment_sorter tc_segment_sorter;

/* The memory that it needs for each row, beside two copies of the row. */
#define TC_SEGMENT_SORTER_BYTES_PER_ROW (TC_ORDER_BYTES_PER_ROW + 2 * sizeof(uint32_t))

/* Caller owns *out. */
TC_MUST_CHECK tc_status tc_segment_sorter_create(tc_memory *memory,
                                                 const tc_table_definition *definition,
                                                 tc_segment_sorter **out, tc_error *err);
/* Accepts NULL. */
void tc_segment_sorter_destroy(tc_segment_sorter *sorter);

/* Gathers `count` rows of the runs, starting at row `skipped` of the first run.
 * *out is lent until the following call, and borrows long strings from the runs. */
TC_MUST_CHECK tc_status tc_segment_gather(tc_segment_sorter *sorter,
                                          const tc_write_buffer_run *runs, size_t skipped,
                                          size_t count, const tc_batch **out, tc_error *err);
/* The same, and sorts them. The sort is stable. */
TC_MUST_CHECK tc_status tc_segment_sort(tc_segment_sorter *sorter, const tc_write_buffer_run *runs,
                                        size_t skipped, size_t count, const tc_batch **out,
                                        tc_error *err);
