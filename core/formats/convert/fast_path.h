/* The fast path of conversion, for cells in their plainest form. It takes a run of a column's cells
 * at a time: with SIMD where it can, then one by one. The general parsers take what is left. */
#pragma once
#include "formats/convert/convert.h"
#include "formats/convert/simd/cell_run.h"

typedef enum {
    TC_FAST_PATH_NULLS, /* only those */
    TC_FAST_PATH_BOOLEANS,
    TC_FAST_PATH_INTEGERS,
    TC_FAST_PATH_NARROW_INTEGERS,
    TC_FAST_PATH_REALS,
    TC_FAST_PATH_DOUBLES,
    TC_FAST_PATH_DECIMALS,
    TC_FAST_PATH_DATES,
    TC_FAST_PATH_TIMES,
    TC_FAST_PATH_STRINGS,
} tc_fast_path_form;

typedef struct {
    const tc_conversion *job;
    tc_fast_path_form form;
    bool has_value_markers; /* such as -9999 */
    bool must_inspect;      /* strings, for doubled quotes and bad UTF-8 */
    tc_time_shape shape;

    size_t first_row;
    tc_cell_run run;
    uint64_t markers; /* the cells that may be markers that look like values */
    /* Some cells have a space before them, quotes around them or a CR after them. The run then has
     * marks of its own, which leave those out. */
    bool needs_trim;
    uint32_t bare_marks[2 * TC_RUN_CELLS];
} tc_fast_path;

void tc_fast_path_init(tc_fast_path *fast, const tc_conversion *job);
/* Begins a run of rows, and returns the set of those that are still to be converted. */
uint64_t tc_fast_path_begin(tc_fast_path *fast, size_t first_row, size_t count);
/* Converts the set's cells in order until it meets one that it cannot, and returns the rest. */
uint64_t tc_fast_path_resume(tc_fast_path *fast, uint64_t cells);
