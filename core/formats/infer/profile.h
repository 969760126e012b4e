/* A column's profile: how many cells of each kind it has. Counts add up in any order, so the
 * inferred types cannot depend on where a cell is, or on who read it. */
#pragma once
#include "formats/csv/cell.h"
#include "formats/source/blocks.h"

/* A profile has a count for each tc_cell_kind, then these: how many of the times, and then of the
 * bare clocks, have some trait. The numbers travel between processes. */
enum {
    TC_PROFILE_CLOCK = TC_CELL_KINDS,
    TC_PROFILE_OFFSET,
    TC_PROFILE_NANOS,
    TC_PROFILE_NEEDS_ORDER,
    TC_PROFILE_YEAR_MAY_LEAD,
    TC_PROFILE_FITS_ORDER, /* one for each order, among those that need it */
    TC_PROFILE_CLOCK_OFFSET = TC_PROFILE_FITS_ORDER + TC_ORDER_UNKNOWN,
    TC_PROFILE_CLOCK_NANOS,
    TC_PROFILE_EXPONENT, /* the cells of TC_CELL_FLOAT that are like 1E5, and no word */
    TC_PROFILE_COUNTS,
};

typedef struct {
    uint64_t counts[TC_PROFILE_COUNTS];
} tc_column_profile;

void tc_column_profile_add(tc_column_profile *profile, const tc_column_profile *more);
/* The cells of a set of kinds. */
uint64_t tc_column_profile_sum(const tc_column_profile *profile, unsigned kinds);

/* Counts the cells in the plan's blocks, replacing out[0, width). Malformed rows are left for a
 * scan to report. */
TC_MUST_CHECK tc_status tc_column_profiles_count(tc_context *context, const tc_csv_block_plan *plan,
                                                 tc_column_profile *out, size_t width,
                                                 tc_error *err);
