/* Splits one thread's blocks into grids of cells. Empty rows are skipped. */
#pragma once
#include "base/isa.h"
#include "formats/csv/cell.h"
#include "formats/source/blocks.h"

/* Rows of one file. Cell c of row r lies between the bytes text[marks[r * stride + c]] and
 * text[marks[r * stride + c + 1]]; for a cell that a short row lacks, the two marks are equal. */
typedef struct {
    const tc_input *input;
    const char *text;
    const uint32_t *marks;
    size_t rows, stride;
    bool has_quotes, has_doubled_quotes;
    bool is_ascii; /* or else known to be UTF-8 */
} tc_grid;

static inline tc_cell tc_grid_cell(const tc_grid *grid, size_t row, size_t cell)
{
    const uint32_t *marks = grid->marks + row * grid->stride + cell;
    return tc_cell_from(grid->text + marks[0] + 1, marks[1] - marks[0] - (marks[1] > marks[0]));
}

typedef struct tc_json_objects tc_json_objects;

typedef enum {
    TC_BAD_ROWS_FAIL,
    TC_BAD_ROWS_SKIP,   /* but fail where it is unclear how many rows are bad */
    TC_BAD_ROWS_IGNORE, /* all of them */
} tc_bad_rows;

typedef struct {
    tc_context *context;
    tc_text_blocks *blocks;
    tc_isa isa;
    size_t most_rows; /* in a grid */
    bool pads_rows, keeps_empty_rows;
    tc_bad_rows bad_rows;
    bool can_skip_failure; /* skip_bad_rows would have got past the row that was reported */
    /* Running totals, which the caller may reset. */
    uint64_t bytes_read, rows_skipped;

    tc_text_block block;
    uint32_t *marks, *regrouped;
    size_t mark_capacity, regrouped_capacity;
    tc_json_objects *json; /* NULL before the first block of JSON */
} tc_records;

void tc_records_init(tc_records *records, tc_context *context, tc_text_blocks *blocks,
                     const tc_read_options *options, size_t most_rows);
void tc_records_release(tc_records *records);

/* *grid has no rows at the end, and is lent until the following call. The rows before a malformed
 * one are handed out before it is reported. */
TC_MUST_CHECK tc_status tc_records_next(tc_records *records, tc_grid *grid, tc_error *err);
