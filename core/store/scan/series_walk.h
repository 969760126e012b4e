/* Walks the series of a stored table's segments (store/stats/chunks.h), and tells which rows of
 * each chunk a condition keeps. It reads no page, but for the times of a chunk that is unevenly
 * spaced and holds an end of the condition's range of time. Single-threaded. */
#pragma once
#include "store/scan/scan.h"
#include "store/stats/chunks.h"
#include "store/stats/key_runs.h"

/* The rows that are wanted of a table's series. */
typedef struct {
    const tc_stored_table *table;
    uint32_t time_column;
    size_t key_count; /* the first columns of the table's order */
    const tc_condition *condition;
    int64_t first_time, last_time; /* the condition is not true at other times */
} tc_series_query;

typedef struct {
    tc_series_query query;
    tc_segment_reader reader;
    tc_builder times; /* of a chunk, or with `was_cut` of the segment */

    /* Of the range at hand. */
    tc_row_range range;
    tc_segment *segment;
    tc_arena arena; /* cleared for the next range */
    tc_chunk_list chunk_list;
    bool was_cut; /* by tc_series_walk_cut */
    tc_key_runs key_runs;
    size_t series_count; /* 0 if the segment has no such series, and must be read */

    /* Of the series at hand: the chunks [first, end) may hold wanted rows. */
    size_t series, first, end;
    bool keeps_all; /* of its rows in the range of time */
} tc_series_walk;

/* The rows of a chunk that may be wanted. The rest holds only if there are any. */
typedef struct {
    tc_row_range rows;
    bool is_certain;               /* the condition is true for all of them */
    int64_t first_time, last_time; /* theirs, if it is certain */
} tc_chunk_part;

/* Release it also after a failure. */
TC_MUST_CHECK tc_status tc_series_walk_init(tc_series_walk *walk, tc_context *context,
                                            const tc_series_query *query, tc_error *err);
void tc_series_walk_release(tc_series_walk *walk);

TC_MUST_CHECK tc_status tc_series_walk_open(tc_series_walk *walk, tc_row_range range,
                                            tc_error *err);
/* For an open range without series. Series that are too short to have stored chunks may still be
 * in order: this reads the segment's times, and cuts them. Such chunks have no statistics. */
TC_MUST_CHECK tc_status tc_series_walk_cut(tc_series_walk *walk, tc_error *err);
TC_MUST_CHECK tc_status tc_series_walk_turn(tc_series_walk *walk, size_t series, tc_error *err);
/* For a chunk of the series at hand. */
TC_MUST_CHECK tc_status tc_series_walk_part(tc_series_walk *walk, size_t chunk, tc_chunk_part *out,
                                            tc_error *err);
/* What a condition may give for some rows of the segment, by the zone maps of their pages. */
TC_MUST_CHECK tc_status tc_series_walk_judge(tc_series_walk *walk, const tc_condition *condition,
                                             tc_row_range rows, unsigned *verdict, tc_error *err);

/* Sorts ranges so that those of the segments with the latest times come first, or else those with
 * the earliest. */
void tc_series_sort_ranges(const tc_series_query *query, bool latest_first, tc_row_ranges ranges);
