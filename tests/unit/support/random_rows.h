/* Seeded tables that are rich in ties, NULLs and awkward values. */
#pragma once
#include "data/batch/builder.h"
#include "data/batch/order.h"

#define RANDOM_COLUMNS 6

/* Some columns of several types, and last the row's number as a BIGINT. */
extern const tc_schema random_schema;

/* Cells take about `variety` different values. The caller releases *out. */
void random_rows(uint64_t *seed, size_t count, uint64_t variety, tc_builder *out);
/* One to four keys, written to `keys`; none is the row's number. */
tc_ordering random_ordering(uint64_t *seed, tc_sort_key keys[4]);
/* The row numbers in a stable order, found by qsort. The caller frees them. */
uint32_t *reference_order(tc_ordering ordering, const tc_batch *rows);
bool same_row(const tc_batch *a, size_t a_row, const tc_batch *b, size_t b_row);
