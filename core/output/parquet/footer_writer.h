/* Gathers what follows the row groups of a Parquet file: the page indexes, then the footer. */
#pragma once
#include "output/parquet/leaf_writer.h"

/* Set it up with tc_footer_writer_start. */
typedef struct {
    const tc_leaf_type *columns;
    size_t width;
    uint64_t offset; /* where the next row group starts */
    uint64_t rows;
    tc_buffer column_indexes, offset_indexes, chunk_metadata; /* Thrift structs, end to end */
    struct tc_written_chunk *chunks;                          /* group by group */
    size_t chunk_count, chunk_capacity;
} tc_footer_writer;

/* Borrows the columns. */
tc_footer_writer tc_footer_writer_start(tc_memory *memory, const tc_leaf_type *columns,
                                        size_t width);
void tc_footer_writer_release(tc_footer_writer *footer);

/* For a row group that was written: a summary for each column. */
TC_MUST_CHECK tc_status tc_footer_writer_add(tc_footer_writer *footer, uint64_t rows,
                                             const tc_leaf_summary *chunks, tc_error *err);
/* Writes the rest of the file, at its current offset. */
TC_MUST_CHECK tc_status tc_footer_writer_finish(const tc_footer_writer *footer, const tc_file *file,
                                                tc_error *err);
