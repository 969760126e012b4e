#include "stream/rollups/rules.h"

#include "base/text/names.h"
#include "functions/time/moment.h"
#include "plan/rewrite/replace.h"

static tc_status refuse_use(const char *name, const char *hint, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "a continuous view of a table depends on that table's rows alone, so it cannot "
                    "also use \"%s\"",
                    name);
    tc_error_hint(err, "%s", hint);
    return TC_ERR_QUERY;
}

/* Of the calls without arguments, those that give numbers and text are constants. */
static const tc_expr *refuse_clock(const void *job, tc_expr_maker maker, const tc_expr *term)
{
    (void)job;
    if (term->kind != TC_EXPR_CALL || term->argument_count > 0 || tc_type_is_number(term->type) ||
        term->type.id == TC_TYPE_STRING)
        return term;
    (void)refuse_use(term->function->name,
                     "filter by time in the query that reads the view, or give it a ttl",
                     maker.err);
    return NULL;
}

static tc_status check_rollup(tc_bind_context *binding, const Tercet__StreamDefinition *view)
{
    const int64_t start = binding->context.transaction_start;
    tc_view_shape shape;
    if (view->n_reads > 0)
        return refuse_use(view->reads[0], "join with that in the query that reads the view",
                          binding->err);
    if (view->n_calls > 0)
        return refuse_use(view->calls[0], "a function can be replaced: write out its expression",
                          binding->err);
    binding->context.transaction_start = TC_TIME_UNKNOWN;
    tc_status status = tc_view_bind(binding, view, &(tc_stream_input){0}, &shape);
    if (status == TC_OK &&
        !tc_plan_rewrite(tc_bind_context_maker(binding), shape.unstepped->inputs[0],
                         &(tc_rewriter){.term = refuse_clock}))
        status = binding->err->status;
    binding->context.transaction_start = start;
    return status;
}

tc_status tc_check_follower(tc_bind_context *binding, const Tercet__StreamDefinition *stored)
{
    if (stored->follows_table)
        return check_rollup(binding, stored);
    const tc_table_version *table =
        stored->follows
            ? tc_version_find_table(tc_snapshot_version(binding->snapshot), stored->source)
            : NULL;
    if (!table || !table->shared->definition.ttl)
        return TC_OK;
    tc_error_set_as(binding->err, TC_ERR_QUERY, TC_SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "cannot follow MOST_RECENT of \"%s\": its ttl removes rows", stored->source);
    tc_error_hint(binding->err,
                  "a continuous view can read the table itself; or RESET (ttl) first");
    return TC_ERR_QUERY;
}

static tc_status refuse_removal(const char *table, const Tercet__StreamDefinition *user,
                                const char *relation, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                    "cannot remove rows from \"%s\": the %s \"%s\" %s", table,
                    tc_live_kind_name(user->kind), user->name, relation);
    tc_error_hint(err, "drop that first");
    return TC_ERR_QUERY;
}

tc_status tc_check_removal(const tc_definition_set *definitions,
                           const Tercet__StreamDefinition *follower, unsigned effects,
                           tc_error *err)
{
    if (!follower->follows_table && (effects & (TC_TXN_REMOVES | TC_TXN_EXPIRES)))
        return refuse_removal(follower->source, follower, "follows it", err);
    if (!(effects & TC_TXN_REMOVES))
        return TC_OK;
    if (effects & TC_TXN_EXPIRES) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "one transaction cannot both drop partitions of \"%s\" and change its "
                        "rows, because the continuous view \"%s\" follows it",
                        follower->source, follower->name);
        tc_error_hint(err, "drop the partitions in a transaction of their own");
        return TC_ERR_QUERY;
    }
    /* An output stream cannot take back what it has said. */
    for (size_t i = 0; i < definitions->count; i++) {
        const Tercet__StreamDefinition *reader = definitions->items[i]->stored;
        if (reader->source && tc_names_match(reader->source, follower->name))
            return refuse_removal(follower->source, reader, "reads output_of a view of it", err);
    }
    return TC_OK;
}

tc_status tc_check_may_miss_rows(const Tercet__StreamDefinition *stored, const char *verb,
                                 tc_error *err)
{
    if (!stored->follows_table)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                    "cannot %s \"%s\": it counts every row of the table \"%s\"", verb, stored->name,
                    stored->source);
    tc_error_hint(err, "DROP VIEW drops it, and a new one starts from the table's rows");
    return TC_ERR_QUERY;
}
