#include "stream/views/expiry.h"

#include "base/os/clock.h"
#include "base/text/names.h"
#include "data/time/calendar.h"
#include "stream/graph.h"
#include "stream/views/ttl.h"
#include "stream/views/window.h"

#define SHORTEST_PAUSE_NANOS (TC_NANOS_PER_SECOND / 4)
#define FAILED_PAUSE_NANOS (10 * TC_NANOS_PER_SECOND)
/* A view that takes long to expire is expired less often, and one that takes long to find nothing
 * in, much less often. */
#define PAUSE_PER_WORK 3
#define PAUSE_PER_VAIN_WORK 20

/* The view is found again, since there may have been DDL before the lock was taken. */
static tc_status slide(void *earlier, tc_propagation *propagation)
{
    const tc_definition_set *definitions = propagation->binding.definitions;
    const char *name = ((const tc_live_definition *)earlier)->stored->name;
    tc_live_definition *view = tc_find_definition(definitions, name);
    return view && view->merging && view->stored->window
               ? tc_window_slide(propagation, view, tc_is_source(definitions, name))
               : TC_OK;
}

static tc_status expire(tc_streams *streams, tc_snapshot *snapshot, tc_context *context,
                        tc_live_definition *view, bool *is_due, tc_error *err)
{
    const Tercet__StreamDefinition *stored = view->stored;
    tc_bind_context binding;
    context->transaction_start = context->now = tc_clock_wall();
    tc_status status = tc_bind_context_init(&binding, streams, snapshot, context, err);
    if (status == TC_OK)
        status = stored->window
                     ? tc_window_is_due(&binding, view,
                                        tc_is_source(binding.definitions, stored->name), is_due)
                     : tc_ttl_is_due(&binding, view, is_due);
    tc_bind_context_release(&binding);
    if (status != TC_OK || !*is_due)
        return status;
    return stored->window
               ? tc_propagate(streams, context, &(tc_commit_job){slide, .self = view}, err)
               : tc_ttl_purge(streams, context, stored, err);
}

static bool has_states(const tc_snapshot *snapshot, const tc_live_definition *view)
{
    const tc_table_version *table =
        tc_version_table(tc_snapshot_version(snapshot), view->stored->state_table);
    return table->segments || table->memtable;
}

static void expire_if_time(tc_streams *streams, tc_snapshot *snapshot, const tc_context *caller,
                           tc_live_definition *view)
{
    const int64_t start = tc_clock_steady();
    if (start < view->next_expiry || !has_states(snapshot, view))
        return;
    tc_context context = tc_context_apart(caller);
    tc_error error = {0};
    bool is_due = false;
    context.listener = caller->listener;
    context.deadline = 0;
    const tc_status status = expire(streams, snapshot, &context, view, &is_due, &error);
    if (status != TC_OK && status != TC_ERR_CANCELLED)
        tc_context_notice(caller, "the old rows of \"%s\" are left for later: %s",
                          view->stored->name, error.message);
    const int64_t end = tc_clock_steady();
    const int64_t factor = is_due || view->stored->window ? PAUSE_PER_WORK : PAUSE_PER_VAIN_WORK;
    view->next_expiry = end + TC_MAX(status == TC_OK ? SHORTEST_PAUSE_NANOS : FAILED_PAUSE_NANOS,
                                     factor * (end - start));
}

/* Which views to expire. */
typedef struct {
    bool takes_windows, takes_all_ttls;
    const tc_insertion *insertions;
    size_t count;
    const tc_write_txn *txn;
} selection;

static bool is_written(const selection *wanted, const tc_snapshot *snapshot,
                       const Tercet__StreamDefinition *reader)
{
    for (size_t i = 0; reader->source && i < wanted->count; i++)
        if (tc_names_match(wanted->insertions[i].name, reader->source))
            return true;
    const tc_table_version *table =
        wanted->txn && reader->source && reader->follows
            ? tc_version_find_table(tc_snapshot_version(snapshot), reader->source)
            : NULL;
    return table && tc_write_txn_effects(wanted->txn, table->id) != 0;
}

static void expire_among(tc_streams *streams, tc_snapshot *snapshot, const tc_context *context,
                         const tc_definition_set *definitions, const selection *wanted,
                         bool *gets_rows)
{
    bool has_spread = false;
    for (size_t i = 0; i < definitions->count; i++)
        gets_rows[i] =
            wanted->takes_all_ttls || is_written(wanted, snapshot, definitions->items[i]->stored);
    for (size_t i = 0; i < definitions->count; i++) {
        tc_live_definition *view = definitions->items[i];
        if (view->stored->ttl && !has_spread) {
            tc_graph_spread(definitions, gets_rows);
            has_spread = true;
        }
        if (view->merging &&
            (view->stored->window ? wanted->takes_windows : view->stored->ttl && gets_rows[i]))
            expire_if_time(streams, snapshot, context, view);
    }
}

static tc_status expire_selected(tc_streams *streams, const tc_context *context,
                                 const selection *wanted, tc_error *err)
{
    tc_snapshot *snapshot;
    tc_definition_set *definitions = NULL;
    if (!tc_database_is_writable(streams->database))
        return TC_OK;
    TC_TRY(tc_snapshot_take(streams->database, context, &snapshot, err));
    bool *gets_rows = tc_streams_definitions(streams, snapshot, &definitions, err) == TC_OK
                          ? tc_alloc(context->memory, definitions->count, sizeof *gets_rows, err)
                          : NULL;
    const tc_status status = gets_rows ? TC_OK : err->status;
    if (gets_rows)
        expire_among(streams, snapshot, context, definitions, wanted, gets_rows);
    tc_free(gets_rows);
    tc_definition_set_release(definitions);
    tc_snapshot_release(snapshot);
    return status;
}

tc_status tc_views_expire(tc_streams *streams, const tc_context *context, tc_expiry_kind kind,
                          tc_error *err)
{
    const selection wanted = {kind == TC_EXPIRE_WINDOWS, .takes_all_ttls = kind == TC_EXPIRE_TTL};
    return expire_selected(streams, context, &wanted, err);
}

tc_status tc_views_expire_before(tc_streams *streams, tc_context *context,
                                 const tc_insertion *insertions, size_t count,
                                 const tc_write_txn *txn, tc_error *err)
{
    const int64_t start = tc_clock_steady();
    TC_TRY(
        expire_selected(streams, context, &(selection){true, false, insertions, count, txn}, err));
    if (context->deadline)
        context->deadline += tc_clock_steady() - start;
    return TC_OK;
}
