/* A filter as a table sees it: tests of single columns against constants. */
#pragma once
#include "data/value.h"

typedef enum {
    TC_CONDITION_OPAQUE, /* may be true, false or NULL for any row */
    TC_CONDITION_AND,
    TC_CONDITION_OR,
    TC_CONDITION_NOT,
    /* Of a column. The comparisons are SQL's: both zeros are equal, as are intervals of one length,
     * and NULL gives NULL. */
    TC_CONDITION_IS_NULL,
    TC_CONDITION_BELOW,
    TC_CONDITION_ABOVE,
    TC_CONDITION_IN,
} tc_condition_kind;

typedef struct tc_condition tc_condition;
struct tc_condition {
    tc_condition_kind kind;
    uint32_t column; /* of the table */
    size_t count;    /* of the parts or the values */
    const tc_condition *parts;
    const tc_value *values; /* of the column's type, rising, none NULL */
    /* If not NULL, this of the column is what is compared, and the values have its type. */
    const struct tc_measure *measure;
};
