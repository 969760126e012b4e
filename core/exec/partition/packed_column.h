/* One column in a few bytes a row. Any row can be read without the others. */
#pragma once
#include "data/batch/builder.h"

typedef struct {
    tc_vector plain;      /* the column, unless it is packed; its type in any case */
    const uint8_t *bytes; /* NULL unless it is packed */
    uint32_t length;
    uint32_t nulls_at; /* where its NULL bits start in the bytes; 0 if it has none */
} tc_packed_column;

bool tc_type_can_be_packed(tc_type type);
/* The most bytes that so many rows take when packed. */
size_t tc_packed_column_bound(size_t rows);
/* Packs the rows into `out`, which the result borrows. With `is_tight`, values take just the bits
 * that they need instead of whole bytes. */
tc_packed_column tc_column_pack(const tc_vector *column, size_t rows, bool is_tight, uint8_t *out);
/* For bytes from another process: whether reading any row stays within them. */
bool tc_packed_column_is_well_formed(const tc_packed_column *column, size_t rows);

/* Neighbouring rows of a packed batch. */
typedef struct {
    const tc_packed_column *columns;
    uint32_t first, count;
} tc_packed_slice;

/* Writes one column of the slices after out's last row, into room that is reserved. Long strings
 * stay borrowed. */
void tc_packed_slices_read(const tc_packed_slice *slices, size_t count, size_t column,
                           tc_builder *out);
