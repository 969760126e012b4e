#include "stream/expiry.h"

#include "base/clock.h"
#include "data/calendar.h"
#include "stream/flow.h"
#include "stream/graph.h"
#include "stream/rows_table.h"
#include "stream/view_rows.h"

#define SHORTEST_PAUSE_NANOS (TC_NANOS_PER_SECOND / 2)
#define FAILED_PAUSE_NANOS (60 * TC_NANOS_PER_SECOND)
/* Expiry blocks writers, so a view that takes long to expire is expired less often. */
#define PAUSE_PER_WORK 20

static tc_status add_keys(void *builder, const tc_batch *rows, tc_error *err)
{
    const tc_batch keys = {rows->rows, ((tc_builder *)builder)->batch.width, rows->columns};
    return tc_builder_append(builder, &keys, 0, keys.rows, err);
}

/* The rows begin with the keys. */
static tc_status remove_groups(tc_flow *flow, const tc_live_definition *view, tc_spool *rows)
{
    tc_context *context = &flow->scene.context;
    tc_error *err = flow->scene.err;
    if (!rows || tc_spool_rows(rows) == 0)
        return rows ? TC_OK : err->status;
    tc_builder keys;
    tc_status status =
        tc_builder_init(&keys, context->memory,
                        &(tc_schema){view->stored->n_keys, view->merging->schema.fields}, err);
    if (status == TC_OK)
        status = tc_spool_visit(context, rows, add_keys, &keys, err);
    if (status == TC_OK)
        status =
            tc_step_add_rows(&flow->record, TC_STEP_REMOVE, view->stored->name, &keys.batch, err);
    tc_builder_release(&keys);
    return status;
}

static tc_status slide(tc_flow *flow, const tc_live_definition *view)
{
    tc_scene *scene = &flow->scene;
    tc_inlet inlet = {0};
    tc_view_shape shape;
    TC_TRY(tc_view_bind_again(scene, view, &inlet, &shape));
    tc_spool *leaving = tc_view_pick_steps(scene, view, &shape, true);
    TC_TRY(remove_groups(flow, view, leaving));
    if (tc_spool_rows(leaving) == 0 || !tc_hub_find_reader(scene->hub, view->stored->name))
        return TC_OK;
    return tc_flow_offer(flow, view->stored->name,
                         tc_view_changes(scene, view, &shape, leaving, true),
                         tc_spool_rows(leaving));
}

static tc_status outlive(tc_flow *flow, const tc_live_definition *view)
{
    tc_view_copy copy;
    TC_TRY(tc_view_copy_make(&flow->scene, view, &copy));
    return remove_groups(
        flow, view, tc_scene_run(&flow->scene, tc_view_copy_expired_keys(&flow->scene, &copy)));
}

static tc_status expire(tc_hub *hub, const tc_context *context, tc_database *database,
                        const tc_live_definition *view, tc_error *err)
{
    tc_flow flow;
    tc_flow_begin(&flow, hub, database, context, err);
    tc_status status = view->stored->window ? slide(&flow, view) : outlive(&flow, view);
    if (status == TC_OK)
        status = tc_flow_commit(&flow, NULL);
    if (status == TC_OK && flow.publications)
        status = tc_log_sync(&hub->log, hub->log.written, err);
    tc_flow_end(&flow, status);
    return status;
}

static void expire_due(tc_hub *hub, const tc_context *context, tc_database *database)
{
    tc_hub_order(hub);
    for (size_t i = 0; i < hub->count && !hub->is_stale && tc_hub_is_writable(hub); i++) {
        tc_live_definition *view = hub->definitions[i];
        if ((!view->stored->window && !view->stored->ttl) ||
            tc_group_table_keys(view->groups)->rows == 0)
            continue;
        const int64_t start = tc_clock_steady();
        tc_error error;
        if (start < view->next_expiry)
            continue;
        const tc_status status = expire(hub, context, database, view, &error);
        if (status != TC_OK && status != TC_ERR_CANCELLED)
            tc_context_notice(context, "the old rows of \"%s\" are left for later: %s",
                              view->stored->name, error.message);
        const int64_t end = tc_clock_steady();
        view->next_expiry =
            end + TC_MAX(status == TC_OK ? SHORTEST_PAUSE_NANOS : FAILED_PAUSE_NANOS,
                         PAUSE_PER_WORK * (end - start));
    }
}

tc_status tc_hub_enter_and_expire(tc_hub *hub, const tc_context *context, tc_database *database,
                                  tc_error *err)
{
    TC_TRY(tc_hub_enter(hub, context, database, err));
    expire_due(hub, context, database);
    if (!hub->is_stale)
        return TC_OK;
    tc_hub_leave_at_once(hub);
    return tc_hub_enter(hub, context, database, err);
}
