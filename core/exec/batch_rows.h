/* The size of the batches that an operator makes. */
#pragma once
#include "data/batch/builder.h"

/* As tc_schema_batch_rows, but fewer where strings are long. Their length is taken from the rows
 * in `sample`, which must have some, and guessed if that is NULL. */
size_t tc_batch_rows_like(const tc_schema *schema, const tc_builder *sample,
                          const tc_context *context);
