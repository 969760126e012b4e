/* The lenient parser of numbers: with a decimal point or comma, and marks between the thousands. */
#pragma once
#include "formats/csv/cell.h"

#define TC_MINUS_SIGN "\xe2\x88\x92"
/* Enough for any double written out in full. */
#define TC_MAX_NUMBER_BYTES 1100

/* One of TC_NUMBER_KINDS, or TC_CELL_WORD. */
tc_cell_kind tc_number_kind(tc_cell cell);

/* Writes a number in SQL's spelling, which is no longer, and returns the length. */
size_t tc_number_respell(tc_cell cell, char decimal, char out[TC_MAX_NUMBER_BYTES]);
