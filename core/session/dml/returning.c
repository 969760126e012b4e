#include "session/dml/returning.h"

#include "data/batch/schema_copy.h"
#include "exec/memory_table.h"
#include "exec/spill/spool_move.h"
#include "plan/bind/common.h"
#include "plan/bind/dml/change.h"
#include "plan/optimize/pushdown.h"

tc_status tc_return_rows(tc_statement_attempt *run, const tc_plan *plan, tc_error *err)
{
    tc_spool *rows;
    const tc_schema *columns = tc_schema_copy(&plan->schema, run->binder.arena, err);
    if (!columns ||
        !(plan = tc_plan_push_down(tc_maker_at(&run->binder, run->statement->subject), plan)))
        return err->status;
    TC_TRY(tc_statement_attempt_execute(run, plan, &rows, err));
    tc_spool_destroy(run->returned);
    run->returned = NULL;
    const tc_status status = tc_spool_move(rows, run->context, columns, &run->returned, err);
    tc_spool_destroy(rows);
    return status;
}

typedef struct {
    const tc_statement *statement;
    const tc_schema *columns;
    tc_spool *rows; /* NULL if it is only described */
} inserted;

static const tc_plan *bind_inserted(const void *self, tc_binder *binder)
{
    const inserted *given = self;
    const tc_syntax *name = given->statement->subject;
    return tc_bind_returning(
        binder, given->statement,
        tc_plan_scan_stream(tc_maker_at(binder, name), name->text, *given->columns, given->rows));
}

tc_status tc_return_inserted(tc_statement_attempt *run, tc_spool *rows, tc_error *err)
{
    const inserted given = {run->statement, tc_spool_schema(rows), rows};
    const tc_plan *plan;
    TC_TRY(
        tc_statement_attempt_bind_with(run, (tc_bind_callback){bind_inserted, &given}, &plan, err));
    return tc_return_rows(run, plan, err);
}

tc_status tc_describe_inserted(tc_statement_attempt *run, const tc_schema *table,
                               const tc_schema **out, tc_error *err)
{
    const inserted given = {run->statement, table, NULL};
    const tc_plan *plan;
    TC_TRY(
        tc_statement_attempt_bind_only(run, (tc_bind_callback){bind_inserted, &given}, &plan, err));
    *out = &plan->schema;
    return TC_OK;
}
