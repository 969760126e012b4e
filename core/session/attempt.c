#include "session/attempt.h"

#include "exec/execute.h"
#include "plan/bind/call/domain.h"
#include "plan/bind/common.h"
#include "plan/optimize/pushdown.h"
#include "session/catalog/resolver.h"

tc_status tc_statement_attempt_bind_only(tc_statement_attempt *run, tc_bind_callback callback,
                                         const tc_plan **out, tc_error *err)
{
    const tc_binder before = run->binder;
    run->binder.defers_subqueries = true;
    *out = callback.bind(callback.self, &run->binder);
    run->binder.defers_subqueries = false;
    if (!*out && run->binder.subquery_count > before.subquery_count &&
        (err->status == TC_ERR_QUERY || err->status == TC_ERR_DATA)) {
        run->binder = before;
        *out = callback.bind(callback.self, &run->binder);
    }
    run->doubts_types |= !*out && run->binder.blames_types &&
                         (err->status == TC_ERR_QUERY || err->status == TC_ERR_DATA);
    return *out ? TC_OK : err->status;
}

static const tc_plan *bind_relation(const void *relation, tc_binder *binder)
{
    return tc_bind_shown(binder, relation, tc_bind_relation(binder, relation));
}

tc_bind_callback tc_bind_callback_of(const tc_syntax *relation)
{
    return (tc_bind_callback){bind_relation, relation};
}

static tc_expr_maker maker_of(const tc_statement_attempt *run, tc_error *err)
{
    const tc_syntax *subject = run->statement->subject;
    return (tc_expr_maker){run->context, run->binder.arena, err, subject ? subject->position : 0};
}

tc_status tc_statement_attempt_push_down(const tc_statement_attempt *run, const tc_plan **plan,
                                         tc_error *err)
{
    return (*plan = tc_plan_push_down(maker_of(run, err), *plan)) ? TC_OK : err->status;
}

/* An expression can fail on a guessed type too, as when integers overflow that are really floats.
 */
tc_status tc_statement_attempt_note(tc_statement_attempt *run, tc_status status,
                                    const tc_error *err)
{
    run->doubts_types = status == TC_RETRY_TYPES || (status == TC_ERR_DATA && err->sql_position);
    return status;
}

tc_status tc_statement_attempt_execute(tc_statement_attempt *run, const tc_plan *plan,
                                       tc_spool **out, tc_error *err)
{
    tc_spool *rows = NULL;
    const tc_status status = run->engine && !run->binder.stays_local
                                 ? run->engine->run(run->engine, run->context, plan, &rows, err)
                                 : tc_execute(run->context, plan, NULL, &rows, err);
    *out = status == TC_OK ? rows : NULL;
    return tc_statement_attempt_note(run, status, err);
}

tc_status tc_statement_attempt_keep_rows(const tc_statement_attempt *run, tc_spool *spool,
                                         tc_batch *out, tc_error *err)
{
    const tc_status status = tc_spool_to_batch(spool, run->binder.arena, out, err);
    tc_spool_destroy(spool);
    return status;
}

static tc_status run_subquery(void *self, const tc_plan *plan, tc_batch *out, tc_error *err)
{
    tc_statement_attempt *run = self;
    tc_spool *spool;
    TC_TRY(tc_statement_attempt_push_down(run, &plan, err));
    TC_TRY(tc_statement_attempt_execute(run, plan, &spool, err));
    return tc_statement_attempt_keep_rows(run, spool, out, err);
}

static tc_status run_numbered(void *self, unsigned number, const tc_plan *plan, tc_batch *out,
                              tc_error *err)
{
    (void)number;
    return run_subquery(self, plan, out, err);
}

tc_status tc_statement_attempt_bind_with_runner(tc_statement_attempt *run,
                                                tc_bind_callback callback,
                                                const tc_subquery_runner *runner,
                                                const tc_plan **out, tc_error *err)
{
    TC_TRY(tc_statement_attempt_bind_only(run, callback, out, err));
    if (run->binder.subquery_count > 0)
        *out = tc_plan_run_subqueries(maker_of(run, err), *out, runner);
    return *out ? TC_OK : err->status;
}

tc_status tc_statement_attempt_bind_with(tc_statement_attempt *run, tc_bind_callback callback,
                                         const tc_plan **out, tc_error *err)
{
    return tc_statement_attempt_bind_with_runner(
        run, callback, &(tc_subquery_runner){run_numbered, run, false}, out, err);
}

tc_status tc_statement_attempt_bind(tc_statement_attempt *run, const tc_syntax *relation,
                                    const tc_plan **out, tc_error *err)
{
    return tc_statement_attempt_bind_with(run, tc_bind_callback_of(relation), out, err);
}

void tc_statement_attempt_start(tc_statement_attempt *run, tc_tables *tables,
                                const tc_catalog *catalog, const tc_statement *statement,
                                const tc_session_request *request, tc_arena *arena, tc_error *err)
{
    *run = (tc_statement_attempt){
        .tables = tables,
        .context = tables->context,
        .engine = tables->settings->engine,
        .statement = statement,
        .binder = {tables->context, catalog, arena, .err = err, .run = run_subquery, .self = run,
                   .parameters = request->parameters, .parameter_count = request->parameter_count},
        .handler = request->handler,
        .handler_self = request->self,
        .feed = request->feed};
}

tc_status tc_statement_attempt_find_stored(tc_statement_attempt *run, const tc_stored_table **out,
                                           tc_error *err)
{
    return tc_statement_attempt_find_named(run, run->statement->subject, out, err);
}

tc_status tc_statement_attempt_refuse_name(tc_statement_attempt *run, const tc_syntax *name,
                                           tc_error *err)
{
    tc_binder *binder = &run->binder;
    const tc_resolved_name found = tc_resolve(run->tables, name->text);
    switch (found.kind) {
    case TC_NAME_FILES:
    case TC_NAME_SHARDS:
        (void)tc_refuse_as(binder, name, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                           "\"%s\" stands for %s, and is not a stored table", name->text,
                           !found.files                     ? "the workers' files"
                           : found.files->pattern_count > 0 ? "files"
                                                            : "registered rows");
        tc_error_hint(err, "CREATE TABLE ... AS SELECT stores a copy");
        return TC_ERR_QUERY;
    case TC_NAME_VIEW:
        return tc_refuse_status_as(binder, name, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                   "\"%s\" is a view: it can only be read, and DROP VIEW drops it",
                                   name->text);
    case TC_NAME_SYSTEM:
        return tc_refuse_status_as(binder, name, TC_SQLSTATE_INSUFFICIENT_PRIVILEGE,
                                   "\"%s\" is a system table: it can only be read", name->text);
    default:
        TC_TRY(tc_read_snapshot_check_table(&run->tables->store, name->text, err));
        TC_TRY(tc_bind_refuse_table(binder, name));
        return TC_ERR_QUERY;
    }
}

tc_status tc_statement_attempt_find_named(tc_statement_attempt *run, const tc_syntax *name,
                                          const tc_stored_table **out, tc_error *err)
{
    *out = NULL;
    TC_TRY(tc_store_begin_statement(&run->tables->store, err));
    const tc_resolved_name found = tc_resolve(run->tables, name->text);
    return found.table ? tc_store_find(&run->tables->store, found.name, out, err)
                       : tc_statement_attempt_refuse_name(run, name, err);
}

tc_status tc_statement_attempt_claim_name(tc_statement_attempt *run, bool *is_free, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    const tc_name_kind kind = tc_resolve(run->tables, name->text).kind;
    /* The new object would hide these two. */
    *is_free = kind == TC_NAME_UNKNOWN || kind == TC_NAME_SHARDS || kind == TC_NAME_SYSTEM;
    if (*is_free || run->statement->is_conditional)
        return TC_OK;
    (void)tc_refuse_as(&run->binder, name, TC_SQLSTATE_DUPLICATE_TABLE,
                       "table \"%s\" already exists", name->text);
    if (kind == TC_NAME_FILES)
        tc_error_hint(err, "DROP TABLE forgets it, and leaves its files alone");
    return TC_ERR_QUERY;
}

tc_status tc_statement_attempt_return(tc_statement_attempt *run, const tc_schema *schema,
                                      const tc_batch *rows, tc_error *err)
{
    tc_result result = {.context = run->context};
    TC_TRY(tc_spool_of_batch(run->context, schema, rows, &result.rows, err));
    const tc_status status = run->handler(run->handler_self, &result, err);
    tc_spool_destroy(result.rows);
    return status;
}
