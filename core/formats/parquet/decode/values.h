/* The values of one page, in any encoding, as physical values (see tc_parquet_physical_width). */
#pragma once
#include "formats/parquet/decode/delta.h"
#include "formats/parquet/decode/rle.h"
#include "formats/parquet/metadata/column_type.h"

/* The most values that are decoded at once, so that they stay in the first-level cache. */
#define TC_PARQUET_STEP 1024

/* Start with {.previous.memory = budget}, and release that buffer in the end. */
typedef struct {
    const tc_parquet_column *column;
    int64_t encoding;
    tc_byte_range bytes;
    tc_rle_decoder runs; /* booleans, or the indexes into a dictionary */
    tc_delta_decoder deltas, prefixes;
    size_t taken;       /* of BYTE_STREAM_SPLIT */
    tc_buffer previous; /* of DELTA_BYTE_ARRAY */
} tc_parquet_values;

/* The bytes are followed by TC_PADDING readable ones. */
TC_MUST_CHECK tc_status tc_parquet_values_open(tc_parquet_values *values,
                                               const tc_parquet_column *column, int64_t encoding,
                                               tc_byte_range bytes, tc_error *err);

static inline bool tc_parquet_values_are_indexes(const tc_parquet_values *values)
{
    return values->encoding == TC_PARQUET_RLE_DICTIONARY ||
           values->encoding == TC_PARQUET_PLAIN_DICTIONARY;
}

/* Not for indexes, which are read from `runs`. Long strings borrow from the page or `arena`. */
TC_MUST_CHECK tc_status tc_parquet_values_read(tc_parquet_values *values, size_t count,
                                               tc_arena *arena, void *out, tc_error *err);

TC_MUST_CHECK tc_status tc_parquet_fail_values(tc_error *err);
