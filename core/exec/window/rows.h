/* The partition that window functions work on, and their cursors into it. A function reads at
 * several places at once, such as both ends of a frame, and has a cursor for each. A cursor holds
 * one block of the columns that it needs, so memory depends on neither the size of the partition
 * nor the width of a frame. Single-threaded. */
#pragma once
#include "exec/partition/partition_reader.h"
#include "plan/window.h"

typedef struct tc_row_cursor tc_row_cursor;

typedef struct {
    tc_context *context;
    const tc_plan *node;
    const tc_window_spec *spec;
    tc_arena arena; /* for all that lasts as long as this does */
    uint64_t count; /* of the partition at hand */

    tc_partition_reader reader;
    uint32_t *places; /* in the payload, of each input column */
    tc_row_cursor *cursors;
    size_t cursor_bytes; /* of one row in each */
} tc_window_rows;

/* Must stay where it is, and last as long as its tc_window_rows. */
struct tc_row_cursor {
    uint64_t first, end; /* the rows in `columns` */
    tc_vector *columns;

    tc_window_rows *rows;
    uint32_t *places;
    tc_builder copy;
    tc_row_cursor *next;
};

/* Release is safe after a failure. */
TC_MUST_CHECK tc_status tc_window_rows_init(tc_window_rows *rows, tc_context *context,
                                            const tc_plan *node, tc_error *err);
void tc_window_rows_release(tc_window_rows *rows);
/* Turns to a partition, which must stay valid until the reader is closed. */
void tc_window_rows_turn(tc_window_rows *rows, const tc_partition *partition);

/* For so many of the input's columns, which must be in the payload. */
TC_MUST_CHECK tc_status tc_row_cursor_init(tc_row_cursor *cursor, tc_window_rows *rows,
                                           const uint32_t *columns, size_t count, tc_error *err);
TC_MUST_CHECK tc_status tc_row_cursor_load(tc_row_cursor *cursor, uint64_t row, tc_error *err);

/* Makes the cursor hold `row`, which the partition must have. */
TC_MUST_CHECK static inline tc_status tc_row_cursor_seek(tc_row_cursor *cursor, uint64_t row,
                                                         tc_error *err)
{
    return __builtin_expect(row >= cursor->first && row < cursor->end, 1)
               ? TC_OK
               : tc_row_cursor_load(cursor, row, err);
}

/* Of the cursor's first column, in a row that it holds. */
static inline bool tc_row_cursor_is_null(const tc_row_cursor *cursor, uint64_t row)
{
    return tc_vector_is_null(cursor->columns, row - cursor->first);
}
