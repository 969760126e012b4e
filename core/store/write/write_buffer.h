/* A write buffer: one thread's rows that wait to become segments, grouped by partition and shard.
 * Single-threaded. */
#pragma once
#include "data/batch/key_table.h"
#include "store/table/placement.h"

/* Rows [first, first + count) of a write buffer. */
typedef struct {
    tc_place place;
    uint64_t position; /* of the batch that they came in */
    const tc_batch *rows;
    uint32_t first, count;
} tc_write_buffer_run;

typedef struct {
    const tc_table_definition *definition;
    size_t expected_rows; /* room for these is taken at once, when the load proves large */
    tc_builder rows;
    tc_write_buffer_run *runs; /* in the order of the rows */
    size_t run_count, run_capacity;
    tc_key_table *partitions;
    struct tc_write_buffer_scratch *scratch;
} tc_write_buffer;

/* The write buffer must not move afterwards. Release is safe after a failure, and when zeroed. */
TC_MUST_CHECK tc_status tc_write_buffer_init(tc_write_buffer *buffer, tc_memory *memory,
                                             const tc_table_definition *definition,
                                             size_t expected_rows, tc_error *err);
void tc_write_buffer_release(tc_write_buffer *buffer);

/* Positions never fall. Refuses a NULL in a NOT NULL column. */
TC_MUST_CHECK tc_status tc_write_buffer_add(tc_write_buffer *buffer, uint64_t position,
                                            const tc_batch *rows, tc_error *err);
size_t tc_write_buffer_bytes(const tc_write_buffer *buffer);

/* How many runs there are up to and including a position. */
size_t tc_write_buffer_runs_through(const tc_write_buffer *buffer, uint64_t position);
/* Forgets the first runs. */
TC_MUST_CHECK tc_status tc_write_buffer_drop(tc_write_buffer *buffer, size_t runs, tc_error *err);

/* Uses only the definition's name, schema and NOT NULL columns. */
TC_MUST_CHECK tc_status tc_check_not_null(const tc_table_definition *definition,
                                          const tc_batch *rows, tc_error *err);
