/* ALTER TABLE writes a new definition and nothing else: see store/table/definition.h. It reads rows
 * only to check a new constraint. That is done on the statement's snapshot, and under the WAL lock
 * again only if rows have come since. */
#include "plan/bind/ddl/alter_table.h"

#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "session/catalog/resolver.h"
#include "session/ddl/continuous_queries.h"
#include "session/ddl/ddl.h"
#include "session/ddl/plain_views.h"
#include "session/transaction/commit.h"
#include "store/keys/uniqueness.h"

typedef struct {
    tc_statement_attempt *run;
    uint64_t id;
    const tc_table_definition *before;
    tc_table_definition after;
    int64_t checked; /* the generation whose rows fit the new constraints */
    tc_keys_checked keys_checked;
} alteration;

static tc_status count_nulls(const alteration *self, const tc_stored_table *table, uint32_t column,
                             uint64_t *out, tc_error *err)
{
    tc_segment_list all;
    TC_TRY(tc_stored_table_select(table, NULL, self->run->binder.arena, &all, err));
    for (size_t i = 0; i < all.count; i++)
        *out += all.items[i]->columns[column].null_count;
    return TC_OK;
}

/* `table` has the definition from before. */
static tc_status check_not_null(const alteration *self, const tc_stored_table *table, tc_error *err)
{
    for (size_t i = 0; i < self->after.not_null_count; i++) {
        const uint32_t column = self->after.not_null[i];
        const uint32_t old = tc_definition_find_id(self->before, self->after.columns[column].id);
        uint64_t nulls = 0;
        if (old == TC_NO_TABLE_COLUMN)
            nulls = self->after.columns[column].missing.is_null ? tc_stored_table_rows(table) : 0;
        else if (!tc_definition_is_not_null(self->before, old))
            TC_TRY(count_nulls(self, table, old, &nulls, err));
        if (nulls == 0)
            continue;
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_NOT_NULL_VIOLATION,
                        "column \"%s\" cannot be NOT NULL: rows of \"%s\" have no value for it",
                        self->after.schema.fields[column].name, self->before->name);
        if (old == TC_NO_TABLE_COLUMN)
            tc_error_hint(err, "give it a DEFAULT");
        return TC_ERR_DATA;
    }
    return TC_OK;
}

/* Checks the rows of a snapshot, unless they are those that were checked before. */
static tc_status check_rows(alteration *self, tc_snapshot *snapshot, tc_error *err)
{
    const tc_table_version *version = tc_version_table(tc_snapshot_version(snapshot), self->id);
    tc_stored_table *table;
    /* The commit refuses a table that is gone or altered. */
    if (!version || version->changed <= self->checked ||
        !tc_definitions_share_columns(&version->shared->definition, self->before))
        return TC_OK;
    self->checked = tc_snapshot_generation(snapshot);
    TC_TRY(tc_snapshot_table_by_id(snapshot, self->id, &table, err));
    return check_not_null(self, table, err);
}

static tc_status check_users(tc_statement_attempt *run, tc_snapshot *before, tc_write_txn *txn,
                             uint64_t id, tc_error *err)
{
    tc_snapshot *after;
    TC_TRY(tc_write_txn_overlay(txn, before, &after, err));
    const tc_status status = tc_check_continuous_queries(run, before, after, id, err);
    tc_snapshot_release(after);
    return status;
}

static tc_status check_latest(void *hook, tc_snapshot *latest, tc_write_txn *txn, tc_error *err)
{
    alteration *self = hook;
    TC_TRY(check_rows(self, latest, err));
    TC_TRY(tc_check_keys(self->run->context, latest, txn, &self->keys_checked, err));
    return check_users(self->run, latest, txn, self->id, err);
}

static const tc_table_version *version_of(const tc_statement_attempt *run, uint64_t id)
{
    return tc_version_table(tc_snapshot_version(run->tables->store.snapshot), id);
}

static tc_status add_operations(const alteration *self, tc_write_txn *txn, tc_error *err)
{
    const tc_table_version *table = version_of(self->run, self->id);
    TC_TRY(tc_views_follow_alter(self->run, table, &self->after, txn));
    return tc_write_txn_alter_table(txn, table, &self->after, err);
}

static tc_status alter(tc_statement_attempt *run, tc_syntax_list alterations, tc_error *err)
{
    tc_store *store = &run->tables->store;
    const tc_stored_table *table;
    tc_write_txn *txn;
    TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
    alteration self = {run, table->id, &table->definition, .checked = INT64_MIN};
    TC_TRY(tc_bind_alterations(&run->binder, self.before, alterations, &self.after));
    if (tc_resolve(run->tables, self.after.name).files)
        return tc_refuse_status_as(&run->binder, run->statement->subject,
                                   TC_SQLSTATE_DUPLICATE_TABLE, "table \"%s\" already exists",
                                   self.after.name);
    TC_TRY(check_rows(&self, store->snapshot, err));
    TC_TRY(tc_store_begin_write(store, &txn, err));
    const tc_commit_hook hook = {check_latest, .self = &self};
    tc_status status = add_operations(&self, txn, err);
    if (status == TC_OK)
        status = tc_check_keys(run->context, store->snapshot, txn, &self.keys_checked, err);
    return tc_store_end_write(store, txn, &hook, status, err);
}

bool tc_statement_attempt_skips(tc_statement_attempt *run)
{
    const char *name = run->statement->subject->text;
    const bool skips =
        run->statement->is_conditional && tc_resolve(run->tables, name).kind == TC_NAME_UNKNOWN;
    if (skips)
        tc_context_notice(run->context, "there is no table \"%s\" to alter", name);
    return skips;
}

tc_status tc_run_alter_table(tc_statement_attempt *run, tc_error *err)
{
    return tc_statement_attempt_skips(run) ? TC_OK : alter(run, run->statement->clauses, err);
}

static tc_status create_unique_index(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const tc_syntax *key = statement->columns.first;
    while (key && key->operands.first->kind == TC_SYNTAX_NAME)
        key = key->next;
    if (key || statement->where)
        return tc_refuse_status_as(
            &run->binder, key ? key : statement->where, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
            "a UNIQUE INDEX %s is not supported yet", key ? "on an expression" : "with WHERE");
    tc_syntax addition = {
        TC_SYNTAX_ALTERATION, statement->position, statement->keys.first->text, statement->keys,
        .alteration = {TC_ALTER_ADD_KEY, .is_conditional = statement->is_conditional}};
    return alter(run, (tc_syntax_list){&addition, &addition, 1}, err);
}

tc_status tc_run_create_index(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const tc_stored_table *table;
    if (statement->keys.count > 0)
        return create_unique_index(run, err);
    TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
    const tc_scope scope = {&table->table.schema, .name = table->table.name};
    for (const tc_syntax *key = statement->columns.first; key; key = key->next)
        if (!tc_bind_expression(&run->binder, &scope, key->operands.first))
            return err->status;
    if (statement->where && !tc_bind_condition(&run->binder, &scope, statement->where, "WHERE"))
        return err->status;
    tc_context_notice(run->context, "no index is made: the ORDER BY of CREATE TABLE does that job, "
                                    "and zone maps skip rows by any column");
    return TC_OK;
}

tc_status tc_begin_replacement(tc_statement_attempt *run, const tc_stored_table *old,
                               const tc_table_definition *definition, tc_write_txn **out,
                               uint64_t *id, tc_error *err)
{
    tc_store *store = &run->tables->store;
    store->frees_space = true;
    TC_TRY(tc_store_begin_write(store, out, err));
    TC_TRY(tc_write_txn_drop_table(*out, old->id, err));
    TC_TRY(tc_write_txn_create_table(*out, definition, id, err));
    TC_TRY(tc_views_follow_replace(run, version_of(run, old->id), definition, *id, *out));
    return check_users(run, store->snapshot, *out, old->id, err);
}
