/* The tail comes from the snapshot at which the change feed starts, and every later row from the
 * feed, so none is missed or shown twice. */
#include "stream/follower.h"

#include "base/os/clock.h"
#include "exec/memory_table.h"
#include "stream/create.h"

void tc_follower_release(tc_follower *follower)
{
    tc_change_feed_close(follower->feed);
    tc_shared_definition_release(follower->shared);
}

static tc_status read_tail(tc_follower *follower, tc_bind_context *binding, tc_spool **out)
{
    const char *what = "followed query";
    tc_error *err = binding->err;
    tc_stream_input stream_input = {.follows = true};
    TC_TRY(tc_check_clauses(follower->query, false, what, err));
    const tc_plan *plan = tc_continuous_bind(binding, follower->query, &stream_input);
    if (!plan)
        return err->status;
    if (!stream_input.tail) {
        tc_error_set(err, TC_ERR_QUERY,
                     "--follow needs a query over MOST_RECENT of a stored table");
        tc_error_hint(err, "write FROM MOST_RECENT(DATA => t, TIMECOL => 'time', PERIOD => 10m)");
        return TC_ERR_QUERY;
    }
    TC_TRY(tc_check_operators(plan, &stream_input, what, err));
    const tc_table_version *table =
        tc_version_find_table(tc_snapshot_version(binding->snapshot), stream_input.source);
    follower->table = table->id;
    follower->shared = tc_shared_definition_retain(table->shared);
    *out = tc_bind_context_run(binding, tc_bind_tail(binding, &stream_input));
    return *out ? TC_OK : err->status;
}

static tc_status add_rows(void *spool, const tc_batch *rows, tc_error *err)
{
    return tc_spool_append(spool, 0, rows, err);
}

static tc_status read_new_rows(tc_follower *follower, tc_bind_context *binding, tc_spool **out)
{
    const tc_table_definition *table = &follower->shared->definition;
    tc_error *err = binding->err;
    bool has_lost_rows = false;
    if (!(*out = tc_bind_context_spool(binding, &table->schema)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_change_feed_read(follower->feed, follower->table, binding->snapshot, add_rows, *out,
                               &has_lost_rows, err));
    tc_spool_seal(*out);
    if (!has_lost_rows)
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA, "rows were removed from \"%s\" while it was being followed",
                 table->name);
    tc_error_hint(err, "only a table that just grows can be followed; start again from its tail");
    return TC_ERR_DATA;
}

static tc_status catch_up(tc_follower *follower, tc_bind_context *binding, bool is_first)
{
    tc_spool *rows = NULL;
    binding->context.transaction_start = binding->context.now = tc_clock_wall();
    TC_TRY(is_first ? read_tail(follower, binding, &rows)
                    : read_new_rows(follower, binding, &rows));
    follower->generation = tc_snapshot_generation(binding->snapshot);
    if (!is_first && tc_spool_rows(rows) == 0)
        return TC_OK;
    const tc_table_definition *table = &follower->shared->definition;
    tc_stream_input stream_input = {true,
                                    .rows = tc_plan_scan_stream(tc_bind_context_maker(binding),
                                                                table->name, table->schema, rows)};
    tc_spool *result =
        stream_input.rows
            ? tc_bind_context_run(binding,
                                  tc_continuous_bind(binding, follower->query, &stream_input))
            : NULL;
    if (!result)
        return binding->err->status;
    return is_first || tc_spool_rows(result) > 0
               ? follower->show(follower->self, result, is_first, binding->err)
               : TC_OK;
}

tc_status tc_follower_poll(tc_follower *follower, tc_error *err)
{
    tc_database *database = follower->streams->database;
    const bool is_first = !follower->feed;
    tc_snapshot *snapshot;
    tc_bind_context binding = {0};
    TC_TRY(tc_context_check(follower->context, err));
    TC_TRY(is_first
               ? tc_change_feed_open(database, follower->context, &follower->feed, &snapshot, err)
               : tc_snapshot_take(database, follower->context, &snapshot, err));
    tc_status status = TC_OK;
    if (is_first || tc_snapshot_generation(snapshot) != follower->generation) {
        status =
            tc_bind_context_init(&binding, follower->streams, snapshot, follower->context, err);
        if (status == TC_OK)
            status = catch_up(follower, &binding, is_first);
    }
    tc_bind_context_release(&binding);
    tc_snapshot_release(snapshot);
    return status;
}
