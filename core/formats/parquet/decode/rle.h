/* Parquet's hybrid of run-length encoding and bit packing, which holds levels, the indexes into
 * dictionaries, and booleans. It may read up to TC_PADDING bytes past the end. */
#pragma once
#include "formats/parquet/bytes.h"

typedef struct {
    tc_byte_range bytes; /* after the current run */
    unsigned width;      /* in bits, up to 32 */
    uint64_t left;       /* of the current run */
    uint32_t repeated;
    const uint8_t *packed; /* NULL in a run of one value */
    uint64_t taken;        /* of the packed values */
    bool is_high_bit_first;
} tc_rle_decoder;

static inline tc_rle_decoder tc_rle_open(tc_byte_range bytes, unsigned width)
{
    return (tc_rle_decoder){.bytes = bytes, .width = width};
}

/* One packed run without a header: PLAIN booleans, or with the high bit first BIT_PACKED levels.
 * The width is not 0. */
tc_rle_decoder tc_rle_open_packed(tc_byte_range bytes, unsigned width, bool is_high_bit_first);

/* False if there are fewer. */
bool tc_rle_read(tc_rle_decoder *decoder, size_t count, uint32_t *out);
/* If a run of one value comes next, takes up to `most` of it. Returns how many, and else 0. */
size_t tc_rle_take_run(tc_rle_decoder *decoder, size_t most, uint32_t *value);
