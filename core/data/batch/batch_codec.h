/* Batches as bytes, for spill files, the network and the WAL, whose version covers this form. */
#pragma once
#include "data/batch/builder.h"

/* Both append to `out`; check it afterwards. Neither writes the types. */
void tc_vector_encode(const tc_vector *vector, size_t rows, tc_buffer *out);
void tc_batch_encode(const tc_batch *batch, tc_buffer *out);

/* The bytes need no alignment and are not trusted. Long strings stay borrowed from them. */

/* Fills the first `rows` reserved rows of a column. *used is the number of bytes read. */
TC_MUST_CHECK tc_status tc_vector_decode(const void *bytes, size_t length, size_t rows,
                                         tc_builder *out, size_t column, size_t *used,
                                         tc_error *err);
/* Replaces the contents of *out, which has the batch's types. At most TC_BATCH_ROWS rows. */
TC_MUST_CHECK tc_status tc_batch_decode(const void *bytes, size_t length, tc_builder *out,
                                        size_t *used, tc_error *err);
