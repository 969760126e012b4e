/* A write buffer: one thread's rows that wait to become segments, grouped by partition and shard.
 * Single-threaded. */
#pragma once
#include "data/key_table.h"
#include "store/placement.h"

/* Rows [first, first + count) of a write buffer. */
typedef struct {
    tc_place place;
    uint64_t position; /* of the batch that they came in */
    const tc_batch *rows;
    uint32_t first, count;
} tc_intake_run;

typedef struct {
    const tc_table_definition *definition;
    size_t expected_rows; /* room for these is taken at once, when the load proves large */
    tc_builder rows;
    tc_intake_run *runs; /* in the order of the rows */
    size_t run_count, run_capacity;
    tc_key_table *partitions;
    struct tc_intake_scratch *scratch;
} tc_intake;

/* The write buffer must not move afterwards. Release is safe after a failure, and when zeroed. */
TC_MUST_CHECK tc_status tc_intake_init(tc_intake *intake, tc_memory *memory,
                                       const tc_table_definition *definition, size_t expected_rows,
                                       tc_error *err);
void tc_intake_release(tc_intake *intake);

/* Positions never fall. Refuses a NULL in a NOT NULL column. */
TC_MUST_CHECK tc_status tc_intake_add(tc_intake *intake, uint64_t position, const tc_batch *rows,
                                      tc_error *err);
size_t tc_intake_bytes(const tc_intake *intake);

/* How many runs there are up to and including a position. */
size_t tc_intake_runs_through(const tc_intake *intake, uint64_t position);
/* Forgets the first runs. */
TC_MUST_CHECK tc_status tc_intake_drop(tc_intake *intake, size_t runs, tc_error *err);

/* Uses only the definition's name, schema and NOT NULL columns. */
TC_MUST_CHECK tc_status tc_check_not_null(const tc_table_definition *definition,
                                          const tc_batch *rows, tc_error *err);
