/* Reading segments. Opening one reads only its footer; each section is fetched and checked when it
 * is first needed. Damage gives TC_ERR_DATA, with the file's name. */
#pragma once
#include <limits.h>

#include "store/codec/page.h"
#include "store/segment/format.h"
#include "store/table/stored_table.h"

/* One thread's reader of a table's segments. It holds only one file descriptor at a time, so any
 * number of segments may be open at once. Start with tc_segment_reader_of. */
typedef struct {
    tc_context *context;
    const tc_stored_table *table;
    const tc_segment_entry *entry; /* of the segment at hand */
    tc_file file;
    char path[PATH_MAX];
    tc_buffer buffer;
} tc_segment_reader;

tc_segment_reader tc_segment_reader_of(tc_context *context, const tc_stored_table *table);
void tc_segment_reader_release(tc_segment_reader *reader);

/* Several threads may share one, each through its own reader. */
typedef struct tc_segment tc_segment;

/* `entry` is one of the table's. Caller owns *out, which the table must outlive. */
TC_MUST_CHECK tc_status tc_segment_open(tc_segment_reader *reader, const tc_segment_entry *entry,
                                        tc_segment **out, tc_error *err);
/* Accepts NULL. */
void tc_segment_close(tc_segment *segment);

const tc_segment_entry *tc_segment_entry_of(const tc_segment *segment);
/* With the table's present columns. Those that the segment does not store have no bytes. */
const Tercet__SegmentFooter *tc_segment_footer(const tc_segment *segment);
/* How its rows are sorted. Equal rows stand as they were loaded. */
tc_ordering tc_segment_order(const tc_segment *segment);

/* Decodes pages [first, first + count) of the table's `column` into the reserved rows of
 * `out_column` from `out_row` on, and counts them as read. Page p starts at row p * TC_PAGE_ROWS.
 */
TC_MUST_CHECK tc_status tc_segment_read_pages(tc_segment_reader *reader, tc_segment *segment,
                                              uint32_t column, size_t first, size_t count,
                                              tc_builder *out, size_t out_column, size_t out_row,
                                              tc_error *err);

/* Shows pages [first, end) of a column that the segment stores, checked but not decoded. */
TC_MUST_CHECK tc_status tc_segment_visit_pages(tc_segment_reader *reader, tc_segment *segment,
                                               uint32_t column, size_t first, size_t end,
                                               tc_status (*visit)(void *self, const char *bytes,
                                                                  size_t length, tc_error *err),
                                               void *self, tc_error *err);

/* The zone maps of a column's pages, kept until the segment is closed. */
TC_MUST_CHECK tc_status tc_segment_zone_maps(tc_segment_reader *reader, tc_segment *segment,
                                             uint32_t column, const tc_zone_maps **out,
                                             tc_error *err);

/* A section's checked bytes, aligned and padded as by tc_alloc: allocated in `arena`, or without
 * one lent until the reader is next used. out->data is NULL if the column has no such section. */
TC_MUST_CHECK tc_status tc_segment_read_section(tc_segment_reader *reader,
                                                const tc_segment *segment, uint32_t column,
                                                uint32_t kind, tc_arena *arena,
                                                ProtobufCBinaryData *out, tc_error *err);

/* For a failure in decoding what the reader gave last: adds the file's name to a TC_ERR_DATA.
 * Returns `status`. */
tc_status tc_segment_blame(const tc_segment_reader *reader, tc_status status, tc_error *err);
