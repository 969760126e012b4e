/* Telling a row of units from a line of names. */
#pragma once
#include "formats/csv/cell.h"

/* Whether a trimmed cell is surely a unit, such as kPa, m/s, % or [anything]. */
bool tc_cell_is_unit(tc_cell cell);

/* A cell in a row of units, without its brackets; empty for a dash. */
tc_cell tc_unit_of_cell(tc_cell cell);
