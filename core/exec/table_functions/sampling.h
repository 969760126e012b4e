/* The LTTB and M4 table functions. docs/reference/sampling.md has their rules. */
#pragma once
#include "exec/table_functions/table_function.h"
#include "sample/sampler.h"

extern const tc_table_function tc_lttb_function, tc_m4_function;

typedef enum {
    TC_LAYOUT_WIDE, /* a time and a value for each participant, side by side */
    TC_LAYOUT_LONG,
    TC_LAYOUT_ROWS,
} tc_layout_kind;

/* A bound call's settings. Its payload is the time, the participants (the sampled columns), then
 * any columns that are only copied to the output. */
typedef struct {
    const tc_sampling_method *method;
    tc_windows windows;
    tc_layout_kind layout;
    int64_t gap; /* in units of the time column; 0 for none */
    uint32_t time_column;
    tc_type time_type;
    tc_type edge_type; /* whose units are the windows' ticks */
    size_t participant_count;
} tc_sampling;

static inline const tc_sampling *tc_sampling_of(const tc_plan *node)
{
    return node->table_function.binding.settings;
}

/* Sets all but the number of participants, given out->method. */
TC_MUST_CHECK tc_status tc_sampling_read_arguments(const tc_context *context,
                                                   const tc_table_call *call, tc_sampling *out,
                                                   tc_error *err);
void tc_sampling_explain(const tc_table_call_binding *binding, tc_buffer *out);

/* Refuses a time that lies in a time window with an edge that the type cannot hold. */
TC_MUST_CHECK tc_status tc_sampling_check_edges(const tc_plan *node, int64_t time, tc_error *err);

tc_chunk_use tc_sampling_chunk_use(const tc_plan *node);

/* The runners of the wide layout and of the two others. Caller owns *out. */
TC_MUST_CHECK tc_status tc_wide_runner_create(tc_context *context, const tc_plan *node,
                                              tc_partition_runner **out, tc_error *err);
TC_MUST_CHECK tc_status tc_chart_runner_create(tc_context *context, const tc_plan *node,
                                               tc_partition_runner **out, tc_error *err);

/* M4's tc_table_function.open_partial. */
TC_MUST_CHECK tc_status tc_m4_open_partial(tc_context *context, const tc_plan *node,
                                           tc_source **input, tc_error *err);
