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
    TC_PROFILE_UNKNOWN,  /* the markers that are "unknown" or "unavailable" */
    /* Signs that a point may part thousands: 950 beside 1.234, and any whole number beside 1.250.
     */
    TC_PROFILE_NONZERO,
    TC_PROFILE_HUNDREDS,
    TC_PROFILE_SMALL_EITHER,
    TC_PROFILE_ROUND_EITHER,
    TC_PROFILE_MAY_BE_CLOCK, /* the dates like 18.10.05 */
    /* The cells that fit the option time_format, and their traits. They also count as their kind.
     */
    TC_PROFILE_FORMATTED,
    TC_PROFILE_FORMATTED_CLOCK,
    TC_PROFILE_FORMATTED_OFFSET,
    TC_PROFILE_FORMATTED_NANOS,
    TC_PROFILE_MALFORMED_ROWS, /* of the whole table, kept with its first column */
    /* For each order: the dates with two-digit years that fit it, and how often the date then goes
     * forward and back from one row to the next. Steps between two grids are not seen. */
    TC_PROFILE_SHORT_YEARS,
    TC_PROFILE_RISES = TC_PROFILE_SHORT_YEARS + TC_ORDER_UNKNOWN,
    TC_PROFILE_FALLS = TC_PROFILE_RISES + TC_ORDER_UNKNOWN,
    /* No counts, but the ends of ranges, which merge as maxima; see tc_column_profile_span. */
    TC_PROFILE_RANGES = TC_PROFILE_FALLS + TC_ORDER_UNKNOWN,
    TC_PROFILE_COUNTS = TC_PROFILE_RANGES + 2 * (TC_ORDER_UNKNOWN + 1),
};

/* The range that follows those of the orders. */
#define TC_PROFILE_TIMES_OF_DAY TC_ORDER_UNKNOWN

typedef struct {
    uint64_t counts[TC_PROFILE_COUNTS];
} tc_column_profile;

void tc_column_profile_add(tc_column_profile *profile, const tc_column_profile *more);
/* The cells of a set of kinds. */
uint64_t tc_column_profile_sum(const tc_column_profile *profile, unsigned kinds);
/* The cells that are not missing. */
uint64_t tc_column_profile_values(const tc_column_profile *profile);
/* The seconds from the first to the last of the times that have two-digit years: in an order, or
 * of their times of day alone. */
uint64_t tc_column_profile_span(const tc_column_profile *profile, unsigned range);

/* Counts the cells in the plan's blocks, replacing out[0, width). Malformed rows are left for a
 * scan to report. */
TC_MUST_CHECK tc_status tc_column_profiles_count(tc_context *context,
                                                 const tc_text_block_plan *plan,
                                                 tc_column_profile *out, size_t width,
                                                 tc_error *err);
