/* The fast path of conversion, for cells in their plainest form. It takes a run of a column's cells
 * at a time: with SIMD where it can, then one by one. The general parsers take what is left. */
#pragma once
#include "formats/cell_run.h"
#include "formats/convert.h"

typedef enum {
    TC_QUICK_NULLS, /* only those */
    TC_QUICK_BOOLEANS,
    TC_QUICK_INTEGERS,
    TC_QUICK_NARROW_INTEGERS,
    TC_QUICK_REALS,
    TC_QUICK_DOUBLES,
    TC_QUICK_DECIMALS,
    TC_QUICK_DATES,
    TC_QUICK_TIMES,
    TC_QUICK_STRINGS,
} tc_quick_form;

typedef struct {
    const tc_conversion *job;
    tc_quick_form form;
    bool has_value_markers; /* such as -9999 */
    bool must_inspect;      /* strings, for doubled quotes and bad UTF-8 */
    tc_time_shape shape;

    size_t first_row;
    tc_cell_run run;
    uint64_t markers; /* the cells that may be markers that look like values */
    /* Some cells have a space before them, quotes around them or a CR after them. The run then has
     * marks of its own, which leave those out. */
    bool is_dressed;
    uint32_t bare_marks[2 * TC_RUN_CELLS];
} tc_quick;

void tc_quick_init(tc_quick *quick, const tc_conversion *job);
/* Begins a run of rows, and returns the set of those that are still to be converted. */
uint64_t tc_quick_begin(tc_quick *quick, size_t first_row, size_t count);
/* Converts the set's cells in order until it meets one that it cannot, and returns the rest. */
uint64_t tc_quick_resume(tc_quick *quick, uint64_t cells);
