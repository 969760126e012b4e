/* The registry of aggregate functions. */
#pragma once
#include "base/pool.h"
#include "data/batch/order.h"
#include "data/value.h"

#define TC_MAX_AGGREGATE_ARGUMENTS 64
#define TC_NO_FILTER UINT32_MAX

typedef struct tc_aggregate tc_aggregate;
typedef struct tc_state_kind tc_state_kind; /* functions/aggregate/state.h */

/* One use of an aggregate function. */
typedef struct {
    const tc_aggregate *function;
    /* Columns of the input: the arguments, then the keys of its ORDER BY. */
    const tc_sort_key *arguments;
    tc_type *types;
    size_t argument_count;
    uint32_t filter; /* a BOOLEAN column, or TC_NO_FILTER */
    bool is_distinct;

    /* Set by tc_aggregate_resolve. */
    tc_type result;
    const tc_state_kind *kind; /* of the function's own state, whether or not DISTINCT */

    double fraction; /* given, for a function that takes one */
} tc_aggregate_call;

struct tc_aggregate {
    const char *name;
    const char *takes; /* for errors, such as "a number" */
    /* Sets the result and the kind, and may widen the types. False if they do not fit. */
    bool (*resolve)(tc_aggregate_call *call);
    /* *out starts as a NULL of the result's type. What it borrows lies in the state or `scratch`.
     */
    tc_status (*finish)(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                        tc_value *out, tc_error *err);
    int variant;         /* tells apart the functions that share code */
    bool has_order;      /* it takes an ORDER BY */
    bool takes_fraction; /* a constant, before WITHIN GROUP */
};

/* The families, each ending with an entry that has no name. */
extern const tc_aggregate tc_count_aggregates[], tc_sum_aggregates[], tc_extreme_aggregates[],
    tc_list_aggregates[], tc_sketch_aggregates[], tc_percentile_aggregates[],
    tc_over_time_aggregates[], tc_regression_aggregates[], tc_percentile_sketch_aggregates[];

/* In any letter case; NULL if there is none. */
const tc_aggregate *tc_aggregate_find(const char *name);
void tc_aggregate_list_names(void (*offer)(void *self, const char *name), void *self);

/* Refuses a fraction of a percentile that is not from 0 to 1. */
TC_MUST_CHECK tc_status tc_check_fraction(double fraction, tc_error *err);

/* Completes a call. The arguments must then be cast to its `types`. */
TC_MUST_CHECK tc_status tc_aggregate_resolve(tc_aggregate_call *call, tc_error *err);
