/* Single rows gather in a batch, and batches in the buffer. The buffer is written when the appender
 * closes, and on the routes that allow it, whenever it is full. A plan's rows skip the buffer on
 * those routes.
 *
 * A table's rows go to the WAL and its memtable if they are few, whatever their source. How many a
 * plan gives is not known before it has run. So it starts as a load, which hands its rows back to
 * the buffer if they end before it has written any. */
#include "session/append/appender.h"

#include <inttypes.h>

#include "exec/execute.h"
#include "exec/memory_table.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/column_value.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/optimize/pushdown.h"
#include "plan/select.h"
#include "session/append/piecewise_commit.h"
#include "session/catalog/resolver.h"
#include "session/commands/streams.h"
#include "session/dml/returning.h"
#include "session/maintenance/flush.h"
#include "session/transaction/write_set.h"

/* The share of the memory budget that rows may take while they wait to be loaded. */
#define LOAD_BUFFER_SHARE 8
#define LARGEST_BATCH_BYTES ((size_t)256 << 10)

static tc_store *store_of(const tc_appender *self)
{
    return &self->run->tables->store;
}

/* A flush always writes binary zone maps, so a session that disables those skips the memtable. */
static void target_table(tc_appender *self, const tc_table_version *table)
{
    const tc_store *store = store_of(self);
    const tc_flush_threshold threshold =
        tc_flush_threshold_of(store->context->memory, store->maintenance);
    self->target = table->shared->definition;
    self->table_id = table->id;
    self->route = TC_APPEND_TABLE;
    self->most_logged_rows = store->disables_binary_zone_maps ? 0 : threshold.rows;
    self->most_logged_bytes = threshold.bytes / 2;
}

static tc_status find_target(tc_appender *self, tc_append_options options, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    tc_store *store = store_of(self);
    TC_TRY(tc_store_begin_statement(store, err));
    const tc_table_version *table = tc_resolve(run->tables, self->target.name).table;
    if (table && table->shared->definition.key_count > 0 && store->write_set &&
        store->only_inserts) {
        /* Checking keys reads the table, so the transaction needs its latest rows after all. */
        store->only_inserts = false;
        tc_store_release_snapshot(store);
        return find_target(self, options, err);
    }
    if (table) {
        target_table(self, table);
    } else {
        const tc_schema *columns;
        TC_TRY(tc_statement_attempt_find_stream(run, &columns, err));
        if (!columns)
            return tc_statement_attempt_find_stored(run, &(const tc_stored_table *){NULL}, err);
        if (options.commits_piecewise && store->write_set && store->write_set->is_implicit)
            return tc_store_forbid_transaction(store, err);
        self->target.schema = *columns;
        self->route = options.commits_piecewise ? TC_APPEND_PIECEWISE : TC_APPEND_WAL;
    }
    if (options.only_binds)
        return TC_OK;
    TC_TRY(tc_store_before_feeding(store, self->target.name, err));
    return tc_store_throttle(store, table, err);
}

static tc_status prepare_upsert(tc_appender *self, tc_on_conflict action, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_syntax *clause = run->statement->on_conflict;
    if (clause)
        action = clause->operands.count > 0 ? TC_ON_CONFLICT_UPDATE : TC_ON_CONFLICT_NOTHING;
    if (action == TC_ON_CONFLICT_FAIL)
        return TC_OK;
    if (!self->table_id || (!clause && self->target.key_count == 0))
        return tc_refuse_status_as(
            &run->binder, run->statement->subject, TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
            "%s needs a table with a PRIMARY KEY or UNIQUE, and \"%s\" has none",
            clause ? "ON CONFLICT" : "on_conflict", self->target.name);
    const tc_table_version *table =
        tc_version_table(tc_snapshot_version(store_of(self)->snapshot), self->table_id);
    const tc_upsert upsert = {action, table->id, table->shared,
                              action == TC_ON_CONFLICT_REPLACE ? self->positions : NULL,
                              .given_count = self->columns.count};
    if (clause)
        TC_TRY(tc_upsert_bind(run, &upsert, err));
    if (self->target.key_count > 0) {
        self->upsert = upsert;
        tc_shared_definition_retain(upsert.definition);
    }
    return TC_OK;
}

static bool holds_all_rows(const tc_appender *self)
{
    return self->returns || self->upsert.definition;
}

tc_status tc_appender_open(tc_statement_attempt *run, tc_append_options options, tc_appender *out,
                           tc_error *err)
{
    const tc_syntax_list names = run->statement->columns;
    *out = (tc_appender){
        .route = TC_APPEND_WAL, .run = run, .target.name = run->statement->subject->text};
    TC_TRY(find_target(out, options, err));
    out->returns = run->statement->kind == TC_STATEMENT_INSERT &&
                   run->statement->returning.count > 0 && !options.only_binds;
    out->columns = out->target.schema;
    if (names.count > 0) {
        TC_TRY(tc_bind_column_list(&run->binder, &out->target.schema, names, &out->positions));
        TC_TRY(tc_schema_pick(&out->target.schema, out->positions, names.count, run->binder.arena,
                              &out->columns, err));
    }
    return prepare_upsert(out, options.on_conflict, err);
}

void tc_appender_open_new(tc_statement_attempt *run, const tc_table_definition *definition,
                          tc_appender *out)
{
    *out = (tc_appender){definition->schema, TC_APPEND_TABLE, .run = run, .target = *definition};
}

tc_status tc_appender_check_width(tc_appender *self, const tc_syntax *at, size_t count,
                                  tc_error *err)
{
    const size_t wanted = self->columns.count;
    if (count == wanted)
        return TC_OK;
    (void)tc_refuse_as(&self->run->binder, at, TC_SQLSTATE_SYNTAX_ERROR,
                       "%zu value%s for %zu column%s of \"%s\"", count, count == 1 ? "" : "s",
                       wanted, wanted == 1 ? "" : "s", self->target.name);
    if (self->run->statement->kind == TC_STATEMENT_INSERT)
        tc_error_hint(err, "list the columns that they are for, as in INSERT INTO t (a, b)");
    return TC_ERR_QUERY;
}

static tc_status begin_load(tc_appender *self, tc_error *err)
{
    if (!self->txn)
        TC_TRY(tc_store_begin_write(store_of(self), &self->txn, err));
    return self->table_id
               ? TC_OK
               : tc_write_txn_create_table(self->txn, &self->target, &self->table_id, err);
}

static tc_status load(tc_appender *self, tc_source *rows, tc_small_load small, tc_error *err)
{
    TC_TRY(begin_load(self, err));
    return tc_write_txn_load(self->txn, self->table_id, &self->target, rows,
                             &(tc_load_options){.small = small}, err);
}

static bool has_loaded(const tc_appender *self)
{
    return self->txn && tc_write_txn_rows(self->txn) > 0;
}

static tc_status open_buffer(tc_appender *self, tc_error *err)
{
    return self->buffer
               ? TC_OK
               : tc_spool_create(self->run->context, &self->target.schema, &self->buffer, err);
}

static tc_status buffer_batch(tc_appender *self, tc_error *err)
{
    if (self->batch.batch.rows == 0)
        return TC_OK;
    TC_TRY(open_buffer(self, err));
    TC_TRY(tc_spool_append(self->buffer, self->next_position++, &self->batch.batch, err));
    tc_builder_clear(&self->batch);
    self->buffer_bytes += self->batch_bytes;
    self->batch_bytes = 0;
    return TC_OK;
}

static tc_status write_buffer(tc_appender *self, tc_error *err)
{
    TC_TRY(buffer_batch(self, err));
    tc_spool *spool = self->buffer;
    if (!spool)
        return TC_OK;
    self->buffer = NULL;
    self->buffer_bytes = 0;
    tc_spool_seal(spool);
    tc_status status;
    if (self->route == TC_APPEND_TABLE) {
        tc_source *rows;
        TC_TRY(tc_spool_open(spool, 0, tc_spool_rows(spool), true, &rows, err));
        status = load(self, rows, (tc_small_load){0}, err);
        tc_source_destroy(rows);
    } else {
        status = tc_store_commit(store_of(self), &(tc_insertion){self->target.name, spool}, 1, NULL,
                                 err);
        self->run->row_count += status == TC_OK ? tc_spool_rows(spool) : 0;
        tc_spool_destroy(spool);
        if (status == TC_OK && self->route == TC_APPEND_PIECEWISE)
            status = tc_store_continue_writing(store_of(self), err);
    }
    return status;
}

static bool is_buffer_full(const tc_appender *self)
{
    const tc_context *context = self->run->context;
    if (self->route == TC_APPEND_PIECEWISE)
        return self->buffer_bytes >= tc_commit_piece_bytes(context);
    return self->route == TC_APPEND_TABLE && !holds_all_rows(self) &&
           self->buffer_bytes >= tc_memory_limit(context->memory) / LOAD_BUFFER_SHARE;
}

static tc_status begin_rows(tc_appender *self, tc_error *err)
{
    const tc_schema *schema = &self->target.schema;
    if (!(self->row =
              tc_arena_alloc(self->run->binder.arena, schema->count, sizeof *self->row, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; self->positions && i < self->columns.count; i++)
        self->row[self->positions[i]].type = self->columns.fields[i].type;
    for (uint32_t i = 0; self->positions && i < schema->count; i++)
        if (self->row[i].type.id == TC_TYPE_NULL) /* so it is not listed */
            TC_TRY(tc_bind_stored_constant(&self->run->binder, &self->target, i, NULL,
                                           self->run->statement->subject, &self->row[i]));
    self->row_bytes = tc_schema_row_bytes(schema);
    return tc_builder_init(&self->batch, self->run->context->memory, schema, err);
}

static tc_status fit_cell(tc_appender *self, uint32_t column, tc_error *err)
{
    tc_value *cell = &self->row[column];
    if (!self->target.columns || cell->is_null ||
        tc_modifier_apply(self->target.columns[column].modifier, cell->type, &cell->as, err) ==
            TC_OK)
        return TC_OK;
    tc_error_wrap(err, "column \"%s\"", self->target.schema.fields[column].name);
    return TC_ERR_DATA;
}

tc_status tc_appender_add_row(tc_appender *self, const tc_value *values, tc_error *err)
{
    if (!self->row)
        TC_TRY(begin_rows(self, err));
    self->batch_bytes += self->row_bytes;
    for (size_t i = 0; i < self->columns.count; i++) {
        const uint32_t column = self->positions ? self->positions[i] : (uint32_t)i;
        self->row[column] = values[i];
        TC_TRY(fit_cell(self, column, err));
        if (tc_type_is_variable(values[i].type) && !tc_string_is_inline(&values[i].as.string))
            self->batch_bytes += tc_string_length(&values[i].as.string);
    }
    TC_TRY(tc_builder_append_values(&self->batch, self->row, err));
    if (self->batch.batch.rows < TC_BATCH_ROWS && self->batch_bytes < LARGEST_BATCH_BYTES)
        return TC_OK;
    TC_TRY(buffer_batch(self, err));
    return is_buffer_full(self) ? write_buffer(self, err) : TC_OK;
}

static tc_status take_batch(void *appender, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)lane, (void)enough;
    const tc_appender *self = appender;
    return tc_spool_append(self->buffer, self->next_position + position, rows, err);
}

static tc_status take_back(void *appender, const tc_batch *rows, tc_error *err)
{
    tc_appender *self = appender;
    TC_TRY(open_buffer(self, err));
    return tc_spool_append(self->buffer, self->next_position++, rows, err);
}

static tc_status add_source(tc_appender *self, tc_source *rows, tc_error *err)
{
    if (self->route == TC_APPEND_WAL || holds_all_rows(self)) {
        TC_TRY(buffer_batch(self, err));
        TC_TRY(open_buffer(self, err));
        TC_TRY(tc_source_drain(self->run->context, rows, (tc_sink){take_batch, NULL, self}, err));
        self->next_position += rows->position_limit;
        return TC_OK;
    }
    TC_TRY(write_buffer(self, err));
    if (self->route == TC_APPEND_PIECEWISE)
        return tc_commit_piecewise(store_of(self), self->target.name, rows, &self->run->row_count,
                                   err);
    const tc_small_load small = {self->most_logged_rows, self->most_logged_bytes, take_back, self};
    return load(self, rows, has_loaded(self) ? (tc_small_load){0} : small, err);
}

/* The rows with the target's columns and types. NULL on failure. */
static const tc_plan *cast_to_target(const tc_appender *self, tc_expr_maker maker,
                                     const tc_plan *rows)
{
    tc_binder binder = self->run->binder;
    binder.arena = maker.arena;
    rows = tc_plan_assign_literals(maker, rows, self->positions, &self->target.schema);
    if (rows)
        rows = tc_bind_stored_rows(&binder, self->run->statement->subject, rows,
                                   tc_plan_columns(maker, &rows->schema), self->positions,
                                   self->columns.count, &self->target);
    return rows;
}

/* Workers return only a whole result, so pieces are always made here. */
static tc_status open_plan(const tc_appender *self, const tc_plan *plan, tc_source **out,
                           tc_error *err)
{
    tc_spool *spool;
    if (!self->run->engine || self->route == TC_APPEND_PIECEWISE)
        return tc_execute_open(self->run->context, plan, NULL, out, err);
    TC_TRY(tc_statement_attempt_execute(self->run, plan, &spool, err));
    return tc_spool_open(spool, 0, tc_spool_rows(spool), true, out, err);
}

static tc_status run_plan(tc_appender *self, tc_expr_maker maker, const tc_plan *plan,
                          tc_error *err)
{
    tc_source *rows;
    if (!(plan = cast_to_target(self, maker, plan))) {
        self->run->doubts_types = err->status == TC_ERR_QUERY;
        return err->status;
    }
    if (!(plan = tc_plan_push_down(maker, plan)))
        return err->status;
    tc_status status = open_plan(self, plan, &rows, err);
    if (status != TC_OK)
        return tc_statement_attempt_note(self->run, status, err);
    status = add_source(self, rows, err);
    tc_source_destroy(rows);
    return tc_statement_attempt_note(self->run, status, err);
}

tc_status tc_appender_add_plan(tc_appender *self, const tc_plan *rows, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_statement *statement = run->statement;
    TC_TRY(tc_appender_check_width(self, statement->source ? statement->source : statement->subject,
                                   rows->schema.count, err));
    /* An endless COPY adds plans without end, so nothing stays in the binder's arena. */
    tc_arena arena = {.memory = run->context->memory};
    tc_expr_maker maker = tc_maker_at(&run->binder, statement->subject);
    maker.arena = &arena;
    const tc_status status = run_plan(self, maker, rows, err);
    tc_arena_release(&arena);
    /* Another attempt would commit the first pieces twice. */
    run->doubts_types &= self->route != TC_APPEND_PIECEWISE;
    return status;
}

tc_status tc_appender_flush(tc_appender *self, tc_error *err)
{
    return self->route == TC_APPEND_PIECEWISE ? write_buffer(self, err) : TC_OK;
}

static tc_status commit(tc_appender *self, tc_error *err)
{
    TC_TRY(buffer_batch(self, err));
    if (self->upsert.definition && self->buffer) {
        tc_spool_seal(self->buffer);
        return tc_upsert_rows(self->run, &self->upsert, self->buffer, err);
    }
    if (self->returns) {
        TC_TRY(open_buffer(self, err));
        tc_spool_seal(self->buffer);
        TC_TRY(tc_return_inserted(self->run, self->buffer, err));
    }
    const bool is_small = self->buffer && !has_loaded(self) &&
                          tc_spool_rows(self->buffer) <= self->most_logged_rows &&
                          self->buffer_bytes <= self->most_logged_bytes;
    if (self->route == TC_APPEND_TABLE && is_small)
        self->route = TC_APPEND_WAL;
    TC_TRY(write_buffer(self, err));
    if (self->route != TC_APPEND_TABLE || (self->table_id && !self->txn))
        return TC_OK;
    TC_TRY(begin_load(self, err));
    self->run->row_count = tc_write_txn_rows(self->txn);
    return tc_store_commit(store_of(self), NULL, 0, self->txn, err);
}

tc_status tc_appender_close(tc_appender *self, tc_status status, tc_error *err)
{
    if (status == TC_OK)
        status = commit(self, err);
    const uint64_t committed = self->run->row_count;
    if (status != TC_OK && self->route == TC_APPEND_PIECEWISE && !store_of(self)->write_set)
        tc_error_wrap(err, "COPY stopped with %" PRIu64 " row%s committed", committed,
                      committed == 1 ? "" : "s");
    tc_write_txn_destroy(self->txn);
    tc_spool_destroy(self->buffer);
    tc_builder_release(&self->batch);
    tc_shared_definition_release(self->upsert.definition);
    return status;
}

static tc_status count_bytes(void *total, const tc_batch *rows, tc_error *err)
{
    (void)err;
    *(size_t *)total += tc_batch_bytes(rows);
    return TC_OK;
}

tc_status tc_append_spool(tc_statement_attempt *run, uint64_t table, tc_spool *rows, tc_error *err)
{
    tc_appender self = {.run = run, .buffer = rows};
    target_table(&self, tc_version_table(tc_snapshot_version(store_of(&self)->snapshot), table));
    const tc_status status =
        tc_spool_rows(rows) <= self.most_logged_rows
            ? tc_spool_visit(run->context, rows, count_bytes, &self.buffer_bytes, err)
            : TC_OK;
    return tc_appender_close(&self, status, err);
}
