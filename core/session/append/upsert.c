/* An upsert takes its rows in chunks that fit in memory. It probes the table for a chunk's keys,
 * and then decides on each row in turn. What remains is a removal of stored rows and an ordinary
 * insertion, in one write set. A row that an update would leave as it is counts, but is not
 * written, so a batch that is sent again writes nothing.
 *
 * Each chunk sees the earlier ones, except with DO UPDATE. That may not meet its own rows, so it
 * reads the table as it was, and writes once.
 *
 * The probe takes no lock, so new rows can share a group commit. The commit finds any key that
 * another writer has added or changed meanwhile. A statement on its own then starts again, and
 * holds the table's rewrite lock from then on, as an UPDATE does. */
#include "session/append/upsert.h"

#include "base/text/names.h"
#include "exec/memory_table.h"
#include "plan/bind/dml/on_conflict.h"
#include "plan/optimize/pushdown.h"
#include "session/append/appender.h"
#include "session/dml/returning.h"
#include "session/transaction/commit.h"
#include "session/transaction/write_set.h"
#include "store/keys/key_set.h"
#include "store/write/write_buffer.h"

/* The share of the memory budget for a chunk's rows and what is kept about each. Stored rows and
 * new ones can each take as much again. */
#define CHUNK_SHARE 32
#define BOOKKEEPING_BYTES 32
#define MOST_CHUNK_ROWS ((size_t)1 << 20)
/* Under the lock it loses only to an insertion of one of its keys, which the next try finds. */
#define MOST_TRIES 16
#define NO_ROW UINT32_MAX

/* A key that decides what conflicts, and the chunk's values of it. */
typedef struct {
    tc_key_set *set;
    uint32_t *ids;  /* for each row of the chunk */
    bool *is_taken; /* for each value */
} arbiter;

/* The stored row that has a value. */
typedef struct {
    const tc_segment_entry *segment; /* NULL if there is none */
    uint32_t row;
    uint32_t copy; /* among the chunk's rows */
} match;

typedef struct {
    tc_statement_attempt *run;
    const tc_upsert *upsert;
    const tc_schema *schema;
    tc_spool *input;
    tc_upsert widened; /* what `upsert` points to if the table has gained columns */
    bool has_decided;  /* so a failure is that of the commit */
    uint64_t count;
    tc_spool *written;      /* the rows to insert; may be NULL */
    tc_spool *returned;     /* NULL without RETURNING */
    tc_row_change *removal; /* may be NULL */
    tc_row_change *updated; /* all that DO UPDATE has met, changed or not; may be NULL */

    /* The chunk. The rest is in the arena. */
    tc_builder rows; /* those proposed, then copies of stored rows, then their new versions */
    uint32_t proposed;
    tc_arena arena;
    arbiter *arbiters;
    size_t arbiter_count;
    match *matches;    /* for each value of the only arbiter of an update */
    uint32_t *results; /* for each proposed row, what it leaves in the table; else NO_ROW */
} upserting;

static tc_store *store_of(const upserting *self)
{
    return &self->run->tables->store;
}

static void *zeroed_array(upserting *self, size_t count, size_t size, tc_error *err)
{
    return tc_arena_alloc(&self->arena, count, size, err);
}

static tc_status take_values(void *state, tc_key_reader *reader, const uint32_t *ids, tc_error *err)
{
    (void)err;
    const arbiter *self = state;
    for (size_t i = 0; i < reader->keys.batch.rows; i++)
        if (ids[i] != TC_NO_KEY)
            self->is_taken[ids[i]] = true;
    return TC_OK;
}

static tc_status copy_matches(void *state, tc_key_reader *reader, const uint32_t *ids,
                              tc_error *err)
{
    upserting *self = state;
    const tc_batch *page;
    uint32_t picks[TC_PAGE_ROWS], count = 0;
    for (size_t i = 0; i < reader->keys.batch.rows; i++) {
        if (ids[i] == TC_NO_KEY)
            continue;
        self->matches[ids[i]] = (match){reader->entry, reader->first_row + reader->picks[i],
                                        (uint32_t)self->rows.batch.rows + count};
        picks[count++] = reader->picks[i];
    }
    TC_TRY(tc_key_reader_rows(reader, &page, err));
    return tc_builder_append_picked(&self->rows, page, picks, count, err);
}

static tc_status add_arbiter(upserting *self, const tc_stored_table *table,
                             const tc_unique_key *key, tc_error *err)
{
    arbiter *own = &self->arbiters[self->arbiter_count++];
    TC_TRY(tc_key_set_create(self->run->context, table, key, &own->set, err));
    own->ids = zeroed_array(self, self->proposed, sizeof *own->ids, err);
    own->is_taken = zeroed_array(self, self->proposed, sizeof *own->is_taken, err);
    if (!own->ids || !own->is_taken)
        return TC_ERR_MEMORY;
    for (size_t first = 0; first < self->proposed; first += TC_BATCH_ROWS) {
        const tc_batch keys = tc_key_set_view(own->set, &self->rows.batch, first,
                                              TC_MIN(TC_BATCH_ROWS, self->proposed - first));
        TC_TRY(tc_key_set_add(own->set, &keys, own->ids + first, err));
    }
    if (self->upsert->action == TC_ON_CONFLICT_NOTHING)
        return tc_key_set_probe(own->set, NULL, take_values, own, err);
    if (!(self->matches = zeroed_array(self, self->proposed, sizeof *self->matches, err)))
        return TC_ERR_MEMORY;
    return tc_key_set_probe(own->set, NULL, copy_matches, self, err);
}

/* An update has one arbiter: of those that it may have, the primary key, or else the first. */
static tc_status probe_table(upserting *self, tc_error *err)
{
    tc_stored_table *table;
    const tc_unique_key *chosen = NULL;
    TC_TRY(tc_snapshot_table_by_id(store_of(self)->snapshot, self->upsert->table, &table, err));
    const tc_table_definition *definition = &table->definition;
    if (!(self->arbiters = zeroed_array(self, definition->key_count, sizeof(arbiter), err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < definition->key_count; i++) {
        const tc_unique_key *key = &definition->keys[i];
        if (!tc_is_arbiter(self->run->statement, definition, key))
            continue;
        if (self->upsert->action == TC_ON_CONFLICT_NOTHING)
            TC_TRY(add_arbiter(self, table, key, err));
        else if (!chosen || key->is_primary)
            chosen = key;
    }
    return chosen ? add_arbiter(self, table, chosen, err) : TC_OK;
}

static void skip_conflicts(upserting *self)
{
    const arbiter *end = self->arbiters + self->arbiter_count;
    for (uint32_t row = 0; row < self->proposed; row++) {
        for (const arbiter *at = self->arbiters; at < end; at++)
            if (at->ids[row] != TC_NO_KEY && at->is_taken[at->ids[row]])
                self->results[row] = NO_ROW;
        for (const arbiter *at = self->arbiters; self->results[row] != NO_ROW && at < end; at++)
            if (at->ids[row] != TC_NO_KEY)
                at->is_taken[at->ids[row]] = true;
    }
}

/* NULL if the proposed row conflicts with no stored one. */
static const match *match_of(const upserting *self, uint32_t row)
{
    const uint32_t id = self->matches ? self->arbiters->ids[row] : TC_NO_KEY;
    return id != TC_NO_KEY && self->matches[id].segment ? &self->matches[id] : NULL;
}

static void keep_last_rows(upserting *self)
{
    const arbiter *own = self->arbiters;
    for (uint32_t row = self->proposed; row-- > 0;) {
        if (own->ids[row] == TC_NO_KEY)
            continue;
        if (own->is_taken[own->ids[row]])
            self->results[row] = NO_ROW;
        own->is_taken[own->ids[row]] = true;
    }
}

void tc_fill_if_null(const tc_vector *column, size_t row, const tc_value *value)
{
    if (!tc_vector_is_null(column, row) || value->is_null || value->type.id == TC_TYPE_NULL)
        return;
    memcpy(tc_vector_at(column, row), &value->as, tc_type_of(column->type)->width);
    column->nulls[row] = 0;
}

static void fill_nulls(upserting *self)
{
    const tc_batch *rows = &self->rows.batch;
    const tc_value *defaults = self->upsert->defaults;
    const size_t default_count = defaults ? tc_spool_schema(self->input)->count : 0;
    for (size_t i = 0; i < rows->width; i++) {
        const tc_vector *column = &rows->columns[i];
        for (uint32_t row = 0; column->nulls && row < self->proposed; row++) {
            const match *found = match_of(self, row);
            if (found) {
                const tc_value stored = tc_value_at(column, found->copy);
                tc_fill_if_null(column, row, &stored);
            } else if (i < default_count) {
                tc_fill_if_null(column, row, &defaults[i]);
            }
        }
    }
}

/* Fills a builder that has the columns of tc_conflict_schema. */
static tc_status list_conflicts(upserting *self, tc_builder *out, tc_error *err)
{
    const size_t width = self->schema->count;
    uint32_t *stored = zeroed_array(self, self->proposed, sizeof *stored, err);
    uint32_t *proposed = zeroed_array(self, self->proposed, sizeof *proposed, err);
    size_t count = 0;
    if (!stored || !proposed)
        return TC_ERR_MEMORY;
    for (uint32_t row = 0; row < self->proposed; row++) {
        const match *found = self->results[row] == NO_ROW ? NULL : match_of(self, row);
        if (!found)
            continue;
        self->results[row] = NO_ROW;
        stored[count] = found->copy;
        proposed[count++] = row;
    }
    TC_TRY(tc_builder_reserve(out, count, err));
    for (size_t i = 0; i < width; i++) {
        tc_builder_put_borrowed(out, i, 0, &self->rows.batch.columns[i], stored, count);
        tc_builder_put_borrowed(out, width + i, 0, &self->rows.batch.columns[i], proposed, count);
    }
    for (size_t i = 0; i < count; i++)
        ((int64_t *)out->batch.columns[2 * width].values)[i] = proposed[i];
    out->batch.rows = count;
    return TC_OK;
}

/* Takes new versions of stored rows, each followed by the number of its proposed row. */
static tc_status take_versions(void *state, const tc_batch *rows, tc_error *err)
{
    upserting *self = state;
    const tc_batch versions = {rows->rows, rows->width - 1, rows->columns};
    const int64_t *numbers = rows->columns[versions.width].values;
    for (size_t i = 0; i < rows->rows; i++)
        self->results[numbers[i]] = (uint32_t)(self->rows.batch.rows + i);
    return tc_builder_append(&self->rows, &versions, 0, versions.rows, err);
}

static tc_status replace_columns(upserting *self, tc_batch *conflicts, tc_error *err)
{
    const size_t width = self->schema->count;
    const tc_upsert *upsert = self->upsert;
    tc_vector *columns = zeroed_array(self, width + 1, sizeof *columns, err);
    if (!columns)
        return TC_ERR_MEMORY;
    memcpy(columns, conflicts->columns, width * sizeof *columns);
    for (size_t i = 0; i < upsert->given_count; i++)
        columns[upsert->given[i]] = conflicts->columns[width + upsert->given[i]];
    columns[width] = conflicts->columns[2 * width];
    return take_versions(self, &(tc_batch){conflicts->rows, width + 1, columns}, err);
}

typedef struct {
    const tc_statement *statement;
    const tc_table_definition *table;
    tc_schema columns;
    const tc_batch *rows;
} conflict_list;

static const tc_plan *bind_update(const void *state, tc_binder *binder)
{
    const conflict_list *self = state;
    const tc_expr_maker maker = tc_maker_at(binder, self->statement->on_conflict);
    return tc_bind_do_update(
        binder, self->statement, self->table,
        self->rows ? tc_plan_scan_batch(maker, self->table->name, self->columns, self->rows)
                   : tc_plan_scan_stream(maker, self->table->name, self->columns, NULL));
}

static tc_status run_update(upserting *self, const conflict_list *conflicts, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_plan *plan;
    tc_spool *versions;
    TC_TRY(tc_statement_attempt_bind_with(run, (tc_bind_callback){bind_update, conflicts}, &plan,
                                          err));
    if (!(plan = tc_plan_push_down(tc_maker_at(&run->binder, run->statement->on_conflict), plan)))
        return err->status;
    TC_TRY(tc_statement_attempt_execute(run, plan, &versions, err));
    const tc_status status = tc_spool_visit(run->context, versions, take_versions, self, err);
    tc_spool_destroy(versions);
    return status;
}

static tc_status make_versions(upserting *self, tc_error *err)
{
    tc_builder list;
    conflict_list conflicts = {self->run->statement, &self->upsert->definition->definition,
                               .rows = &list.batch};
    TC_TRY(tc_conflict_schema(&self->run->binder, self->schema, &conflicts.columns));
    tc_status status = tc_builder_init(&list, self->arena.memory, &conflicts.columns, err);
    if (status == TC_OK)
        status = list_conflicts(self, &list, err);
    if (status == TC_OK && list.batch.rows > 0)
        status = self->upsert->action == TC_ON_CONFLICT_UPDATE
                     ? run_update(self, &conflicts, err)
                     : replace_columns(self, &list.batch, err);
    tc_builder_release(&list);
    return status;
}

static tc_status mark(upserting *self, tc_row_change **change, const match *row, bool *is_new,
                      tc_error *err)
{
    if (!*change)
        TC_TRY(tc_row_change_create(self->run->context, store_of(self)->snapshot,
                                    self->upsert->table, change, err));
    return tc_row_change_mark(*change, row->segment, row->row, is_new, err);
}

static tc_status refuse_second_updates(upserting *self, tc_error *err)
{
    const arbiter *own = self->arbiters;
    for (uint32_t row = 0; row < self->proposed; row++) {
        if (own->ids[row] == TC_NO_KEY)
            continue;
        const match *found = match_of(self, row);
        bool is_first = !own->is_taken[own->ids[row]];
        own->is_taken[own->ids[row]] = self->results[row] != NO_ROW;
        if (is_first && found && self->results[row] != NO_ROW &&
            self->proposed < tc_spool_rows(self->input))
            TC_TRY(mark(self, &self->updated, found, &is_first, err));
        if (is_first)
            continue;
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CARDINALITY_VIOLATION,
                        "ON CONFLICT DO UPDATE cannot affect a row a second time");
        tc_error_hint(err, "propose only one row for each value of \"%s\"", own->set->key->name);
        return TC_ERR_DATA;
    }
    return TC_OK;
}

static bool are_identical(const tc_batch *rows, size_t a, size_t b)
{
    for (size_t i = 0; i < rows->width; i++)
        if (tc_vector_compare(&rows->columns[i], a, &rows->columns[i], b) != 0)
            return false;
    return true;
}

/* Removes the stored rows that change, and drops the versions that change nothing. */
static tc_status remove_changed(upserting *self, tc_error *err)
{
    for (uint32_t row = 0; row < self->proposed; row++) {
        const match *found = self->results[row] == NO_ROW ? NULL : match_of(self, row);
        bool is_new;
        if (found && are_identical(&self->rows.batch, found->copy, self->results[row]))
            self->results[row] = NO_ROW;
        else if (found)
            TC_TRY(mark(self, &self->removal, found, &is_new, err));
    }
    return TC_OK;
}

static tc_status spool_results(upserting *self, tc_spool *spool, tc_error *err)
{
    tc_builder picked;
    uint32_t *picks = zeroed_array(self, TC_MIN(self->proposed, TC_BATCH_ROWS), sizeof *picks, err);
    if (!picks)
        return TC_ERR_MEMORY;
    tc_status status = tc_builder_init(&picked, self->arena.memory, self->schema, err);
    for (uint32_t row = 0; status == TC_OK && row < self->proposed;) {
        size_t count = 0;
        for (; row < self->proposed && count < TC_BATCH_ROWS; row++)
            if (self->results[row] != NO_ROW)
                picks[count++] = self->results[row];
        status = tc_builder_select(&picked, &self->rows.batch, picks, count, err);
        if (status == TC_OK && count > 0)
            status = tc_spool_append(spool, 0, &picked.batch, err);
    }
    tc_builder_release(&picked);
    return status;
}

static tc_status decide(upserting *self, tc_error *err)
{
    const tc_on_conflict action = self->upsert->action;
    self->proposed = (uint32_t)self->rows.batch.rows;
    if (action != TC_ON_CONFLICT_MERGE) /* whose NULLs are yet to be filled; the commit checks */
        TC_TRY(tc_check_not_null(&self->upsert->definition->definition, &self->rows.batch, err));
    if (!(self->results = zeroed_array(self, self->proposed, sizeof *self->results, err)))
        return TC_ERR_MEMORY;
    for (uint32_t row = 0; row < self->proposed; row++)
        self->results[row] = row;
    TC_TRY(probe_table(self, err));
    if (action == TC_ON_CONFLICT_NOTHING)
        skip_conflicts(self);
    if (action == TC_ON_CONFLICT_REPLACE || action == TC_ON_CONFLICT_MERGE)
        keep_last_rows(self);
    if (action == TC_ON_CONFLICT_MERGE)
        fill_nulls(self);
    if (action == TC_ON_CONFLICT_UPDATE || self->upsert->given)
        TC_TRY(make_versions(self, err));
    if (action == TC_ON_CONFLICT_UPDATE)
        TC_TRY(refuse_second_updates(self, err));
    for (uint32_t row = 0; row < self->proposed; row++)
        self->count += self->results[row] != NO_ROW;
    if (self->returned)
        TC_TRY(spool_results(self, self->returned, err));
    TC_TRY(remove_changed(self, err));
    if (!self->written)
        TC_TRY(tc_spool_create(self->run->context, self->schema, &self->written, err));
    return spool_results(self, self->written, err);
}

static void clear_chunk(upserting *self)
{
    while (self->arbiter_count > 0)
        tc_key_set_destroy(self->arbiters[--self->arbiter_count].set);
    self->matches = NULL;
    tc_builder_clear(&self->rows);
    tc_arena_release(&self->arena);
}

static tc_status write_decided(upserting *self, tc_error *err)
{
    tc_store *store = store_of(self);
    tc_row_change *removal = self->removal;
    tc_spool *rows = self->written;
    if (!rows || tc_spool_rows(rows) == 0)
        return TC_OK;
    self->removal = NULL;
    store->write_set->has_upserted = true;
    if (removal) {
        TC_TRY(tc_write_set_add_removal(store, removal, err));
        TC_TRY(tc_store_advance(store, err));
    }
    self->written = NULL;
    tc_spool_seal(rows);
    return tc_append_spool(self->run, self->upsert->table, rows, err);
}

/* Rows that were made before an ADD COLUMN get the value that all older rows have. */
static tc_status append_widened(upserting *self, const tc_batch *rows, tc_error *err)
{
    const size_t held = self->rows.batch.rows;
    TC_TRY(tc_builder_reserve(&self->rows, held + rows->rows, err));
    for (size_t i = 0; i < rows->width; i++)
        TC_TRY(tc_builder_put(&self->rows, i, held, &rows->columns[i], NULL, rows->rows, err));
    for (size_t i = rows->width; i < self->schema->count; i++) {
        const tc_vector missing =
            tc_value_vector(&self->upsert->definition->definition.columns[i].missing);
        TC_TRY(tc_builder_fill(&self->rows, i, held, &missing, 0, rows->rows, err));
    }
    self->rows.batch.rows += rows->rows;
    return TC_OK;
}

static tc_status take_proposed(void *state, const tc_batch *rows, tc_error *err)
{
    upserting *self = state;
    const size_t held = self->rows.batch.rows;
    if (held >= MOST_CHUNK_ROWS ||
        (held > 0 && tc_builder_bytes(&self->rows) + held * BOOKKEEPING_BYTES >=
                         tc_memory_limit(self->arena.memory) / CHUNK_SHARE)) {
        TC_TRY(decide(self, err));
        clear_chunk(self);
        if (self->upsert->action != TC_ON_CONFLICT_UPDATE && tc_spool_rows(self->written) > 0) {
            TC_TRY(write_decided(self, err));
            TC_TRY(tc_store_advance(store_of(self), err));
        }
    }
    return rows->width < self->schema->count
               ? append_widened(self, rows, err)
               : tc_builder_append(&self->rows, rows, 0, rows->rows, err);
}

static bool has_gained_columns(const tc_table_definition *old, const tc_table_definition *now)
{
    bool has = old->schema.count < now->schema.count;
    for (size_t i = 0; has && i < old->schema.count; i++)
        has = tc_definition_column(old, i).id == tc_definition_column(now, i).id &&
              tc_names_match(old->schema.fields[i].name, now->schema.fields[i].name);
    return has;
}

/* Goes on with the table's new definition, unless that could change the columns of RETURNING. A
 * replaced row keeps its values in the new columns. */
static tc_status follow_definition(upserting *self, const tc_table_version *table, tc_error *err)
{
    const tc_table_definition *old = &self->upsert->definition->definition;
    if (!table || self->run->statement->returning.count > 0 ||
        !has_gained_columns(old, &table->shared->definition))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_SERIALIZATION_FAILURE,
                          "another statement altered or dropped \"%s\" meanwhile", old->name);
    self->widened = *self->upsert;
    self->widened.definition = table->shared;
    self->upsert = &self->widened;
    self->schema = &table->shared->definition.schema;
    if (self->widened.action != TC_ON_CONFLICT_REPLACE || self->widened.given)
        return TC_OK;
    uint32_t *given = tc_bind_array(&self->run->binder, old->schema.count, uint32_t);
    if (!given)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < old->schema.count; i++)
        given[i] = i;
    self->widened.given = given;
    self->widened.given_count = old->schema.count;
    return TC_OK;
}

static tc_status upsert_all(void *state, tc_error *err)
{
    upserting *self = state;
    tc_statement_attempt *run = self->run;
    const tc_table_version *table =
        tc_version_table(tc_snapshot_version(store_of(self)->snapshot), self->upsert->table);
    if (!table || !tc_shared_definitions_equal(table->shared, self->upsert->definition))
        TC_TRY(follow_definition(self, table, err));
    TC_TRY(tc_builder_init(&self->rows, self->arena.memory, self->schema, err));
    if (run->statement->returning.count > 0)
        TC_TRY(tc_spool_create(run->context, self->schema, &self->returned, err));
    TC_TRY(tc_spool_visit(run->context, self->input, take_proposed, self, err));
    if (self->rows.batch.rows > 0)
        TC_TRY(decide(self, err));
    clear_chunk(self);
    if (self->returned) {
        tc_spool_seal(self->returned);
        TC_TRY(tc_return_inserted(run, self->returned, err));
    }
    TC_TRY(write_decided(self, err));
    self->has_decided = true;
    return TC_OK;
}

/* What it holds must go before the snapshot does. */
static tc_status try_upsert(void *state, tc_error *err)
{
    upserting *self = state;
    const tc_binder fresh = self->run->binder;
    const tc_status status = upsert_all(self, err);
    clear_chunk(self);
    tc_builder_release(&self->rows);
    tc_spool_destroy(self->written);
    tc_spool_destroy(self->returned);
    tc_row_change_destroy(self->removal);
    tc_row_change_destroy(self->updated);
    self->run->binder = fresh;
    return status;
}

tc_status tc_upsert_rows(tc_statement_attempt *run, const tc_upsert *upsert, tc_spool *rows,
                         tc_error *err)
{
    tc_store *store = &run->tables->store;
    for (unsigned tries = 1;; tries++) {
        upserting self = {run, upsert, &upsert->definition->definition.schema, rows,
                          .arena.memory = run->context->memory};
        const tc_status status =
            tc_store_write_atomically(store, tries > 1 ? upsert->table : 0, try_upsert, &self, err);
        run->row_count = status == TC_OK ? self.count : 0;
        if (status == TC_OK || store->write_set || tries == MOST_TRIES)
            return status;
        if (err->sqlstate != TC_SQLSTATE_SERIALIZATION_FAILURE &&
            !(err->sqlstate == TC_SQLSTATE_UNIQUE_VIOLATION && self.has_decided))
            return status;
    }
}

tc_status tc_upsert_bind(tc_statement_attempt *run, const tc_upsert *upsert, tc_error *err)
{
    conflict_list conflicts = {run->statement, .table = &upsert->definition->definition};
    const tc_plan *plan;
    TC_TRY(tc_bind_conflict_target(&run->binder, run->statement, conflicts.table));
    if (upsert->action != TC_ON_CONFLICT_UPDATE)
        return TC_OK;
    TC_TRY(tc_conflict_schema(&run->binder, &conflicts.table->schema, &conflicts.columns));
    return tc_statement_attempt_bind_only(run, (tc_bind_callback){bind_update, &conflicts}, &plan,
                                          err);
}
