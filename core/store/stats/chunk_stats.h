/* Computes chunks' statistics from their rows. Both vectors start at the chunk's first row. */
#pragma once
#include "sample/series.h"

/* Given the chunk's `rows`, fills in what it records of the times. False if they are out of
 * order. */
bool tc_chunk_measure(tc_chunk *chunk, const tc_vector *times);
/* Of a number column. The same on every processor. */
tc_chunk_stats tc_chunk_stats_of(const tc_chunk *chunk, const tc_vector *times,
                                 const tc_vector *values);

/* For statistics from a file or another process: whether the samplers can safely work with them,
 * and whether they are those that the rows give here. */
bool tc_chunk_stats_are_plausible(const tc_chunk_stats *stats, const tc_chunk *chunk);
bool tc_chunk_stats_agree(const tc_chunk_stats *stored, tc_chunk_stats found);
