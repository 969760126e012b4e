/* What the steps of tc_strands_find share. */
#pragma once
#include "exec/sorter.h"
#include "exec/strands.h"

/* A scan is better once more than one row in this many would be sorted, on one thread. */
#define TC_ROWS_PER_SORTED_ROW 4

typedef struct {
    tc_strands *strands;
    tc_segment_reader reader;
    bool gives_up;
    /* The time pages of the tile that was cut last. */
    const tc_tile *cut_tile;
    tc_builder cut_times;
    /* The payload and then the key's number, of the rows that must be sorted. */
    tc_schema keyed;
    tc_ordering keyed_order;
    tc_sorter *sorter; /* NULL until there are any */
} tc_strand_search;

TC_MUST_CHECK tc_status tc_strand_add(tc_strand_search *search, tc_strand_list *list,
                                      tc_strand strand, tc_error *err);
/* Moves the rows before `time` from a strand in a segment to *before. Either may end up empty.
 * Reads at most one tile's times. */
TC_MUST_CHECK tc_status tc_strand_cut(tc_strand_search *search, tc_strand *strand, int64_t time,
                                      tc_strand *before, tc_error *err);
/* The same for the rows up to and at `time`. */
TC_MUST_CHECK tc_status tc_strand_cut_after(tc_strand_search *search, tc_strand *strand,
                                            int64_t time, tc_strand *before, tc_error *err);

/* Rows with the `keyed` columns. */
TC_MUST_CHECK tc_status tc_strand_sort(tc_strand_search *search, const tc_batch *rows,
                                       tc_error *err);

/* Sorts the input's other rows, and those that the filter keeps of these segments, which make no
 * strands of their own. Lists strands that say where in time they lie; with `singly`, one a row. */
TC_MUST_CHECK tc_status tc_strands_add_loose(tc_strand_search *search, tc_segment_entry *entries,
                                             size_t count, bool singly, tc_error *err);

/* Brings the list, whose strands may overlap and come in any order, into its final form. */
TC_MUST_CHECK tc_status tc_strands_untangle(tc_strand_search *search, tc_error *err);
