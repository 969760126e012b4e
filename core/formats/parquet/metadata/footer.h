/* The footer of a Parquet file: its schema and its row groups. A row group's chunks are parsed only
 * when they are asked for, so a footer takes little more memory than its bytes. */
#pragma once
#include "formats/parquet/metadata/schema.h"

#define TC_PARQUET_MOST_GROUP_ROWS UINT32_MAX

typedef struct {
    uint64_t rows;
    const uint8_t *chunks; /* where their list starts in the footer */
} tc_parquet_row_group;

typedef struct {
    tc_byte_range bytes;
    uint64_t offset; /* in the file; all pages lie before it */
    tc_parquet_schema schema;
    tc_parquet_row_group *groups;
    size_t group_count;
} tc_parquet_footer;

/* Of a chunk or a page. */
typedef struct {
    tc_byte_range min, max;        /* in PLAIN encoding, without a length; `at` is NULL if absent */
    bool is_signed_order;          /* the old fields, which compare everything as signed */
    int64_t null_count, nan_count; /* negative if unknown */
} tc_parquet_statistics;

typedef struct {
    uint64_t offset, length; /* within the file; the length is 0 if it is absent */
} tc_parquet_extent;

typedef struct {
    tc_parquet_extent pages, offset_index, column_index;
    int64_t codec;
    uint64_t values, uncompressed_bytes; /* only claims */
    tc_parquet_statistics statistics;
} tc_parquet_chunk;

/* The result borrows the bytes, and is allocated in `arena`. Row groups without rows are left out.
 */
TC_MUST_CHECK tc_status tc_parquet_footer_parse(tc_byte_range bytes, uint64_t offset,
                                                tc_arena *arena, tc_parquet_footer *out,
                                                tc_error *err);

/* Fills in a chunk for each leaf of the schema. */
TC_MUST_CHECK tc_status tc_parquet_footer_chunks(const tc_parquet_footer *footer, size_t group,
                                                 tc_parquet_chunk *out, tc_error *err);
