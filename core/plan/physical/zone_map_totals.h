/* Recognizes the totals of a stored table that zone maps can give: COUNT, MIN and MAX of the whole
 * table, or one COUNT of the rows that a filter keeps. */
#pragma once
#include "plan/plan.h"
#include "store/table/stored_table.h"

typedef struct {
    const tc_stored_table *table;
    const tc_plan *scan;
    const tc_plan *filter; /* NULL for the whole table, of which no page is read */
} tc_totals_input;

/* False for any other aggregate. */
bool tc_totals_input_find(const tc_plan *aggregate, tc_totals_input *out);

typedef struct {
    enum {
        TC_TOTAL_COUNT,
        TC_TOTAL_MIN,
        TC_TOTAL_MAX
    } kind;
    bool has_column;
    uint32_t column; /* of the scan */
} tc_total;

/* What one of the aggregate's calls asks for. False if it is none of these. */
bool tc_total_find(const tc_plan *aggregate, size_t call, tc_total *out);
