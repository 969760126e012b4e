/* Aggregate states from the statistics of chunks (sample/chunk.h). Their sums are exact, so such a
 * state is the one that the rows would give. */
#pragma once
#include "functions/aggregate/aggregate.h"
#include "sample/chunk.h"

/* Whether these statistics tell all that the call needs. */
bool tc_chunk_stats_answer(const tc_chunk_stats *stats, const tc_aggregate_call *call);

/* Appends the byte form of a call's state for `count` chunks that follow one another in a series.
 * Without `stats` the call counts their rows, or takes an extreme of their times. */
TC_MUST_CHECK tc_status tc_chunks_save_state(const tc_aggregate_call *call, const tc_chunk *chunks,
                                             const tc_chunk_stats *stats, size_t count,
                                             tc_buffer *out, tc_error *err);
