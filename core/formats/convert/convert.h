/* Turns one column of a grid into values. */
#pragma once
#include "data/batch/builder.h"
#include "formats/infer/type_inference.h"
#include "formats/source/records.h"

typedef struct {
    const tc_grid *grid;
    size_t column; /* of the table */
    const tc_converter *converter;
    const tc_markers *markers;
    const tc_zone *zone;
    tc_isa isa;
    tc_builder *out; /* has room for the rows. Long strings may borrow from the grid */
    size_t out_column;
    /* If not NULL, a cell that does not fit becomes NULL, and its row's flag is set. */
    uint8_t *bad_rows;
} tc_conversion;

/* *converted is the number of rows before the first cell that does not fit. */
TC_MUST_CHECK tc_status tc_convert(const tc_conversion *job, size_t *converted, tc_error *err);

/* Whether these cells, which fit, might still overturn the guess at how to read their column. */
bool tc_convert_doubts_guess(const tc_conversion *job, const tc_word_filter *filter);

/* Describes the cell at which tc_convert stopped. The caller sets the place. *can_skip tells
 * whether skip_bad_rows would get past it, and lose nothing but a bad row. */
TC_MUST_CHECK tc_status tc_fail_bad_cell(const tc_conversion *job, size_t row, const char *name,
                                         bool *can_skip, tc_error *err);
