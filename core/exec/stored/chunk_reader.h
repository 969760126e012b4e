/* Reads a partition's runs by row number, a chunk at a time, and keeps the latest chunks.
 * Single-threaded. Columns are numbered as in the payload. */
#pragma once
#include "exec/stored/sorted_runs.h"
#include "exec/table_functions/table_function.h"

/* The partition's rows [first, end), which follow `skipped` others in `pages`. */
typedef struct tc_loaded_chunk {
    uint64_t first, end;
    size_t skipped;
    tc_builder pages;
    bool *has_column;
} tc_loaded_chunk;

/* How many chunks of such rows a reader keeps, at most. */
size_t tc_chunk_reader_allowance(const tc_context *context, const tc_table_call_binding *binding,
                                 const tc_schema *input);

/* Caller owns *out, which the runs must outlive. */
TC_MUST_CHECK tc_status tc_chunk_reader_create(tc_sorted_runs *runs, tc_chunk_reader **out,
                                               tc_error *err);
/* Accepts NULL. */
void tc_chunk_reader_destroy(tc_chunk_reader *reader);

/* Turns to the partition that has these runs. */
void tc_chunk_reader_turn(tc_chunk_reader *reader, const tc_sorted_run *runs, size_t count);

/* The chunk that holds `row`, with the time and the columns [column, end), lent until the next. */
TC_MUST_CHECK tc_status tc_chunk_reader_load(tc_chunk_reader *reader, uint64_t row, uint32_t column,
                                             uint32_t end, const tc_loaded_chunk **out,
                                             tc_error *err);
/* The time range and statistics of the chunk that holds `row`, without reading its values. */
TC_MUST_CHECK tc_status tc_chunk_reader_peek(tc_chunk_reader *reader, uint64_t row, uint32_t column,
                                             tc_chunk_view *out, tc_error *err);

const tc_schema *tc_chunk_reader_schema(const tc_chunk_reader *reader);
/* How many chunks it keeps, and how many loads have had to read so far. */
size_t tc_chunk_reader_capacity(const tc_chunk_reader *reader);
uint64_t tc_chunk_reader_loads(const tc_chunk_reader *reader);
