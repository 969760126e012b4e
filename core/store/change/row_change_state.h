/* The members of a tc_row_change, for row_change.c and rebase.c. */
#pragma once
#include "store/change/row_change.h"

typedef struct {
    const tc_segment_entry *segment;
    uint8_t *bits; /* NULL if all its rows are marked */
    uint32_t count;
} tc_segment_marks;

struct tc_row_change {
    tc_context *context;
    tc_snapshot *snapshot;
    tc_stored_table *table;
    tc_segment_marks *segments; /* by place, then in the order of a scan */
    size_t count, capacity, last_used;
    uint64_t rows;
};

/* Gives `segment`, which has no marks yet, those that another change has for the same segment. */
TC_MUST_CHECK tc_status tc_row_change_copy_marks(tc_row_change *change,
                                                 const tc_segment_entry *segment,
                                                 const tc_segment_marks *given, tc_error *err);

/* Every column of the segments, and then the position. Caller owns *out, which borrows from
 * `arena`. */
TC_MUST_CHECK tc_status tc_row_change_scan(const tc_row_change *change, tc_segment_list segments,
                                           tc_arena *arena, tc_source **out, tc_error *err);

/* Of a batch from that scan. */
static inline const int64_t *tc_row_change_positions(const tc_batch *rows)
{
    return rows->columns[rows->width - 1].values;
}

/* The rows of one segment that are marked, or those that are not. Caller owns *out. */
TC_MUST_CHECK tc_status tc_row_change_filter(const tc_row_change *change,
                                             const tc_segment_marks *marks, bool gives_marked,
                                             tc_source **out, tc_error *err);
