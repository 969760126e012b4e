/* The numbers among the markers of a missing value. They match by value, so that -9999 also stands
 * for -9999.0 and -9.999e3. */
#pragma once
#include "formats/csv/cell.h"

/* Fills markers->numbers from its words, in `arena`. */
TC_MUST_CHECK tc_status tc_markers_find_numbers(tc_markers *markers, tc_arena *arena,
                                                tc_error *err);

/* Whether a trimmed cell, of one of TC_NUMBER_KINDS, has the value of a marker. `decimal` is its
 * column's mark, or 0 if that is unknown. Values are compared as finely as `type` holds them, and
 * whole numbers exactly. */
bool tc_markers_match_number(const tc_markers *markers, tc_cell cell, tc_cell_kind kind,
                             char decimal, tc_type type);
