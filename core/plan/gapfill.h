/* Gap filling: a step over a query's groups that adds those of the missing buckets. It is a table
 * function call, partitioned by the other keys, so it is gathered, shuffled and spilled as the
 * samplers are. The node has its input's columns. */
#pragma once
#include "functions/time/time_bucket.h"
#include "plan/nodes.h"

/* To one partition, and to all that one process fills. */
#define TC_MAX_ADDED_ROWS 10000000
#define TC_MAX_TOTAL_ADDED_ROWS 100000000

/* What a column holds in an added row. The letters are sent between processes. */
typedef enum {
    TC_FILL_NULL = 0,
    TC_FILL_KEY = 'k',
    TC_FILL_BUCKET = 'b',
    TC_FILL_LOCF = 'l',
    TC_FILL_LOCF_OVER_NULLS = 'm', /* also in place of the NULLs of real rows */
    TC_FILL_INTERPOLATE = 'i',
} tc_fill_kind;

/* The buckets run from the one that holds `first` to the one that holds `last`. */
typedef struct {
    bool has_first, has_last;
    int64_t first, last;
} tc_gapfill_range;

/* The binding's settings. */
typedef struct {
    tc_buckets buckets;
    tc_gapfill_range range;
    const uint8_t *fills; /* the tc_fill_kind of each column */
    /* The last row is no group. It is there so that a query without rows has a partition. */
    bool has_placeholder;
} tc_gapfill;

extern const tc_table_function_signature tc_gapfill_signature;

bool tc_type_interpolates(tc_type type);

/* Works as the constructors of plan/nodes.h do. `bucket` has the `count` arguments of
 * time_bucket, as tc_buckets_describe takes them. */
const tc_plan *tc_plan_gapfill(tc_expr_maker maker, const tc_plan *input, const uint8_t *fills,
                               const tc_value *bucket, size_t count, tc_gapfill_range range);
