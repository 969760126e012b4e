/* Finds each row's peers and its frame, for a step of neighbouring rows at a time. Steps come in
 * order, and no edge of a frame ever moves back, so finding it costs the same for any width. */
#pragma once
#include "exec/window/rows.h"

#define TC_STEP_ROWS 1024
/* An exclusion cuts a frame into the rows before it, the current row, and the rows after it. */
#define TC_MOST_FRAME_PIECES 3

/* The rows [first, first + count) of a partition. The arrays have an item for each. */
typedef struct {
    uint64_t first;
    size_t count;
    /* Each row's peer group: its rows [start, end), and its number from 0. */
    uint64_t peer_starts[TC_STEP_ROWS], peer_ends[TC_STEP_ROWS], groups[TC_STEP_ROWS];
    /* Each row's frame, as pieces [start, end) in order. */
    size_t piece_count;
    uint64_t starts[TC_MOST_FRAME_PIECES][TC_STEP_ROWS], ends[TC_MOST_FRAME_PIECES][TC_STEP_ROWS];
} tc_window_step;

/* Goes from one peer group to the next. */
typedef struct {
    tc_row_cursor head, scan;
    uint64_t row, group; /* the group's first row, and its number */
    uint64_t previous;   /* the first row of the group before */
} tc_peer_walk;

TC_MUST_CHECK tc_status tc_peer_walk_init(tc_peer_walk *walk, tc_window_rows *rows, tc_error *err);
/* Fills in the step's peer groups. A step that begins at row 0 begins a partition. */
TC_MUST_CHECK tc_status tc_peers_find(tc_peer_walk *walk, tc_window_step *step, tc_error *err);

typedef struct tc_frame_finder tc_frame_finder;

bool tc_frame_needs_peers(const tc_window_frame *frame);
/* Allocated in the rows' arena. NULL on failure. */
tc_frame_finder *tc_frame_finder_create(tc_window_rows *rows, const tc_window_frame *frame,
                                        tc_error *err);
/* Fills in the step's frames. */
TC_MUST_CHECK tc_status tc_frames_find(tc_frame_finder *finder, tc_window_step *step,
                                       tc_error *err);
