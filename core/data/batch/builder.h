/* A batch that owns its memory and grows. Single-threaded. Growing moves the vectors. */
#pragma once
#include "data/value.h"

typedef struct {
    tc_batch batch;
    size_t capacity;  /* rows */
    tc_arena strings; /* the bytes of long strings */
    void *storage;
} tc_builder;

/* Takes only the types from `schema`. Release is safe after a failure, and on a zeroed builder. */
TC_MUST_CHECK tc_status tc_builder_init(tc_builder *builder, tc_memory *memory,
                                        const tc_schema *schema, tc_error *err);
void tc_builder_release(tc_builder *builder);
/* Drops the rows and keeps the room. */
void tc_builder_clear(tc_builder *builder);
/* What the rows use, long strings included. */
size_t tc_builder_bytes(const tc_builder *builder);

/* Whole rows. Long strings are copied. */
TC_MUST_CHECK tc_status tc_builder_append(tc_builder *builder, const tc_batch *rows, size_t first,
                                          size_t count, tc_error *err);
TC_MUST_CHECK tc_status tc_builder_append_picked(tc_builder *builder, const tc_batch *rows,
                                                 const uint32_t *picks, size_t count,
                                                 tc_error *err);
TC_MUST_CHECK tc_status tc_builder_append_values(tc_builder *builder, const tc_value *row,
                                                 tc_error *err);
/* Replaces the contents with the picked rows. Long strings stay borrowed from `rows`. */
TC_MUST_CHECK tc_status tc_builder_select(tc_builder *builder, const tc_batch *rows,
                                          const uint32_t *picks, size_t count, tc_error *err);

/* Column by column: reserve, write each cell once (directly, or with the calls below), then set
 * batch.rows. Reserving keeps only the first batch.rows rows. */
TC_MUST_CHECK tc_status tc_builder_reserve(tc_builder *builder, size_t rows, tc_error *err);
/* The column's NULL flags for all reserved rows, all 0 when first asked for. */
uint8_t *tc_builder_nulls(tc_builder *builder, size_t column);
void tc_builder_put_null(tc_builder *builder, size_t column, size_t row);
/* Copies `count` cells to the rows from `row`: from[picks[i]], or from[i] without picks. */
TC_MUST_CHECK tc_status tc_builder_put(tc_builder *builder, size_t column, size_t row,
                                       const tc_vector *from, const uint32_t *picks, size_t count,
                                       tc_error *err);
/* The same, but long strings stay borrowed. */
void tc_builder_put_borrowed(tc_builder *builder, size_t column, size_t row, const tc_vector *from,
                             const uint32_t *picks, size_t count);
/* Copies from[from_row] to `count` rows. */
TC_MUST_CHECK tc_status tc_builder_fill(tc_builder *builder, size_t column, size_t row,
                                        const tc_vector *from, size_t from_row, size_t count,
                                        tc_error *err);
