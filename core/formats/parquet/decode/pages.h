/* The pages of one column chunk, read through a window that holds a page or a few. */
#pragma once
#include "formats/parquet/decode/decompressor.h"
#include "formats/parquet/metadata/footer.h"
#include "formats/parquet/metadata/page_header.h"
#include "formats/source/input.h"

/* Start with the first three members set and the rest zero. */
typedef struct {
    tc_input_reader *file;
    tc_parquet_decompressor *decompressor;
    size_t step; /* the least that is worth a read */

    const tc_input *input;
    int64_t codec;
    uint64_t at, end;    /* of the next header, and of the chunk. The caller may raise `at`. */
    uint64_t wanted_end; /* nothing past it is read ahead. The caller may set it. */

    uint8_t *window;
    size_t window_capacity, window_length;
    uint64_t window_offset;
    tc_parquet_room room;
} tc_parquet_pages;

void tc_parquet_pages_start(tc_parquet_pages *pages, const tc_input *input,
                            const tc_parquet_chunk *chunk);
void tc_parquet_pages_release(tc_parquet_pages *pages);

/* Fills the window now. It uses neither the decompressor nor anything else that is shared. */
TC_MUST_CHECK tc_status tc_parquet_pages_prefetch(tc_parquet_pages *pages, tc_error *err);

/* Reads a header, and moves past its page. Ends the life of the previous page's bytes. */
TC_MUST_CHECK tc_status tc_parquet_pages_next(tc_parquet_pages *pages,
                                              tc_parquet_page_header *header, tc_error *err);

/* The bytes of that page, followed by TC_PADDING readable ones. Only version 2 has its levels
 * apart from the body. */
TC_MUST_CHECK tc_status tc_parquet_pages_load(tc_parquet_pages *pages,
                                              const tc_parquet_page_header *header,
                                              tc_byte_range *levels, tc_byte_range *body,
                                              tc_error *err);
