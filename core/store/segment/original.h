/* The segment that a new one is a copy of, but for some values. The writer takes the bytes of all
 * that has not changed from it. */
#pragma once
#include "store/stats/chunks.h"

/* Of the new segment's rows, only the changed columns need values, and the times of the chunks that
 * reach into a touched page. */
typedef struct tc_segment_original {
    tc_segment_reader *reader;
    tc_segment *segment;
    tc_chunk_list chunks;
    const uint32_t *changed; /* columns; none is in the order, or is the time of the chunks */
    size_t changed_count;
    const uint8_t *is_touched; /* for each page: whether a value of those columns may differ */
} tc_segment_original;
