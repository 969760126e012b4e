/* Recognises the nodes that can work on a stored table series by series (store/stats/chunks.h):
 * a GROUP BY of keys and buckets, its first groups in time, and the ends of each series. */
#pragma once
#include "plan/plan.h"
#include "store/scan/series_walk.h"

/* A scan of a table that is stored as series. The filter and the projection may be NULL. */
typedef struct {
    const tc_plan *project, *filter, *scan;
    tc_series_query query;
} tc_series_input;

/* The table's column that the input gives unchanged, or TC_NO_TABLE_COLUMN. */
uint32_t tc_series_input_column(const tc_series_input *input, uint32_t column);

/* For an aggregate whose every key follows from the key of a series, or never falls with time in
 * this zone. Within a series, the rows between two of one group are then of that group too. */
bool tc_ordered_groups_find(const tc_plan *aggregate, const tc_zone *zone, tc_series_input *out);

/* The table's column whose statistics answer a call of such an aggregate; for count(*), the time.
 * TC_NO_TABLE_COLUMN if the call needs the rows. */
uint32_t tc_call_statistics_column(const tc_series_input *input, const tc_aggregate_call *call);
/* Whether all calls have one. */
bool tc_calls_have_statistics(const tc_series_input *input, const tc_aggregation *aggregation);

/* A sort with a LIMIT over such an aggregate, first by a bucket of time. */
typedef struct {
    tc_series_input input;
    tc_sort_key key; /* its column is the aggregate's */
} tc_top_groups;

bool tc_top_groups_find(const tc_plan *sort, const tc_zone *zone, tc_top_groups *out);

/* A node that needs only the rows at the last `count` times of each series, or at the first: a
 * filter on the rank that a window gives, or an aggregate such as last(v, time). */
typedef struct {
    tc_series_input input;
    bool are_last;
    uint64_t count;
} tc_series_ends;

bool tc_series_ends_find(const tc_plan *node, tc_series_ends *out);
/* Whether the call passes over the rows in which its first argument is NULL. */
bool tc_call_skips_null_values(const tc_aggregate_call *call);
