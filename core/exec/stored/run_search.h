/* The working state of tc_sorted_runs_find, and the cutting of runs. */
#pragma once
#include "exec/spill/sorter.h"
#include "exec/stored/sorted_runs.h"

/* This sort runs on one thread, so a scan is faster once more than one row in this many needs it.
 */
#define TC_ROWS_PER_SORTED_ROW 4

typedef struct {
    tc_sorted_runs *runs;
    tc_segment_reader reader;
    bool gives_up;
    /* The time pages of the chunk that was cut last. */
    const tc_chunk *cut_chunk;
    tc_builder cut_times;
    /* The payload and then the key's number, of the rows that must be sorted. */
    tc_schema keyed;
    tc_ordering keyed_order;
    tc_sorter *sorter; /* NULL until there are any */
} tc_sorted_run_search;

TC_MUST_CHECK tc_status tc_sorted_run_add(tc_sorted_run_search *search, tc_sorted_run_list *list,
                                          tc_sorted_run run, tc_error *err);
/* Moves the rows before `time` from a run in a segment to *before. Either may end up empty.
 * Reads at most one chunk's times. */
TC_MUST_CHECK tc_status tc_sorted_run_cut(tc_sorted_run_search *search, tc_sorted_run *run,
                                          int64_t time, tc_sorted_run *before, tc_error *err);
/* The same for the rows up to and at `time`. */
TC_MUST_CHECK tc_status tc_sorted_run_cut_after(tc_sorted_run_search *search, tc_sorted_run *run,
                                                int64_t time, tc_sorted_run *before, tc_error *err);

/* Rows with the `keyed` columns. */
TC_MUST_CHECK tc_status tc_sorted_run_sort(tc_sorted_run_search *search, const tc_batch *rows,
                                           tc_error *err);

/* Passes the unsorted rows to the sorter: the input's other rows, and those of these segments that
 * the filter keeps. Lists runs that record their ranges of time; with `singly`, one for each row.
 */
TC_MUST_CHECK tc_status tc_sorted_runs_add_unsorted(tc_sorted_run_search *search,
                                                    tc_segment_list segments, bool singly,
                                                    tc_error *err);

/* Sorts the list by key and time, and merges the runs where they overlap. */
TC_MUST_CHECK tc_status tc_sorted_runs_merge_overlaps(tc_sorted_run_search *search, tc_error *err);
