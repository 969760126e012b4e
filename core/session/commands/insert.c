/* CREATE TABLE and INSERT. */
#include "base/text/names.h"
#include "data/batch/builder.h"
#include "data/batch/schema_copy.h"
#include "exec/execute.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/optimize/pushdown.h"
#include "plan/select.h"
#include "session/commands/streams.h"
#include "session/copy/stream_copy.h"
#include "session/statement.h"

/* Where the columns of the incoming rows go. */
typedef struct {
    uint64_t id; /* 0 for a table that is yet to be made */
    const tc_table_definition *definition;
    uint32_t *columns; /* NULL for all in turn */
    size_t count;
    bool is_logged;
} destination;

static uint32_t column_of(const destination *to, size_t index)
{
    return to->columns ? to->columns[index] : (uint32_t)index;
}

static tc_status check_count(tc_statement_attempt *run, const destination *to, const tc_syntax *at,
                             size_t count, tc_error *err)
{
    if (count == to->count)
        return TC_OK;
    (void)tc_refuse(&run->binder, at, "%zu value%s for %zu column%s of \"%s\"", count,
                    count == 1 ? "" : "s", to->count, to->count == 1 ? "" : "s",
                    to->definition->name);
    if (run->statement->kind == TC_STATEMENT_INSERT)
        tc_error_hint(err, "list the columns that they are for, as in INSERT INTO t (a, b)");
    return TC_ERR_QUERY;
}

/* Takes the source, which may be NULL. */
static tc_status commit_rows(tc_statement_attempt *run, const destination *to, tc_source *rows,
                             tc_error *err)
{
    tc_write_txn *txn = NULL;
    uint64_t id = to->id;
    tc_status status = tc_store_begin_write(&run->tables->store, &txn, err);
    if (status == TC_OK && id == 0)
        status = tc_write_txn_create_table(txn, to->definition, &id, err);
    if (status == TC_OK && rows)
        status = tc_statement_attempt_note(
            run, tc_write_txn_load(txn, id, to->definition, rows, NULL, err), err);
    if (status == TC_OK)
        run->row_count = tc_write_txn_rows(txn);
    tc_source_destroy(rows);
    return tc_store_end_table_write(&run->tables->store, txn, status, err);
}

static tc_status commit_spool(tc_statement_attempt *run, const destination *to, tc_spool *spool,
                              tc_error *err)
{
    if (to->is_logged) {
        const tc_insertion insertion = {to->definition->name, spool};
        const tc_status status = tc_store_commit(&run->tables->store, &insertion, 1, NULL, err);
        run->row_count = tc_spool_rows(spool);
        tc_spool_destroy(spool);
        return status;
    }
    tc_source *rows;
    TC_TRY(tc_spool_open(spool, 0, tc_spool_rows(spool), true, &rows, err));
    return commit_rows(run, to, rows, err);
}

/* The rows with the table's columns and types. NULL on failure. */
static const tc_plan *fit(tc_statement_attempt *run, const destination *to, const tc_plan *rows,
                          tc_error *err)
{
    const tc_expr_maker maker = tc_maker_at(&run->binder, run->statement->subject);
    rows = tc_plan_assign_literals(maker, rows, to->columns, &to->definition->schema);
    if (rows)
        rows = tc_plan_fit(maker, rows, tc_plan_columns(maker, &rows->schema), to->columns,
                           to->count, &to->definition->schema);
    run->doubts_types = !rows && err->status == TC_ERR_QUERY;
    return rows ? tc_plan_push_down(maker, rows) : NULL;
}

static tc_status load_plan(tc_statement_attempt *run, const destination *to, const tc_plan *plan,
                           tc_error *err)
{
    const tc_syntax *source = run->statement->source;
    TC_TRY(
        check_count(run, to, source ? source : run->statement->subject, plan->schema.count, err));
    if (!(plan = fit(run, to, plan, err)))
        return err->status;
    if (run->engine || to->is_logged) {
        tc_spool *spool;
        TC_TRY(tc_statement_attempt_execute(run, plan, &spool, err));
        return commit_spool(run, to, spool, err);
    }
    tc_source *rows;
    TC_TRY(
        tc_statement_attempt_note(run, tc_execute_open(run->context, plan, NULL, &rows, err), err));
    return commit_rows(run, to, rows, err);
}

static bool is_bare_values(const tc_syntax *source)
{
    const tc_query_syntax *query = source->query;
    return query->kind == TC_QUERY_VALUES && query->with.count == 0 && query->order_by.count == 0 &&
           !query->limit && !query->offset;
}

static bool is_small(const tc_syntax *source)
{
    return is_bare_values(source) && source->query->items.count <= TC_MOST_LOGGED_ROWS;
}

/* Whether it has no subquery, and calls only built-in functions. A deep tree is given up on. */
static bool is_plain(const tc_syntax *node, unsigned depth)
{
    const tc_function *function;
    tc_error unknown;
    bool is = node->kind != TC_SYNTAX_QUERY && depth < TC_MAX_EXPR_DEPTH &&
              (node->kind != TC_SYNTAX_CALL ||
               tc_function_find(node->text, &function, &unknown) == TC_OK);
    for (const tc_syntax *part = node->operands.first; is && part; part = part->next)
        is = is_plain(part, depth + 1);
    return is;
}

bool tc_statement_needs_snapshot(const tc_statement *statement)
{
    if (statement->kind != TC_STATEMENT_INSERT || !is_small(statement->source))
        return true;
    const tc_syntax *row = statement->source->query->items.first;
    while (row && is_plain(row, 0))
        row = row->next;
    return row != NULL;
}

/* Each value takes its column's type directly, and no row becomes a plan node. */
static tc_status bind_values(tc_statement_attempt *run, const destination *to, tc_arena *scratch,
                             tc_builder *out, tc_error *err)
{
    const tc_schema *schema = &to->definition->schema;
    tc_value *values = tc_bind_array(&run->binder, schema->count, tc_value);
    tc_binder binder = run->binder;
    binder.arena = scratch;
    if (!values)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++)
        values[i] = (tc_value){schema->fields[i].type, .is_null = true};
    TC_TRY(tc_builder_init(out, scratch->memory, schema, err));
    for (const tc_syntax *row = run->statement->source->query->items.first; row; row = row->next) {
        size_t index = 0;
        TC_TRY(check_count(run, to, row, row->operands.count, err));
        for (const tc_syntax *cell = row->operands.first; cell; cell = cell->next) {
            const uint32_t column = column_of(to, index++);
            TC_TRY(tc_bind_assigned(&binder, cell, "each of VALUES", schema->fields[column].type,
                                    &values[column]));
        }
        TC_TRY(tc_builder_append_values(out, values, err));
        tc_arena_clear(scratch);
        binder.declarations = run->binder.declarations;
    }
    return TC_OK;
}

static tc_status load_values(tc_statement_attempt *run, const destination *to, tc_error *err)
{
    tc_arena scratch = {.memory = run->context->memory};
    tc_builder rows = {0};
    tc_spool *spool = NULL;
    tc_status status = bind_values(run, to, &scratch, &rows, err);
    if (status == TC_OK)
        status = tc_spool_create(run->context, &to->definition->schema, &spool, err);
    if (status == TC_OK)
        status = tc_spool_append(spool, 0, &rows.batch, err);
    tc_builder_release(&rows);
    tc_arena_release(&scratch);
    if (status != TC_OK) {
        tc_spool_destroy(spool);
        return status;
    }
    tc_spool_seal(spool);
    return commit_spool(run, to, spool, err);
}

static tc_status load_source(tc_statement_attempt *run, const destination *to, tc_error *err)
{
    const tc_plan *plan;
    if (is_bare_values(run->statement->source))
        return load_values(run, to, err);
    TC_TRY(tc_statement_attempt_bind(run, run->statement->source, &plan, err));
    return load_plan(run, to, plan, err);
}

static tc_status find_destination(tc_statement_attempt *run, uint64_t id,
                                  const tc_table_definition *definition, destination *out)
{
    const tc_syntax_list names = run->statement->columns;
    *out = (destination){id, definition,
                         .count = names.count ? names.count : definition->schema.count};
    return names.count
               ? tc_bind_column_list(&run->binder, &definition->schema, names, &out->columns)
               : TC_OK;
}

tc_status tc_insert_plan(tc_statement_attempt *run, const tc_stored_table *table,
                         const tc_plan *rows, tc_error *err)
{
    destination to;
    if (!table)
        return tc_stream_copy(run, rows, &run->row_count, err);
    TC_TRY(find_destination(run, table->id, &table->definition, &to));
    to.is_logged = run->tables->store.write_set != NULL;
    return load_plan(run, &to, rows, err);
}

static tc_status insert_logged(tc_statement_attempt *run, const tc_schema *columns, tc_error *err)
{
    const tc_table_definition logged = {run->statement->subject->text, .schema = *columns};
    destination to;
    TC_TRY(find_destination(run, 0, &logged, &to));
    to.is_logged = true;
    return load_source(run, &to, err);
}

static tc_status remember_target(tc_statement_attempt *run, const tc_schema *columns, tc_error *err)
{
    tc_store *store = &run->tables->store;
    tc_arena *arena = &store->last_insert.arena;
    const char *name = run->statement->subject->text;
    tc_arena_release(arena);
    arena->memory = run->context->memory;
    store->last_insert.columns = tc_schema_copy(columns, arena, err);
    store->last_insert.name =
        store->last_insert.columns ? tc_arena_string(arena, name, strlen(name), err) : NULL;
    return store->last_insert.name ? TC_OK : TC_ERR_MEMORY;
}

/* Takes the columns to be what they were, which the commit checks. False after a failure that may
 * come from their having changed. */
static bool insert_as_before(tc_statement_attempt *run, tc_status *status, tc_error *err)
{
    tc_store *store = &run->tables->store;
    const char *name = run->statement->subject->text;
    if (!store->last_insert.name || !tc_names_match(store->last_insert.name, name) ||
        tc_tables_find(run->tables, name) || tc_statement_needs_snapshot(run->statement))
        return false;
    *status = insert_logged(run, store->last_insert.columns, err);
    return *status != TC_ERR_QUERY && *status != TC_ERR_DATA;
}

/* A temporary database syncs nothing, so its segments are cheap enough without a memtable. A flush
 * always writes binary zone maps, so a session that disables those skips the memtable too. */
tc_status tc_run_insert(tc_statement_attempt *run, tc_error *err)
{
    tc_store *store = &run->tables->store;
    const bool suits_wal = run->tables->settings->database && !store->disables_binary_zone_maps &&
                           is_small(run->statement->source);
    const tc_schema *columns;
    tc_status status;
    bool is_stream;
    if (suits_wal && !store->write_set && insert_as_before(run, &status, err))
        return status;
    TC_TRY(tc_statement_attempt_find_logged(run, &columns, &is_stream, err));
    if (!is_stream && !(columns && suits_wal)) {
        const tc_stored_table *table;
        TC_TRY(tc_store_begin_statement(store, err));
        TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
        if (!suits_wal && !store->write_set) {
            destination to;
            TC_TRY(find_destination(run, table->id, &table->definition, &to));
            return load_source(run, &to, err);
        }
        columns = &table->table.schema;
    }
    if (suits_wal)
        TC_TRY(remember_target(run, columns, err));
    return insert_logged(run, columns, err);
}

typedef struct {
    const char *name;
    bool is_taken;
} name_search;

static void note_name(void *self, const char *name)
{
    name_search *search = self;
    search->is_taken |= tc_names_match(name, search->name);
}

tc_status tc_statement_attempt_claim_name(tc_statement_attempt *run, bool *is_free, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    name_search search = {name->text, tc_tables_find(run->tables, name->text) != NULL};
    const bool names_files = search.is_taken;
    TC_TRY(tc_store_list(&run->tables->store, note_name, &search, err));
    *is_free = !search.is_taken;
    if (*is_free || run->statement->is_conditional)
        return TC_OK;
    (void)tc_refuse(&run->binder, name, "table \"%s\" already exists", name->text);
    if (names_files)
        tc_error_hint(err, "DROP TABLE forgets it, and leaves its files alone");
    return TC_ERR_QUERY;
}

/* A column of bare NULLs becomes a STRING, as in PostgreSQL. */
static tc_status derive_schema(tc_statement_attempt *run, const tc_schema *given, tc_schema *out,
                               tc_error *err)
{
    tc_field *fields = tc_bind_array(&run->binder, given->count, tc_field);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < given->count; i++) {
        fields[i] = given->fields[i];
        if (fields[i].type.id == TC_TYPE_NULL)
            fields[i].type = TC_TYPE(STRING);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(fields[earlier].name, fields[i].name) != 0)
                continue;
            (void)tc_refuse(&run->binder, run->statement->source,
                            "the query has two columns named \"%s\"", fields[i].name);
            tc_error_hint(err, "rename one with AS");
            return TC_ERR_QUERY;
        }
    }
    *out = (tc_schema){given->count, fields};
    return TC_OK;
}

tc_status tc_run_create_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const tc_plan *plan = NULL;
    tc_table_definition definition;
    tc_schema schema;
    bool is_free;
    TC_TRY(tc_statement_attempt_claim_name(run, &is_free, err));
    if (!is_free)
        return TC_OK;
    if (statement->columns.count > 0) {
        TC_TRY(tc_bind_declared(&run->binder, statement->columns, &schema));
    } else if (statement->source) {
        TC_TRY(tc_statement_attempt_bind(run, statement->source, &plan, err));
        TC_TRY(derive_schema(run, &plan->schema, &schema, err));
    } else {
        return tc_refuse_status(&run->binder, statement->subject,
                                "CREATE TABLE needs a list of columns, or AS and a query");
    }
    TC_TRY(tc_bind_definition(&run->binder, statement, &schema, &definition));
    const destination to = {0, &definition, .count = schema.count};
    return plan                ? load_plan(run, &to, plan, err)
           : statement->source ? load_source(run, &to, err)
                               : commit_rows(run, &to, NULL, err);
}
