/* Snappy's block format, which is not its framed one. The library is loaded on first use. */
#pragma once
#include "base/error.h"

/* The length of the data in a block. TC_ERR_DATA if the block is too short to hold what it claims,
 * so the result is at most 22 times `length`, and safe to allocate. */
TC_MUST_CHECK tc_status tc_snappy_length(const void *block, size_t length, size_t *out,
                                         tc_error *err);

/* TC_ERR_DATA unless the block is sound and holds exactly `out_length` bytes. */
TC_MUST_CHECK tc_status tc_snappy_decompress(const void *block, size_t length, void *out,
                                             size_t out_length, tc_error *err);
