/* Compares the segments that two snapshots have of one table. Each snapshot may have its own entry
 * for a segment, so segments are matched by where their bytes lie. */
#pragma once
#include "store/segment/entry.h"

/* A copy in `arena`, in the order that the two functions below need. */
TC_MUST_CHECK tc_status tc_segment_list_sort(tc_segment_list list, tc_arena *arena,
                                             tc_segment_list *out, tc_error *err);
/* The list's entry for the same segment; NULL if it has none. */
const tc_segment_entry *tc_segment_list_find(tc_segment_list sorted,
                                             const tc_segment_entry *segment);
/* The segments of `list` that `sorted` lacks, in their order. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_segment_list_subtract(tc_segment_list list, tc_segment_list sorted,
                                                 tc_arena *arena, tc_segment_list *out,
                                                 tc_error *err);
