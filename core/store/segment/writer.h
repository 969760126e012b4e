/* Writes a segment from rows in memory. */
#pragma once
#include "store/segment/entry.h"

typedef struct {
    const tc_table_definition *definition;
    const tc_batch *rows; /* 1 to TC_MAX_SEGMENT_ROWS, of one place and in the table's order */
    tc_place place;
    tc_bounds_encoding encoding;
    const struct tc_segment_original *original; /* store/segment/original.h; may be NULL */
} tc_segment_contents;

/* Where a segment goes. Its bytes are held in memory until they pass `most_held`. Then they and
 * the rest are written to the empty file that `open` gives. */
typedef struct {
    uint64_t salt; /* of its pages' checksums */
    size_t most_held;
    tc_status (*open)(void *self, const tc_file **out, tc_error *err);
    /* Called last, to set the entry's id, offset, rank, run and time. `held` is the whole segment,
     * or NULL if it went to a file. */
    tc_status (*locate)(void *self, const tc_buffer *held, tc_segment_entry *entry, tc_error *err);
    void *self;
} tc_segment_output;

/* Also appends its SegmentEntry to `entry`. */
TC_MUST_CHECK tc_status tc_segment_encode(const tc_context *context,
                                          const tc_segment_contents *contents,
                                          const tc_segment_output *output, tc_buffer *entry,
                                          tc_error *err);
