/* Shows a partition as a series, whether it lies in memory, plain or packed, in a spool or in a
 * stored table. To read all its rows in order, focus on the columns [1, width) and seek the series
 * to row 0, then to the end of each span. Single-threaded. Start zeroed. Columns are numbered as in
 * the payload. */
#pragma once
#include "exec/table_functions/table_function.h"
#include "sample/series.h"

/* In a list of rows: a row of NULLs. */
#define TC_NO_ROW UINT64_MAX

typedef struct {
    tc_spool_reader *reader;
    tc_builder unpacked;
    const tc_batch *rows; /* may be NULL */
    uint64_t first;       /* in the spool, or the packed partition */
} tc_stored_batch;

typedef struct {
    tc_series series;
    const tc_context *context;
    const tc_partition *partition;
    uint32_t column, end; /* in view are the time and [column, end) */
    /* The last two: a window that straddles batches is read back and forth. */
    tc_stored_batch recent[2];
    unsigned newest;
    const struct tc_loaded_chunk *chunk;
} tc_partition_reader;

/* *partition must stay valid until the reader is closed. */
void tc_partition_reader_open(tc_partition_reader *reader, const tc_context *context,
                              const tc_partition *partition);
/* Lets go of the spool. Safe at any time. */
void tc_partition_reader_close(tc_partition_reader *reader);

/* Brings the columns [column, end) into view; the first gives the series its values. They are
 * either one column, which may be the time, or start at 1. */
void tc_partition_reader_focus(tc_partition_reader *reader, uint32_t column, uint32_t end);

/* A column in view, from the first row of the series' span. */
tc_vector tc_partition_reader_column(const tc_partition_reader *reader, uint32_t column);

/* Writes the given rows after out's last, into room that is reserved. `targets` has the output
 * column of the time, then of each column in view. Numbers widen to a DOUBLE target. */
TC_MUST_CHECK tc_status tc_partition_reader_copy(tc_partition_reader *reader, const uint64_t *rows,
                                                 size_t count, const uint32_t *targets,
                                                 tc_builder *out, tc_error *err);

/* Writes `count` rows from `row` after out's last, with the node's keys. They must lie in the
 * series' span, with all columns in view. The output has each column where the input has it. */
TC_MUST_CHECK tc_status tc_partition_reader_put(const tc_partition_reader *reader,
                                                const tc_plan *node, uint64_t row, size_t count,
                                                tc_builder *out, tc_error *err);
