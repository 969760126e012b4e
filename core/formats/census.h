/* A column's profile: how many cells of each kind it has. Counts add up in any order, so the
 * inferred types cannot depend on where a cell is, or on who read it. */
#pragma once
#include "formats/blocks.h"
#include "formats/cell.h"

/* A profile has a count for each tc_cell_kind, then these: how many of the times, and then of the
 * bare clocks, have some trait. The numbers travel between processes. */
enum {
    TC_TALLY_CLOCK = TC_CELL_KINDS,
    TC_TALLY_OFFSET,
    TC_TALLY_NANOS,
    TC_TALLY_NEEDS_ORDER,
    TC_TALLY_YEAR_MAY_LEAD,
    TC_TALLY_FITS_ORDER, /* one for each order, among those that need it */
    TC_TALLY_CLOCK_OFFSET = TC_TALLY_FITS_ORDER + TC_ORDER_UNKNOWN,
    TC_TALLY_CLOCK_NANOS,
    TC_TALLIES,
};

typedef struct {
    uint64_t counts[TC_TALLIES];
} tc_census;

void tc_census_add(tc_census *census, const tc_census *more);
/* The cells of a set of kinds. */
uint64_t tc_census_sum(const tc_census *census, unsigned kinds);

/* Counts the cells in the plan's blocks, replacing out[0, width). Malformed rows are left for a
 * scan to report. */
TC_MUST_CHECK tc_status tc_census_take(tc_context *context, const tc_block_plan *plan,
                                       tc_census *out, size_t width, tc_error *err);
