#include "stream/views/expiry.h"

#include "base/os/clock.h"
#include "data/time/calendar.h"
#include "exec/memory_table.h"
#include "stream/graph.h"
#include "stream/propagation.h"
#include "stream/views/view_rows.h"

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
static tc_status remove_groups(tc_propagation *propagation, const tc_live_definition *view,
                               tc_spool *rows)
{
    tc_context *context = &propagation->binding.context;
    tc_error *err = propagation->binding.err;
    if (!rows || tc_spool_rows(rows) == 0)
        return rows ? TC_OK : err->status;
    tc_builder keys;
    tc_status status =
        tc_builder_init(&keys, context->memory,
                        &(tc_schema){view->stored->n_keys, view->merging->schema.fields}, err);
    if (status == TC_OK)
        status = tc_spool_visit(context, rows, add_keys, &keys, err);
    if (status == TC_OK)
        status = tc_wal_entry_add_rows(&propagation->record, TC_WAL_REMOVE, view->stored->name,
                                       &keys.batch, err);
    tc_builder_release(&keys);
    return status;
}

static tc_status slide(tc_propagation *propagation, const tc_live_definition *view)
{
    tc_bind_context *binding = &propagation->binding;
    tc_stream_input stream_input = {0};
    tc_view_shape shape;
    TC_TRY(tc_view_bind_again(binding, view, &stream_input, &shape));
    tc_spool *leaving = tc_view_pick_steps(binding, view, &shape, true);
    TC_TRY(remove_groups(propagation, view, leaving));
    if (tc_spool_rows(leaving) == 0 ||
        !tc_wal_state_find_reader(binding->wal_state, view->stored->name))
        return TC_OK;
    return tc_propagation_offer(propagation, view->stored->name,
                                tc_view_changes(binding, view, &shape, leaving, true),
                                tc_spool_rows(leaving));
}

static tc_status outlive(tc_propagation *propagation, const tc_live_definition *view)
{
    tc_view_copy copy;
    TC_TRY(tc_view_copy_make(&propagation->binding, view, &copy));
    return remove_groups(
        propagation, view,
        tc_bind_context_run(&propagation->binding,
                            tc_view_copy_expired_keys(&propagation->binding, &copy)));
}

static tc_status expire(tc_wal_state *wal_state, const tc_context *context, tc_database *database,
                        const tc_live_definition *view, tc_error *err)
{
    tc_propagation propagation;
    tc_propagation_begin(&propagation, wal_state, database, context, err);
    tc_status status =
        view->stored->window ? slide(&propagation, view) : outlive(&propagation, view);
    if (status == TC_OK)
        status = tc_propagation_commit(&propagation, NULL);
    if (status == TC_OK && propagation.publications)
        status = tc_wal_sync(&wal_state->wal, wal_state->wal.written, err);
    tc_propagation_end(&propagation, status);
    return status;
}

static void expire_due(tc_wal_state *wal_state, const tc_context *context, tc_database *database)
{
    tc_wal_state_sort_definitions(wal_state);
    for (size_t i = 0;
         i < wal_state->count && !wal_state->is_stale && tc_wal_state_is_writable(wal_state); i++) {
        tc_live_definition *view = wal_state->definitions[i];
        if ((!view->stored->window && !view->stored->ttl) ||
            tc_group_table_keys(view->groups)->rows == 0)
            continue;
        const int64_t start = tc_clock_steady();
        tc_error error;
        if (start < view->next_expiry)
            continue;
        const tc_status status = expire(wal_state, context, database, view, &error);
        if (status != TC_OK && status != TC_ERR_CANCELLED)
            tc_context_notice(context, "the old rows of \"%s\" are left for later: %s",
                              view->stored->name, error.message);
        const int64_t end = tc_clock_steady();
        view->next_expiry =
            end + TC_MAX(status == TC_OK ? SHORTEST_PAUSE_NANOS : FAILED_PAUSE_NANOS,
                         PAUSE_PER_WORK * (end - start));
    }
}

tc_status tc_wal_state_lock_and_expire(tc_wal_state *wal_state, const tc_context *context,
                                       tc_database *database, tc_error *err)
{
    TC_TRY(tc_wal_state_lock(wal_state, context, database, err));
    expire_due(wal_state, context, database);
    if (!wal_state->is_stale)
        return TC_OK;
    tc_wal_state_unlock_no_sync(wal_state);
    return tc_wal_state_lock(wal_state, context, database, err);
}
