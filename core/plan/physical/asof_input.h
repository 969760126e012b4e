/* A side of an as-of join can be read in a stored table's order even if it has a filter on values,
 * which statistics cannot decide. That part of the filter is taken out of the side, and the join
 * applies it to the rows that it reads. */
#pragma once
#include "plan/nodes.h"

typedef struct {
    /* The side's window without that part. Its payload ends with the columns that the part reads.
     */
    const tc_plan *window;
    const tc_expr *filter; /* over that payload; NULL if nothing was taken out */
} tc_asof_input;

/* For an input of an as-of join whose path is the stored order. */
TC_MUST_CHECK tc_status tc_asof_input_find(tc_expr_maker maker, const tc_plan *window,
                                           tc_asof_input *out);
