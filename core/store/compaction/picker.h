/* Chooses the segments that compaction merges. It looks only at their entries and the time. */
#pragma once
#include "store/table/stored_table.h"

/* The newest runs of one place, which become one run. */
typedef struct {
    tc_segment_list segments; /* in the order of a scan */
    size_t runs;
    uint64_t rows;
} tc_merge;

/* What one commit merges. */
typedef struct {
    const tc_merge *merges; /* by place */
    size_t count;
    tc_bounds_encoding encoding; /* for the new segments */
} tc_compaction_job;

typedef struct {
    uint64_t merge_rows; /* no merge has more */
    uint64_t job_rows;   /* nor has a job of several merges */
} tc_compaction_limits;

/* The most urgent merges as of `now`, if any. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_compaction_pick(const tc_stored_table *table, int64_t now,
                                           tc_compaction_limits limits, tc_arena *arena,
                                           tc_compaction_job *out, tc_error *err);

/* For OPTIMIZE: the next places that are not one sorted run with bounds in `encoding`. `after` is
 * the last place of the job before, or NULL. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_compaction_pick_whole(const tc_stored_table *table,
                                                 const tc_place *after, tc_bounds_encoding encoding,
                                                 tc_arena *arena, tc_compaction_job *out,
                                                 tc_error *err);

/* The most runs that wait to be merged in any place, or 0 if that is less than `least`. */
TC_MUST_CHECK tc_status tc_compaction_backlog(const tc_stored_table *table, size_t least,
                                              size_t *out, tc_error *err);
