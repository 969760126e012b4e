/* Window functions. Those that share a PARTITION BY and an ORDER BY make one table function call,
 * so they are gathered, shuffled, spilled and read from stored tables as the samplers are. The node
 * gives its input's columns, and then one for each function. */
#pragma once
#include "plan/nodes.h"

/* The numbers of these four enums are sent between processes. */

typedef enum {
    TC_WINDOW_ROW_NUMBER,
    TC_WINDOW_RANK,
    TC_WINDOW_DENSE_RANK,
    TC_WINDOW_PERCENT_RANK,
    TC_WINDOW_CUME_DIST,
    TC_WINDOW_NTILE,
    TC_WINDOW_LAG, /* from here to NTH_VALUE, they give the value of another row */
    TC_WINDOW_LEAD,
    TC_WINDOW_FIRST_VALUE, /* from here on, they have a frame */
    TC_WINDOW_LAST_VALUE,
    TC_WINDOW_NTH_VALUE,
    TC_WINDOW_AGGREGATE,
} tc_window_kind;

typedef enum {
    TC_FRAME_ROWS,
    TC_FRAME_RANGE,
    TC_FRAME_GROUPS,
} tc_frame_unit;

typedef enum {
    TC_BOUND_UNBOUNDED_PRECEDING,
    TC_BOUND_PRECEDING,
    TC_BOUND_CURRENT_ROW,
    TC_BOUND_FOLLOWING,
    TC_BOUND_UNBOUNDED_FOLLOWING,
} tc_bound_kind;

typedef enum {
    TC_EXCLUDE_NO_OTHERS,
    TC_EXCLUDE_CURRENT_ROW,
    TC_EXCLUDE_GROUP,
    TC_EXCLUDE_TIES,
} tc_frame_exclusion;

typedef struct {
    tc_bound_kind kind;
    tc_value offset; /* not negative: a BIGINT, or for RANGE of tc_range_offset_type */
} tc_frame_bound;

typedef struct {
    tc_frame_unit unit;
    tc_frame_bound start, end;
    tc_frame_exclusion exclusion;
} tc_window_frame;

#define TC_NO_COLUMN UINT32_MAX
/* More rows than any partition has. Sums of two such numbers cannot overflow. */
#define TC_FARTHEST_ROW (INT64_C(1) << 61)

/* One use of a function. Columns are the input's. */
typedef struct {
    tc_window_kind kind;
    tc_window_frame frame;
    tc_aggregate_call aggregate;
    uint32_t value; /* the column that it picks from */
    int64_t number; /* the buckets of ntile, the distance of lag and lead, the n of nth_value */
    bool ignores_nulls;
    /* What lag and lead give where there is no such row: a column, or else the constant. */
    uint32_t default_column;
    tc_value default_value;
} tc_window_call;

typedef struct tc_window_spec {
    tc_ordering order; /* of distinct columns; the input's others then break ties */
    const tc_window_call *calls;
    size_t call_count;
} tc_window_spec;

static inline bool tc_window_picks(tc_window_kind kind)
{
    return kind >= TC_WINDOW_LAG && kind <= TC_WINDOW_NTH_VALUE;
}

static inline bool tc_window_has_frame(tc_window_kind kind)
{
    return kind >= TC_WINDOW_FIRST_VALUE;
}

static inline bool tc_bound_has_offset(tc_bound_kind kind)
{
    return kind == TC_BOUND_PRECEDING || kind == TC_BOUND_FOLLOWING;
}

/* In any letter case; TC_WINDOW_AGGREGATE for any other name. */
tc_window_kind tc_window_kind_find(const char *name);
/* The type of a function's result. `value` is that of the column that it picks from. */
tc_type tc_window_result_type(const tc_window_call *call, tc_type value);

/* The type of a RANGE's offset beside an ORDER BY of this type; NULL if it cannot have one. */
tc_type tc_range_offset_type(tc_type key);
/* Also true of NaN. */
bool tc_offset_is_negative(const tc_value *offset);
bool tc_window_frames_equal(const tc_window_frame *a, const tc_window_frame *b);
/* Whether it is the whole partition for every row. */
bool tc_window_frame_is_whole(const tc_window_frame *frame);

/* Works as the constructors of plan/nodes.h do. Copies the calls, and resolves their aggregates. */
const tc_plan *tc_plan_window(tc_expr_maker maker, const tc_plan *input, const uint32_t *keys,
                              size_t key_count, tc_window_spec spec);

/* The keys as an ORDER BY lists them. */
void tc_ordering_explain(tc_ordering ordering, const tc_schema *schema, tc_buffer *out);
void tc_window_explain(const tc_plan *node, tc_buffer *out);
