/* Prometheus's remote write 1.0. Each sample is a point of its metric's table, with the other
 * labels as tags and the one field `value`. */
#pragma once
#include "formats/point.h"

typedef struct {
    tc_point_reader reader;
    tc_arena arena;
    const struct Tercet__RemoteWrite *message;
    size_t series, next_item; /* the series at hand, and its next sample or histogram */
    bool gave_point;          /* in the last call */
    tc_agent_point point;
    tc_point_cell *cells;
    size_t cell_capacity;
} tc_remote_write_reader;

/* From a WriteRequest that is no longer compressed, which it copies. Release is safe after a
 * failure. */
TC_MUST_CHECK tc_status tc_remote_write_open(tc_remote_write_reader *reader, tc_memory *memory,
                                             const void *bytes, size_t length, tc_error *err);
void tc_remote_write_release(tc_remote_write_reader *reader);
