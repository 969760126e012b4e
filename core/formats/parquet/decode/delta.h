/* The encoding DELTA_BINARY_PACKED: a first value, then blocks of differences. A block has its
 * least difference, and miniblocks that pack what each difference adds to that. Sums wrap around.
 * It may read up to TC_PADDING bytes past the end. */
#pragma once
#include "formats/parquet/bytes.h"

typedef struct {
    tc_byte_range bytes; /* after the current miniblock */
    uint64_t miniblocks, miniblock_values;
    uint64_t unopened; /* the values after the current miniblock */
    bool is_at_first;
    uint64_t last, least_delta;
    tc_byte_range widths; /* of the block's later miniblocks */
    const uint8_t *packed;
    unsigned width;
    uint64_t taken, left; /* of the miniblock */
} tc_delta_decoder;

/* These are false if the bytes are malformed or hold too few values. */
bool tc_delta_open(tc_delta_decoder *decoder, tc_byte_range bytes);
bool tc_delta_read(tc_delta_decoder *decoder, size_t count, uint64_t *out);
/* Opens it, and takes all its bytes from the range. */
bool tc_delta_take(tc_delta_decoder *decoder, tc_byte_range *bytes);
