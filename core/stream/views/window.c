/* A window's states are partitioned by their step, so sliding it is one DROP_RANGE entry, however
 * many groups leave. Only if the output stream is read are the leaving states read too. They must
 * then be reported once, and so be gone after this commit. If the window's edge cuts a partition of
 * several steps, that is dropped as well, and the steps that remain are added again. */
#include "stream/views/window.h"

#include "data/time/calendar.h"
#include "exec/memory_table.h"
#include "stream/views/state_lookup.h"
#include "stream/views/view_rows.h"

typedef struct {
    int64_t last_left;  /* steps up to this one are dropped for good */
    int64_t first_kept; /* the number of a partition */
    int64_t end;        /* at which that starts */
} window_edge;

static window_edge find_edge(const tc_bind_context *binding, const tc_live_definition *view,
                             bool is_exact)
{
    const Tercet__StreamDefinition *stored = view->stored;
    const tc_table_version *table =
        tc_version_table(tc_snapshot_version(binding->snapshot), stored->state_table);
    const int64_t width = table->shared->definition.levels->step;
    const int64_t edge = binding->context.now - stored->window;
    const int64_t first_kept = tc_floor_div(edge + (is_exact ? width : stored->step), width);
    return (window_edge){TC_MIN(edge, first_kept * width - 1), first_kept, first_kept * width};
}

tc_status tc_window_is_due(tc_bind_context *binding, const tc_live_definition *view, bool is_exact,
                           bool *out)
{
    const tc_value limit = {TC_TYPE(INT64),
                            .as.int64 = find_edge(binding, view, is_exact).last_left + 1};
    const tc_condition has_left = {TC_CONDITION_BELOW, .count = 1, .values = &limit};
    tc_stored_table *table;
    tc_segment_list segments;
    TC_TRY(tc_snapshot_table_by_id(binding->snapshot, view->stored->state_table, &table,
                                   binding->err));
    TC_TRY(tc_stored_table_select(table, &has_left, &binding->arena, &segments, binding->err));
    *out = segments.count > 0;
    return TC_OK;
}

static tc_status report(tc_propagation *propagation, tc_live_definition *view,
                        const tc_plan *states)
{
    tc_bind_context *binding = &propagation->binding;
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const char *name = view->stored->name;
    tc_view_shape shape;
    TC_TRY(tc_view_bind_again(binding, view, &(tc_stream_input){0}, &shape));
    tc_spool *leaving =
        tc_bind_context_run(binding, tc_view_pick_steps(binding, view, states, true));
    if (!leaving)
        return binding->err->status;
    const tc_plan *others = NULL;
    if (tc_view_changes_need_others(&shape)) {
        tc_spool *found = tc_view_look_up(binding, view, leaving);
        if (!found || !(others = tc_plan_scan_stream(maker, name, view->merging->schema, found)))
            return binding->err->status;
        others = tc_view_pick_steps(binding, view, others, false);
    }
    const tc_plan *changing = tc_plan_scan_stream(maker, name, view->merging->schema, leaving);
    return tc_propagation_offer(propagation, name,
                                tc_view_changes(binding, view, &shape, changing, others, true),
                                tc_spool_rows(leaving));
}

static tc_spool *read_remaining(tc_bind_context *binding, const tc_live_definition *view,
                                const tc_plan *states, int64_t end)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_expr *is_dropped =
        tc_expr_binary(maker, "<", tc_expr_column(maker, 0, TC_TYPE(INT64)),
                       tc_expr_constant(maker, &(tc_value){TC_TYPE(INT64), .as.int64 = end}));
    return tc_bind_context_run(
        binding,
        tc_view_pick_steps(binding, view, tc_plan_filter(maker, states, is_dropped), false));
}

tc_status tc_window_slide(tc_propagation *propagation, tc_live_definition *view, bool is_exact)
{
    tc_bind_context *binding = &propagation->binding;
    const uint64_t id = view->stored->state_table;
    const window_edge edge = find_edge(binding, view, is_exact);
    bool is_due;
    TC_TRY(tc_window_is_due(binding, view, is_exact, &is_due));
    if (!is_due)
        return TC_OK;
    TC_TRY(tc_write_txn_drop_range(propagation->txn, id, &edge.first_kept, false, binding->err));
    if (!is_exact)
        return TC_OK;
    const tc_plan *states = tc_bind_context_scan(binding, id);
    TC_TRY(tc_propagation_write_states(propagation, view,
                                       read_remaining(binding, view, states, edge.end)));
    return tc_find_reader(binding->definitions, view->stored->name)
               ? report(propagation, view, states)
               : TC_OK;
}
