/* Parquet's encodings of integers, appended to a buffer. formats/parquet/decode describes them. */
#pragma once
#include "base/buffer.h"

/* The hybrid of runs and bit packing, without a length. */
void tc_rle_append(tc_buffer *out, const uint32_t *values, size_t count, unsigned width);
/* The same for `count` times one value. */
void tc_rle_append_run(tc_buffer *out, uint32_t value, size_t count, unsigned width);

/* DELTA_BINARY_PACKED, of signed integers that have 4 or 8 bytes. */
void tc_delta_append(tc_buffer *out, const void *values, size_t width, size_t count);
