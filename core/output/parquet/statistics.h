/* The least and the greatest of physical values, in the order that Parquet defines for their type.
 */
#pragma once
#include "data/value.h"
#include "output/parquet/leaf.h"

/* Start with {0}. */
typedef struct {
    bool has_values;
    /* Readers disagree on where NaN belongs, so beside one there are no bounds that all can trust.
     */
    bool has_nan;
    tc_value min, max; /* only `as` is set; long strings are borrowed */
} tc_leaf_bounds;

void tc_leaf_bounds_add(tc_leaf_bounds *bounds, const tc_leaf_type *type, const void *values,
                        size_t count);
void tc_leaf_bounds_merge(tc_leaf_bounds *bounds, const tc_leaf_type *type,
                          const tc_leaf_bounds *other);

/* Appends one of them as a Thrift binary, which is empty without values. A long string is cut
 * short, so that it remains a bound. */
void tc_leaf_bound_append(const tc_leaf_bounds *bounds, const tc_leaf_type *type, bool is_max,
                          tc_buffer *out);
