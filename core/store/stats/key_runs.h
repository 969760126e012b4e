/* Key runs tell where each key's rows lie in a sorted segment, without reading its pages.
 *
 * A key run is a longest run of rows that agree in the first few columns of the segment's order.
 * That order tells -0.0 from 0.0, so they make two runs, side by side. */
#pragma once
#include "store/segment/reader.h"
#include "store/segment/writer.h"

/* A segment lists its key runs if they average at least this many rows, or number no more than
 * this. */
#define TC_KEY_RUN_ROWS 32

typedef struct {
    tc_builder keys;  /* a row for each key run, with the first columns of the order */
    uint32_t *starts; /* the first row of each, then the segment's number of rows */
} tc_key_runs;

/* For 1 to all of the order's columns. There are no keys if the key runs are too short to be
 * listed. Release *out, also after a failure. */
TC_MUST_CHECK tc_status tc_key_runs_read(tc_segment_reader *reader, const tc_segment *segment,
                                         size_t key_count, tc_key_runs *out, tc_error *err);
void tc_key_runs_release(tc_key_runs *key_runs);

/* The first row after `start` with another key. */
size_t tc_key_run_end(tc_ordering keys, const tc_batch *rows, size_t start);

/* The section for the keys up to `column`. */
TC_MUST_CHECK tc_status tc_key_runs_make(const tc_segment_contents *contents, uint32_t column,
                                         tc_buffer *out, tc_error *err);
