/* Shuffled rows as bytes. Times and plain numbers are packed as in stored pages. That costs about
 * the processor time that sending fewer bytes saves, and leaves the network a fraction of the load.
 */
#pragma once
#include "data/batch/builder.h"

/* At least as many bytes as the rows will take. */
size_t tc_packed_rows_bound(const tc_batch *rows);

/* Both work as their namesakes in data/batch/batch_codec.h do. */
void tc_packed_rows_encode(const tc_batch *rows, tc_buffer *out);
TC_MUST_CHECK tc_status tc_packed_rows_decode(const void *bytes, size_t length, tc_builder *out,
                                              size_t *used, tc_error *err);
