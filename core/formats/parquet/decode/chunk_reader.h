/* The rows of one column chunk, as vectors. Single-threaded. */
#pragma once
#include "formats/parquet/decode/pages.h"
#include "formats/parquet/decode/values.h"
#include "formats/parquet/metadata/page_index.h"

/* Values with their NULL flags, which grow. */
typedef struct {
    char *values;
    uint8_t *nulls; /* set only while has_nulls */
    bool has_nulls;
    size_t count, kept; /* the first `kept` borrow from no page */
    size_t value_bytes, null_bytes;
} tc_parquet_cells;

typedef struct {
    tc_parquet_pages pages;
    const tc_parquet_column *column;
    const tc_parquet_chunk *chunk;
    uint64_t row, rows; /* the next one, and those of the chunk */

    tc_arena chunk_arena; /* the dictionary and the offset index */
    tc_parquet_cells dictionary;
    bool has_dictionary;
    bool has_locations;
    tc_parquet_page_walk locations;

    /* The current page. */
    uint64_t page_left; /* levels that are not decoded yet */
    tc_rle_decoder definitions, repetitions;
    tc_parquet_values values;
    /* Of a list: levels that were decoded to find where a row ends. */
    uint32_t *levels; /* TC_PARQUET_STEP definition levels, then as many repetition levels */
    size_t level_at, level_count;

    tc_arena strings; /* of the last vector */
    tc_parquet_cells cells, elements;
} tc_parquet_chunk_reader;

/* `pages` is set up as its type says. */
void tc_parquet_chunk_reader_init(tc_parquet_chunk_reader *reader, tc_parquet_pages pages);
/* Accepts a zeroed one. */
void tc_parquet_chunk_reader_release(tc_parquet_chunk_reader *reader);

/* Borrows all three until the next start. */
void tc_parquet_chunk_reader_start(tc_parquet_chunk_reader *reader, const tc_input *input,
                                   const tc_parquet_column *column, const tc_parquet_chunk *chunk,
                                   uint64_t rows);

/* Goes forward to row `first`, and reads ahead no further than the rows before `end` need. */
TC_MUST_CHECK tc_status tc_parquet_chunk_reader_seek(tc_parquet_chunk_reader *reader,
                                                     uint64_t first, uint64_t end, tc_error *err);

/* The next rows, which the chunk has, lent until the next call. */
TC_MUST_CHECK tc_status tc_parquet_chunk_reader_read(tc_parquet_chunk_reader *reader, size_t rows,
                                                     tc_vector *out, tc_error *err);

/* Reads part of a file into `arena`. */
TC_MUST_CHECK tc_status tc_parquet_read_extent(tc_input_reader *file, const tc_input *input,
                                               tc_parquet_extent extent, tc_arena *arena,
                                               tc_byte_range *out, tc_error *err);
