/* One partition of a reducer, put together from its loose rows and the chunks that fragments keep.
 * Single-threaded. */
#pragma once
#include "data/batch/order.h"
#include "exec/chunks/chunk_directory.h"

/* What all partitions of a call share. */
typedef struct {
    tc_context *context;
    tc_chunk_fetcher fetcher;
    tc_schema payload;
    tc_ordering order; /* of the payload */
    tc_chunk_use use;
} tc_chunk_setting;

typedef struct tc_chunked_partition tc_chunked_partition;

/* `chunks` are ordered by their first times, and the list is used up. Replaces *partition, the
 * loose rows, by the whole. Those must outlive *out, which the caller owns, also after a failure.
 */
TC_MUST_CHECK tc_status tc_chunked_partition_open(const tc_chunk_setting *setting,
                                                  tc_kept_chunk **chunks, size_t count,
                                                  const tc_partition **partition,
                                                  tc_chunked_partition **out, tc_error *err);
/* Accepts NULL. */
void tc_chunked_partition_destroy(tc_chunked_partition *partition);
