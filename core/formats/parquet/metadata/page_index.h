/* The page index of a column chunk: where its data pages are, and their statistics. Both parts are
 * walked in place, a page at a time. */
#pragma once
#include "formats/parquet/metadata/footer.h"

/* An OffsetIndex. */
typedef struct {
    tc_thrift in;
    size_t left;
    uint64_t chunk_end, rows;
    /* The current page, and the next. After the last page come the ends of the chunk. */
    uint64_t offset, first_row, next_offset, next_row;
} tc_parquet_page_walk;

/* These are false if the index is malformed. */

/* Starts before the first page: the current one has no rows, and holds the dictionary if any. */
bool tc_parquet_page_walk_open(tc_parquet_page_walk *walk, tc_byte_range index,
                               const tc_parquet_chunk *chunk, uint64_t rows);
/* Only while next_row is below the number of rows. */
bool tc_parquet_page_walk_next(tc_parquet_page_walk *walk);

/* A ColumnIndex, which is a list for each kind of fact. */
typedef struct {
    struct {
        tc_thrift in;
        tc_thrift_type type;
    } null_pages, mins, maxes, null_counts, nan_counts;
} tc_parquet_statistics_walk;

bool tc_parquet_statistics_walk_open(tc_parquet_statistics_walk *walk, tc_byte_range index,
                                     size_t pages);
bool tc_parquet_statistics_walk_next(tc_parquet_statistics_walk *walk, tc_parquet_statistics *out);

static inline tc_status tc_parquet_fail_index(tc_error *err)
{
    return tc_parquet_fail_damaged("a page index is malformed", err);
}
