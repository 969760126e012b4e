/* An UPDATE or a DELETE runs as a query that gives the position of each row to change, and for an
 * UPDATE the new row. The positions become a removal (store/change/row_change.h), and the new rows
 * go through the appender as those of an INSERT do. Both are in one write set, so they commit
 * together. Segments in which a DELETE's condition is surely true are removed without being read.
 *
 * An UPDATE that moves no row is written as a patch of its columns instead
 * (store/change/column_patch.h), unless it is in a transaction or a view follows the table: a patch
 * can be neither rebased nor shown to a view.
 *
 * Outside a transaction the statement holds its table's rewrite lock from before its snapshot until
 * its commit. So such statements wait for each other, and each sees what the last one did. */
#include "session/dml/change.h"

#include "data/batch/schema_copy.h"
#include "exec/memory_table.h"
#include "plan/bind/common.h"
#include "plan/bind/dml/change.h"
#include "plan/optimize/pushdown.h"
#include "session/append/appender.h"
#include "session/dml/returning.h"
#include "session/transaction/commit.h"
#include "session/transaction/write_set.h"
#include "store/change/column_patch.h"
#include "store/scan/pruning.h"
#include "store/scan/scan.h"

/* A statement on its own can still lose to ALTER, TRUNCATE or retention, which take no lock. */
#define MOST_TRIES 3

/* The stored table with a last column of positions, which count in `segments`. */
typedef struct {
    tc_table table;
    const tc_stored_table *stored;
    tc_segment_list segments;
} target_table;

static tc_status scan_target(const tc_table *table, tc_context *context,
                             const tc_scan_request *request, tc_source **out, tc_error *err)
{
    const target_table *self = (const target_table *)table;
    return tc_stored_scan_positions(self->stored, context, request, self->segments, out, err);
}

static const tc_table_methods target_methods = {.scan = scan_target, .can_prune = true};

typedef struct {
    tc_statement_attempt *run;
    bool may_patch;
    target_table *target;
    tc_row_change *change;
    tc_column_patch patch; /* has no columns unless the UPDATE is one */
    tc_spool *rows; /* with the columns of tc_bind_change; of a patch, only the changed ones */
} changing;

static tc_status find_target(changing *self, tc_error *err)
{
    const tc_field position = {"", TC_TYPE(INT64)};
    tc_binder *binder = &self->run->binder;
    const tc_stored_table *stored;
    TC_TRY(tc_statement_attempt_find_stored(self->run, &stored, err));
    const tc_schema *columns =
        tc_schema_copy_with(&stored->table.schema, &position, binder->arena, err);
    if (!columns || !(self->target = tc_bind_array(binder, 1, target_table)))
        return TC_ERR_MEMORY;
    *self->target = (target_table){stored->table, .stored = stored};
    self->target->table.methods = &target_methods;
    self->target->table.schema = *columns;
    self->target->table.reach = TC_REACH_PRIVATE;
    return TC_OK;
}

static const tc_plan *bind_change(const void *job, tc_binder *binder)
{
    const changing *self = job;
    return tc_bind_change(binder, self->run->statement, &self->target->stored->definition,
                          &self->target->table);
}

/* The columns before those of RETURNING. */
static size_t own_width(const changing *self)
{
    if (self->patch.column_count > 0)
        return 1 + self->patch.column_count;
    return self->run->statement->kind == TC_STATEMENT_UPDATE ? self->target->table.schema.count : 1;
}

/* Returns how many scans of the table the plan has, and gives the last. */
static size_t find_scans(const tc_plan *node, const tc_table *table, const tc_plan **out)
{
    size_t count = node->kind == TC_PLAN_SCAN && node->scan.table == table;
    if (count > 0)
        *out = node;
    for (size_t i = 0; i < node->input_count; i++)
        count += find_scans(node->inputs[i], table, out);
    return count;
}

/* Whether the plan gives exactly the rows of the scan for which the scan's condition is true. */
static bool only_filters(const tc_plan *plan, const tc_plan *scan)
{
    while (plan->kind == TC_PLAN_PROJECT)
        plan = plan->inputs[0];
    return plan == scan ||
           (plan->kind == TC_PLAN_FILTER && plan->inputs[0] == scan && scan->scan.condition);
}

/* Marks the segments that go whole, and leaves those to the target that must be read. */
static tc_status select_segments(changing *self, const tc_plan *plan, tc_error *err)
{
    const tc_statement *statement = self->run->statement;
    target_table *target = self->target;
    const tc_plan *scan = NULL;
    const bool has_one_scan = find_scans(plan, &target->table, &scan) == 1;
    const bool prunes = has_one_scan && target->stored->prunes;
    const tc_condition *condition = prunes ? scan->scan.condition : NULL;
    tc_segment_list found;
    TC_TRY(tc_stored_table_select(target->stored, condition, self->run->binder.arena, &found, err));
    const bool may_skip = prunes && statement->kind == TC_STATEMENT_DELETE &&
                          statement->returning.count == 0 && only_filters(plan, scan);
    const tc_segment_entry **unsure = (const tc_segment_entry **)found.items;
    target->segments = (tc_segment_list){unsure, 0};
    for (size_t i = 0; i < found.count; i++) {
        const tc_segment_entry *segment = found.items[i];
        if (may_skip && (!condition || tc_segment_verdict(segment, condition) == TC_MAY_BE_TRUE))
            TC_TRY(tc_row_change_mark_all(self->change, segment, err));
        else
            unsure[target->segments.count++] = segment;
    }
    return TC_OK;
}

typedef struct {
    const changing *job;
    tc_spool *firsts; /* of each position; NULL if no position comes twice */
    tc_builder picked;
    uint32_t *picks;
} marking;

static tc_status mark_batch(void *state, const tc_batch *rows, tc_error *err)
{
    marking *self = state;
    const tc_segment_list segments = self->job->target->segments;
    const int64_t *positions = rows->columns[0].values;
    size_t count = 0;
    for (uint32_t i = 0; i < rows->rows; i++) {
        bool is_new;
        TC_TRY(tc_row_change_mark(self->job->change,
                                  segments.items[tc_position_segment(positions[i])],
                                  tc_position_row(positions[i]), &is_new, err));
        self->picks[count] = i;
        count += is_new;
    }
    if (!self->firsts)
        return TC_OK;
    TC_TRY(tc_builder_select(&self->picked, rows, self->picks, count, err));
    return tc_spool_append(self->firsts, 0, &self->picked.batch, err);
}

/* A row that a join matches several times is changed once, by its first match. */
static tc_status mark_rows(changing *self, tc_error *err)
{
    tc_context *context = self->run->context;
    const tc_schema *columns = tc_spool_schema(self->rows);
    marking state = {self,
                     .picks = tc_alloc(context->memory, TC_BATCH_ROWS, sizeof(uint32_t), err)};
    tc_status status =
        state.picks ? tc_builder_init(&state.picked, context->memory, columns, err) : TC_ERR_MEMORY;
    if (status == TC_OK && self->run->statement->from)
        status = tc_spool_create(context, columns, &state.firsts, err);
    if (status == TC_OK)
        status = tc_spool_visit(context, self->rows, mark_batch, &state, err);
    if (state.firsts) {
        tc_spool_seal(state.firsts);
        tc_spool_destroy(self->rows);
        self->rows = state.firsts;
    }
    tc_builder_release(&state.picked);
    tc_free(state.picks);
    return status;
}

/* The plan of some columns of the changed rows. NULL on failure. */
static const tc_plan *pick_columns(const changing *self, size_t first, size_t end)
{
    const tc_expr_maker maker = tc_maker_at(&self->run->binder, self->run->statement->subject);
    const tc_plan *all = tc_plan_scan_spool(maker, self->target->table.name, self->rows);
    const tc_expr **columns = all ? tc_plan_columns(maker, &all->schema) : NULL;
    return columns ? tc_plan_project(maker, all, all->schema.fields + first, columns + first,
                                     end - first)
                   : NULL;
}

static tc_status insert_new_rows(const changing *self, tc_error *err)
{
    const tc_plan *rows = pick_columns(self, 1, own_width(self));
    tc_appender appender;
    if (!rows)
        return err->status;
    TC_TRY(tc_store_advance(&self->run->tables->store, err));
    TC_TRY(tc_appender_open(self->run, (tc_append_options){0}, &appender, err));
    return tc_appender_close(&appender, tc_appender_add_plan(&appender, rows, err), err);
}

/* Sets self->patch, if the UPDATE can be one. */
static tc_status consider_patch(changing *self, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_stored_table *table = self->target->stored;
    const tc_definition_set *definitions;
    uint32_t *columns;
    bool is_possible;
    TC_TRY(tc_read_snapshot_definitions(&run->tables->store, &definitions, err));
    if (tc_is_source(definitions, table->table.name))
        return TC_OK;
    if (!(columns = tc_bind_array(&run->binder, run->statement->assignments.count, uint32_t)))
        return TC_ERR_MEMORY;
    tc_column_patch patch = {table, self->target->segments, columns, 0};
    for (const tc_syntax *item = run->statement->assignments.first; item; item = item->next)
        TC_TRY(
            tc_schema_find(&table->table.schema, item->text, &columns[patch.column_count++], err));
    TC_TRY(tc_column_patch_is_possible(&patch, run->context, &is_possible, err));
    if (is_possible)
        self->patch = patch;
    return TC_OK;
}

/* The plan without the columns that stay as they are, and in the order of the positions. */
static const tc_plan *narrow_to_patch(const changing *self, tc_expr_maker maker,
                                      const tc_plan *plan, bool is_in_order)
{
    static const tc_sort_key by_position = {.column = 0};
    const size_t kept = own_width(self), dropped = self->target->table.schema.count - kept;
    const size_t count = plan->schema.count - dropped;
    tc_field *fields = tc_arena_alloc(maker.arena, count, sizeof *fields, maker.err);
    const tc_expr **columns = tc_plan_columns(maker, &plan->schema);
    if (!fields || !columns)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const size_t column = i == 0 ? 0 : i < kept ? 1 + self->patch.columns[i - 1] : i + dropped;
        fields[i] = plan->schema.fields[column];
        columns[i] = tc_expr_column(maker, (uint32_t)column, fields[i].type);
    }
    plan = tc_plan_project(maker, plan, fields, columns, count);
    return is_in_order ? plan : tc_plan_sort(maker, plan, (tc_ordering){1, &by_position});
}

/* Binds the statement, and makes the plan to run. */
static tc_status plan_change(changing *self, const tc_plan **out, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_expr_maker maker = tc_maker_at(&run->binder, run->statement->subject);
    const tc_plan *bound, *scan = NULL;
    TC_TRY(tc_statement_attempt_bind_with(run, (tc_bind_callback){bind_change, self}, &bound, err));
    if (!(*out = tc_plan_push_down(maker, bound)))
        return err->status;
    TC_TRY(select_segments(self, *out, err));
    if (self->may_patch)
        TC_TRY(consider_patch(self, err));
    if (self->patch.column_count == 0)
        return TC_OK;
    const bool is_in_order =
        find_scans(*out, &self->target->table, &scan) == 1 && only_filters(*out, scan);
    bound = narrow_to_patch(self, maker, bound, is_in_order);
    return bound && (*out = tc_plan_push_down(maker, bound)) ? TC_OK : err->status;
}

/* The commit fails if a view has begun to follow the table meanwhile. */
static tc_status write_patch(const changing *self, tc_error *err)
{
    tc_store *store = &self->run->tables->store;
    tc_source *rows = NULL;
    tc_write_txn *txn;
    TC_TRY(tc_store_begin_write(store, &txn, err));
    tc_status status = tc_spool_open(self->rows, 0, tc_spool_rows(self->rows), false, &rows, err);
    if (status == TC_OK)
        status = tc_column_patch_write(&self->patch, self->run->context, rows, txn, err);
    tc_source_destroy(rows);
    if (status == TC_OK)
        status = tc_store_expect_users(store, txn, err);
    return tc_store_end_table_write(store, txn, status, err);
}

static tc_status write_change(changing *self, tc_error *err)
{
    tc_row_change *change = self->change;
    if (self->patch.column_count > 0)
        return write_patch(self, err);
    self->change = NULL;
    TC_TRY(tc_write_set_add_removal(&self->run->tables->store, change, err));
    return self->run->statement->kind == TC_STATEMENT_UPDATE ? insert_new_rows(self, err) : TC_OK;
}

static tc_status change_rows(changing *self, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    tc_store *store = &run->tables->store;
    const tc_plan *plan;
    TC_TRY(find_target(self, err));
    TC_TRY(tc_row_change_create(run->context, store->snapshot, self->target->stored->id,
                                &self->change, err));
    TC_TRY(plan_change(self, &plan, err));
    TC_TRY(tc_statement_attempt_execute(run, plan, &self->rows, err));
    const bool needs_marks = self->patch.column_count == 0 || run->statement->from;
    if (needs_marks)
        TC_TRY(mark_rows(self, err));
    if (run->statement->returning.count > 0) {
        plan = pick_columns(self, own_width(self), plan->schema.count);
        TC_TRY(plan ? tc_return_rows(run, plan, err) : err->status);
    }
    const uint64_t count =
        needs_marks ? tc_row_change_rows(self->change) : tc_spool_rows(self->rows);
    if (count > 0)
        TC_TRY(write_change(self, err));
    run->row_count = count;
    return TC_OK;
}

static tc_status try_change(void *start, tc_error *err)
{
    changing self = *(const changing *)start;
    const tc_binder fresh = self.run->binder;
    const tc_status status = change_rows(&self, err);
    tc_spool_destroy(self.rows);
    tc_row_change_destroy(self.change);
    self.run->binder = fresh;
    return status;
}

tc_status tc_run_change(tc_statement_attempt *run, tc_error *err)
{
    tc_store *store = &run->tables->store;
    for (unsigned tries = 1;; tries++) {
        const tc_stored_table *table;
        TC_TRY(tc_store_begin_statement(store, err));
        TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
        changing start = {run, .may_patch = run->statement->kind == TC_STATEMENT_UPDATE &&
                                            !store->write_set && tries == 1};
        const tc_status status =
            tc_store_write_atomically(store, table->id, try_change, &start, err);
        if (status == TC_OK || err->sqlstate != TC_SQLSTATE_SERIALIZATION_FAILURE ||
            store->write_set || tries == MOST_TRIES)
            return status;
    }
}

tc_status tc_describe_change(tc_statement_attempt *run, const tc_schema **out, tc_error *err)
{
    changing self = {.run = run};
    const tc_plan *plan;
    TC_TRY(find_target(&self, err));
    TC_TRY(tc_statement_attempt_bind_only(run, (tc_bind_callback){bind_change, &self}, &plan, err));
    tc_schema *columns = tc_bind_array(&run->binder, 1, tc_schema);
    if (!columns)
        return TC_ERR_MEMORY;
    *columns =
        (tc_schema){plan->schema.count - own_width(&self), plan->schema.fields + own_width(&self)};
    *out = columns->count > 0 ? columns : NULL;
    return TC_OK;
}

static tc_status mark_table(tc_statement_attempt *run, const tc_stored_table *table,
                            tc_row_change *change, tc_error *err)
{
    tc_segment_list all;
    TC_TRY(tc_stored_table_select(table, NULL, run->binder.arena, &all, err));
    for (size_t i = 0; i < all.count; i++)
        TC_TRY(tc_row_change_mark_all(change, all.items[i], err));
    return TC_OK;
}

/* Dropping the table's whole range at COMMIT would take along the rows that others add until then,
 * so a transaction removes just the rows that it sees. */
static tc_status remove_all(tc_statement_attempt *run, const tc_stored_table *table, tc_error *err)
{
    tc_store *store = &run->tables->store;
    tc_row_change *change;
    TC_TRY(tc_row_change_create(run->context, store->snapshot, table->id, &change, err));
    const tc_status status = mark_table(run, table, change, err);
    if (status != TC_OK) {
        tc_row_change_destroy(change);
        return status;
    }
    TC_TRY(tc_write_set_add_removal(store, change, err));
    return tc_store_advance(store, err);
}

static tc_status truncate_tables(tc_statement_attempt *run, tc_write_txn *txn, tc_error *err)
{
    for (const tc_syntax *name = run->statement->subject; name; name = name->next) {
        const tc_stored_table *table;
        TC_TRY(tc_statement_attempt_find_named(run, name, &table, err));
        TC_TRY(txn ? tc_write_txn_drop_range(txn, table->id, NULL, false, err)
                   : remove_all(run, table, err));
    }
    return TC_OK;
}

tc_status tc_run_truncate(tc_statement_attempt *run, tc_error *err)
{
    tc_store *store = &run->tables->store;
    tc_write_txn *txn;
    store->frees_space = true;
    if (store->write_set)
        return truncate_tables(run, NULL, err);
    TC_TRY(tc_store_begin_write(store, &txn, err));
    return tc_store_end_table_write(store, txn, truncate_tables(run, txn, err), err);
}
