/* A parsed Arrow format string, which says how to read the column's arrays. */
#pragma once
#include "api/arrow/column.h"

typedef enum {
    TC_ARROW_NULL,
    TC_ARROW_PLAIN, /* laid out as we do */
    TC_ARROW_BOOLEAN,
    TC_ARROW_UNSIGNED,
    TC_ARROW_HALF,
    TC_ARROW_DECIMAL,
    TC_ARROW_FINE_TIME,   /* `factor` units make one of ours */
    TC_ARROW_COARSE_TIME, /* a unit is `factor` of ours */
    TC_ARROW_DURATION,    /* a unit is `factor` nanoseconds */
    TC_ARROW_MONTHS,
    TC_ARROW_DAY_TIME,
    TC_ARROW_STRING,
    TC_ARROW_STRING_VIEW,
    TC_ARROW_LIST,
    TC_ARROW_FIXED_LIST, /* of `factor` items */
    TC_ARROW_DICTIONARY,
} tc_arrow_layout;

struct tc_arrow_column {
    tc_arrow_layout layout;
    tc_type type;
    size_t width; /* of a value, an offset or an index in the second buffer */
    int64_t factor;
    bool has_unsigned_indexes;
    const tc_arrow_column *inner; /* a list's items, or a dictionary's values */
};
