/* Comparing and sorting the rows of a batch. */
#pragma once
#include "data/batch.h"

typedef struct {
    uint32_t column;
    bool descending;
    bool nulls_first;
} tc_sort_key;

typedef struct {
    size_t count;
    const tc_sort_key *keys;
} tc_ordering;

int tc_rows_compare(tc_ordering ordering, const tc_batch *a, size_t a_row, const tc_batch *b,
                    size_t b_row);
bool tc_rows_are_ordered(tc_ordering ordering, const tc_batch *rows);

/* Room for sorting, kept between sorts. Start with {.memory = budget}. Single-threaded. */
typedef struct {
    tc_memory *memory;
    void *storage;
    size_t capacity;
} tc_order_scratch;

#define TC_ORDER_BYTES_PER_ROW 28

/* A stable sort: (*order)[i] is the row that belongs at i, until the scratch is next used.
 * Rows in a few ordered runs are merged rather than sorted. */
TC_MUST_CHECK tc_status tc_rows_order(tc_ordering ordering, const tc_batch *rows,
                                      tc_order_scratch *scratch, const uint32_t **order,
                                      tc_error *err);
void tc_order_scratch_release(tc_order_scratch *scratch);
