/* Writes a segment file from rows in memory. */
#pragma once
#include "store/segment/entry.h"

typedef struct {
    const tc_table_definition *definition;
    const tc_batch *rows; /* 1 to TC_MAX_SEGMENT_ROWS, of one place and in the table's order */
    tc_place place;
    tc_bounds_encoding encoding;
} tc_segment_contents;

/* Fills the empty `file` without syncing it, and appends its SegmentEntry to `entry`. */
TC_MUST_CHECK tc_status tc_segment_write(const tc_context *context,
                                         const tc_segment_contents *contents, tc_segment_id id,
                                         const tc_file *file, tc_buffer *entry, tc_error *err);
