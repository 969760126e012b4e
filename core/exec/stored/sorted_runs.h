/* Finds the partitions of a table function call over a stored table from the segments'
 * statistics. Each partition is a list of sorted runs. Only the rows that are not stored in
 * order are read here, and sorted into a spool. */
#pragma once
#include <pthread.h>

#include "data/batch/key_table.h"
#include "exec/spill/spool.h"
#include "plan/physical/stored_input.h"
#include "store/stats/chunks.h"

typedef struct {
    tc_segment *segment;
    tc_chunk_list chunk_list;
    const tc_chunk_stats *_Atomic
        *chunk_stats; /* by payload column; NULL until they are first needed */
} tc_chunked_segment;

/* Rows of one partition that lie together and in time order. */
typedef struct {
    tc_chunked_segment *origin; /* NULL for the spool */
    uint64_t first, rows;       /* in that segment or the spool */
    uint64_t place;             /* the first row's number within the partition */
    int64_t first_time, last_time;
    uint32_t key;
} tc_sorted_run;

typedef struct {
    tc_sorted_run *items;
    size_t count, capacity;
} tc_sorted_run_list;

/* Start with `context` and `node`, and zero the rest. */
typedef struct {
    tc_context *context;
    const tc_plan *node;
    tc_stored_input input;
    tc_schema payload;
    tc_key_table *keys;
    tc_sorted_run_list list; /* by the key's number, then by time; no two of a key share a time */
    tc_spool *spool;         /* may be NULL */
    tc_chunked_segment *segments;
    size_t segment_count;
    pthread_mutex_t lock; /* guards the arena once they are found */
    tc_arena arena;
} tc_sorted_runs;

/* Leaves *found false if a scan is the only way, or the cheaper one. Call release in any case. */
TC_MUST_CHECK tc_status tc_sorted_runs_find(tc_sorted_runs *runs, bool *found, tc_error *err);
void tc_sorted_runs_release(tc_sorted_runs *runs);

/* A payload column's statistics, or NULL if it has none. Thread-safe. */
TC_MUST_CHECK tc_status tc_sorted_runs_chunk_stats(tc_sorted_runs *runs, tc_segment_reader *reader,
                                                   tc_chunked_segment *origin, uint32_t column,
                                                   const tc_chunk_stats **out, tc_error *err);
