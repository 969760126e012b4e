/* Page statistics, which let LTTB and M4 read only a few pages of a stored series.
 *
 * A series is a run of rows that agree in the columns that the segment's order puts before the
 * time. When a segment is written, each series is cut into chunks: at the page borders, each moved
 * past any rows of one time. A chunk records its first and last time and its largest step. For each
 * number column it has statistics: the counts of its points, the exact sums of their times and
 * values, their lowest and highest value, and a band around them (sample/chunk.h).
 *
 * Counts and times locate the ends of a bucket, the sums give its mean, and the bounds show which
 * chunks can hold a pick. Only those chunks and the ones at the ends are read, and the picks are
 * the same as a full scan's. See docs/internals/exactness.md and docs/internals/format.md. */
#pragma once
#include "sample/chunk.h"
#include "store/segment/reader.h"
#include "store/segment/writer.h"

typedef struct {
    uint32_t time_column;
    size_t key_count; /* the first columns of the segment's order */
    tc_chunk *chunks;
    size_t count; /* 0 if the segment has none */
} tc_chunk_list;

/* The time column and the keys that a table's segments have if their rows are in order of time.
 * False if they cannot be. */
bool tc_chunk_list_expect(const tc_table_definition *definition, tc_chunk_list *out);

/* Appends the chunks of the series that has the rows [row, end), to a list with room for them.
 * False if it is out of order, or repeats a time too often. */
bool tc_chunk_list_cut_series(const tc_vector *times, size_t row, size_t end, tc_chunk_list *out);

/* Free out->chunks, also after a failure. */
TC_MUST_CHECK tc_status tc_chunk_list_make(tc_memory *memory, const tc_segment_contents *contents,
                                           tc_chunk_list *out, tc_error *err);
/* Appends the column's section, if it has one, and returns its kind: the chunks for the time
 * column, or their statistics for a number column. Check `out` afterwards. */
tc_section_kind tc_chunk_list_encode(const tc_chunk_list *chunk_list,
                                     const tc_segment_contents *contents, uint32_t column,
                                     tc_buffer *out);

/* Both check what they read, and allocate in `arena`. */

/* The list is empty unless the segment was cut into chunks by this time column. */
TC_MUST_CHECK tc_status tc_chunk_list_read(tc_segment_reader *reader, const tc_segment *segment,
                                           uint32_t time_column, tc_arena *arena,
                                           tc_chunk_list *out, tc_error *err);
/* The statistics of each chunk, or NULL if the column has none. */
TC_MUST_CHECK tc_status tc_chunk_stats_read(tc_segment_reader *reader, const tc_segment *segment,
                                            const tc_chunk_list *chunk_list, uint32_t column,
                                            tc_arena *arena, const tc_chunk_stats **out,
                                            tc_error *err);

/* The number of the chunk that holds a row. */
size_t tc_chunk_list_find(const tc_chunk_list *chunk_list, uint64_t row);

/* Readies a builder for the pages that hold a chunk. Its first row will be at first_row %
 * TC_PAGE_ROWS. */
TC_MUST_CHECK tc_status tc_chunk_reserve(const tc_segment *segment, const tc_chunk *chunk,
                                         tc_builder *out, tc_error *err);
/* Fills in the chunk's rows of the table's `column`. Evenly spaced times need no page. */
TC_MUST_CHECK tc_status tc_chunk_read(tc_segment_reader *reader, tc_segment *segment,
                                      const tc_chunk_list *chunk_list, const tc_chunk *chunk,
                                      uint32_t column, tc_builder *out, size_t out_column,
                                      tc_error *err);

/* TC_ERR_DATA, with the file's name. */
TC_MUST_CHECK tc_status tc_chunk_list_damaged(const tc_segment_reader *reader, tc_error *err);

/* Compares all of a segment's statistics with its rows. */
TC_MUST_CHECK tc_status tc_chunk_list_check(tc_segment_reader *reader, tc_segment *segment,
                                            tc_error *err);
