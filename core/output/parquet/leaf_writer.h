/* Encodes and compresses column chunks. Single-threaded. */
#pragma once
#include "data/batch/key_table.h"
#include "output/parquet/statistics.h"

typedef struct {
    uint64_t offset; /* from the start of the chunk */
    uint32_t bytes;  /* with its header */
    uint64_t first_row;
} tc_page_location;

/* What the footer must say of a chunk, apart from where it is. Start with both buffers' budgets. */
typedef struct {
    uint64_t bytes, uncompressed_bytes, levels;
    int encoding;
    tc_page_location *pages; /* of data; the dictionary comes before them */
    size_t page_count, page_capacity;
    tc_buffer statistics, column_index; /* Thrift structs; the second may be empty */
} tc_leaf_summary;

void tc_leaf_summary_release(tc_leaf_summary *summary);

typedef struct tc_leaf_writer tc_leaf_writer;

/* Caller owns *out, also after a failure. */
TC_MUST_CHECK tc_status tc_leaf_writer_create(tc_memory *memory, tc_leaf_writer **out,
                                              tc_error *err);
/* Accepts NULL. */
void tc_leaf_writer_destroy(tc_leaf_writer *writer);

/* Appends the pages of at least one row to `out`, and replaces the contents of *summary. */
TC_MUST_CHECK tc_status tc_leaf_writer_write(tc_leaf_writer *writer, const tc_leaf_type *type,
                                             const tc_vector *column, size_t rows, tc_buffer *out,
                                             tc_leaf_summary *summary, tc_error *err);
