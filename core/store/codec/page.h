/* A page: up to TC_PAGE_ROWS values of one column as bytes, which need nothing else to be read. */
#pragma once
#include "data/batch/builder.h"

#define TC_PAGE_ROWS 1024
#define TC_PAGE_MAX_BYTES ((size_t)1 << 30)

static inline size_t tc_pages_for(size_t rows)
{
    return (rows + TC_PAGE_ROWS - 1) / TC_PAGE_ROWS;
}

/* Appends the first `rows` values, at least 1. */
TC_MUST_CHECK tc_status tc_page_encode(const tc_vector *values, size_t rows, tc_buffer *out,
                                       tc_error *err);

/* Fills `rows` reserved rows of a column from `row` on; long strings go to the builder. The bytes
 * are not trusted, and are followed by TC_PADDING readable ones. Malformed ones give TC_ERR_DATA.
 */
TC_MUST_CHECK tc_status tc_page_decode(const void *bytes, size_t length, size_t rows,
                                       tc_builder *out, size_t column, size_t row, tc_error *err);
/* The same for bytes that lie among the builder's strings, so that long strings can stay there. */
TC_MUST_CHECK tc_status tc_page_decode_kept(const void *bytes, size_t length, size_t rows,
                                            tc_builder *out, size_t column, size_t row,
                                            tc_error *err);
