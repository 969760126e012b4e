/* Transactions are optimistic: they hold no lock between statements, and others see nothing of them
 * until their one record is in the WAL. A statement's segments are written at once, to files that
 * belong to the transaction. Its operations, and rows that are few, wait in the list of writes.
 *
 * A statement reads the overlay: the latest snapshot with those writes applied, by the code that
 * applies records. So own rows are segments and memtable like any others. A new write is applied to
 * the overlay, and when others have committed, all are applied again to the new snapshot.
 *
 * That is where conflicts show. If a segment that a removal replaces has gone, the removal is
 * rebased (store/change/row_change.h), which fails only if one of its rows has gone. COMMIT does
 * the same a last time, under the tables' rewrite locks, so nothing moves their rows again.
 *
 * Invariant: rows stay a TC_WRITE_ROWS only while no later write depends on them. So the commit
 * may insert them last, as a lone INSERT would, whatever their place in the list. */
#include "session/transaction/write_set.h"

#include <stdlib.h>

#include "base/text/names.h"
#include "data/batch/schema_copy.h"
#include "exec/memory_table.h"
#include "session/maintenance/flush.h"
#include "session/transaction/commit.h"
#include "stream/commit/memtable_rows.h"

/* Rows are loaded into segments once they reach this fraction of a memtable that is due. That
 * bounds the memory of an overlay, and the work of making it again. */
#define HELD_SHARE 4
#define MOST_SLIGHT_ROWS 8192
#define ALL_TABLES 0

static void release_rows(tc_write *write)
{
    tc_spool_destroy(write->insertion.rows);
    tc_shared_definition_release(write->definition);
    tc_arena_release(&write->arena);
    write->insertion = (tc_insertion){0};
    write->definition = NULL;
}

static void release_snapshot(tc_snapshot **snapshot)
{
    tc_snapshot_release(*snapshot);
    *snapshot = NULL;
}

size_t tc_write_set_mark(tc_write_set *set)
{
    return set->closed = set->count;
}

void tc_write_set_rewind(tc_write_set *set, size_t mark)
{
    release_snapshot(&set->overlay);
    while (set->count > mark) {
        tc_write *write = &set->writes[--set->count];
        release_rows(write);
        tc_row_change_destroy(write->change);
        tc_write_txn_destroy(write->txn);
    }
    set->closed = mark;
}

void tc_write_set_release(tc_write_set *set)
{
    tc_write_set_rewind(set, 0);
    tc_write_txn_destroy(set->txn);
    tc_snapshot_release(set->base);
    tc_snapshot_release(set->oldest);
    tc_free(set->writes);
    *set = (tc_write_set){0};
}

void tc_write_set_rest(tc_write_set *set)
{
    if (set->count == 0) {
        release_snapshot(&set->overlay);
        release_snapshot(&set->base);
    }
    if (set->count == 0 || !set->has_removed)
        release_snapshot(&set->oldest);
}

tc_status tc_write_set_begin(tc_store *store, tc_write_txn **out, tc_error *err)
{
    tc_write_set *set = store->write_set;
    *out = NULL;
    if (!set->txn)
        TC_TRY(tc_write_txn_begin(store->database, store->context, tc_store_encoding(store),
                                  &set->txn, err));
    return tc_write_txn_begin_part(set->txn, tc_store_encoding(store), out, err);
}

static const tc_snapshot *newest(const tc_write_set *set)
{
    return set->overlay ? set->overlay : set->base;
}

static const tc_table_version *find_table(const tc_snapshot *snapshot, uint64_t id)
{
    return tc_version_table(tc_snapshot_version(snapshot), id);
}

static tc_status extend_overlay(tc_write_set *set, tc_write_txn *txn, tc_error *err)
{
    tc_snapshot *next;
    TC_TRY(tc_write_txn_overlay(txn, newest(set), &next, err));
    tc_snapshot_release(set->overlay);
    set->overlay = next;
    return TC_OK;
}

/* `rows` are some or all of the write's. */
static tc_status apply_rows(tc_store *store, const tc_write *write, tc_spool *rows, tc_error *err)
{
    tc_write_txn *txn;
    TC_TRY(tc_write_set_begin(store, &txn, err));
    tc_status status = tc_write_txn_include(txn, write->txn, err);
    if (status == TC_OK)
        status = tc_append_to_memtable(store->context, txn, write->table, rows, err);
    if (status == TC_OK)
        status = extend_overlay(store->write_set, txn, err);
    tc_write_txn_destroy(txn);
    return status;
}

/* Gives a removal the operations for a change, and takes that. It stays as it was on failure. */
static tc_status write_removal(tc_store *store, tc_write *write, tc_row_change *change,
                               tc_error *err)
{
    const tc_write_set *set = store->write_set;
    tc_write_txn *txn;
    tc_status status = tc_write_set_begin(store, &txn, err);
    if (status == TC_OK)
        status = tc_write_txn_expect_table(txn, find_table(newest(set), write->table), err);
    if (status == TC_OK && !tc_row_change_marks_memtable(change))
        status = tc_row_change_write(change, tc_snapshot_generation(set->base), txn, err);
    tc_write_txn_destroy(status == TC_OK ? write->txn : txn);
    tc_row_change_destroy(status == TC_OK ? write->change : change);
    if (status == TC_OK) {
        write->txn = txn;
        write->change = change;
    }
    return status;
}

/* One that marks the memtable has only the check of its table's definition so far. */
static tc_status apply_removal(tc_store *store, tc_write *write, tc_error *err)
{
    tc_write_set *set = store->write_set;
    tc_row_change *rebased;
    const tc_status status = extend_overlay(set, write->txn, err);
    if (status == TC_OK ? !tc_row_change_marks_memtable(write->change)
                        : tc_write_txn_conflict(write->txn) != TC_CONFLICT_ROWS_GONE)
        return status;
    TC_TRY(tc_row_change_rebase(write->change, newest(set), &rebased, err));
    TC_TRY(write_removal(store, write, rebased, err));
    return extend_overlay(set, write->txn, err);
}

static tc_status apply_write(tc_store *store, tc_write *write, tc_error *err)
{
    if (write->kind == TC_WRITE_REMOVAL)
        return apply_removal(store, write, err);
    if (write->kind == TC_WRITE_OPERATIONS)
        return extend_overlay(store->write_set, write->txn, err);
    return write->table ? apply_rows(store, write, write->insertion.rows, err) : TC_OK;
}

static tc_status need_overlay(tc_store *store, tc_error *err)
{
    tc_write_set *set = store->write_set;
    if (set->overlay)
        return TC_OK;
    tc_status status = tc_snapshot_share(set->base, &set->overlay, err);
    for (size_t i = 0; status == TC_OK && i < set->count; i++)
        status = apply_write(store, &set->writes[i], err);
    if (status != TC_OK)
        release_snapshot(&set->overlay);
    return status;
}

static tc_status renew_base(tc_store *store, bool needs_latest_rows, tc_error *err)
{
    tc_write_set *set = store->write_set;
    tc_snapshot *latest;
    TC_TRY(tc_snapshot_take(store->database, store->context, &latest, err));
    const tc_version *now = tc_snapshot_version(latest);
    const tc_version *then = set->base ? tc_snapshot_version(set->base) : NULL;
    if (then &&
        (needs_latest_rows ? now->generation == then->generation : now->schema == then->schema)) {
        tc_snapshot_release(latest);
        return TC_OK;
    }
    release_snapshot(&set->overlay);
    if (set->oldest)
        tc_snapshot_release(set->base);
    else
        set->oldest = set->base;
    set->base = latest;
    return TC_OK;
}

tc_status tc_write_set_overlay(tc_store *store, tc_snapshot **out, tc_error *err)
{
    TC_TRY(need_overlay(store, err));
    return tc_snapshot_share(store->write_set->overlay, out, err);
}

tc_status tc_write_set_snapshot(tc_store *store, bool needs_latest_rows, tc_snapshot **out,
                                tc_error *err)
{
    TC_TRY(renew_base(store, needs_latest_rows, err));
    return tc_write_set_overlay(store, out, err);
}

static tc_status load_rows(tc_store *store, tc_write *write, tc_error *err)
{
    tc_spool *spool = write->insertion.rows;
    tc_source *rows = NULL;
    tc_write_txn *txn;
    TC_TRY(tc_write_set_begin(store, &txn, err));
    tc_status status = tc_write_txn_include(txn, write->txn, err);
    if (status == TC_OK)
        status = tc_spool_open(spool, 0, tc_spool_rows(spool), false, &rows, err);
    if (status == TC_OK)
        status = tc_write_txn_load(txn, write->table, &write->definition->definition, rows,
                                   &(tc_load_options){.moves_rows = true}, err);
    tc_source_destroy(rows);
    tc_write_txn_destroy(status == TC_OK ? write->txn : txn);
    TC_TRY(status);
    release_rows(write);
    write->kind = TC_WRITE_OPERATIONS;
    write->txn = txn;
    release_snapshot(&store->write_set->overlay);
    return TC_OK;
}

/* Turns the rows that wait for a table's memtable into segments. */
static tc_status load_table(tc_store *store, uint64_t table, tc_error *err)
{
    const tc_write_set *set = store->write_set;
    for (size_t i = 0; i < set->count; i++)
        if (set->writes[i].definition && (table == ALL_TABLES || set->writes[i].table == table))
            TC_TRY(load_rows(store, &set->writes[i], err));
    return TC_OK;
}

static tc_status add_write(tc_store *store, tc_write_kind kind, uint64_t table, tc_write **out,
                           tc_error *err)
{
    tc_write_set *set = store->write_set;
    tc_memory *memory = store->context->memory;
    TC_TRY(tc_grow(memory, &set->writes, &set->capacity, set->count + 1, sizeof **out, err));
    *out = &set->writes[set->count++];
    **out = (tc_write){kind, table, .arena.memory = memory};
    if (kind != TC_WRITE_ROWS)
        set->closed = set->count;
    return tc_write_set_begin(store, &(*out)->txn, err);
}

/* One stream can have several: its rows come with or without their arrival times. */
static tc_write *find_rows(const tc_write_set *set, const tc_insertion *given)
{
    for (size_t i = set->closed; i < set->count; i++) {
        const tc_insertion *kept = &set->writes[i].insertion;
        if (kept->rows && tc_names_match(kept->name, given->name) &&
            tc_schema_has_types(tc_spool_schema(kept->rows), tc_spool_schema(given->rows)))
            return &set->writes[i];
    }
    return NULL;
}

static tc_status begin_rows(tc_store *store, const tc_insertion *given, tc_write **out,
                            tc_error *err)
{
    const tc_write_set *set = store->write_set;
    const tc_table_version *table =
        tc_version_find_table(tc_snapshot_version(set->overlay), given->name);
    TC_TRY(add_write(store, TC_WRITE_ROWS, table ? table->id : 0, out, err));
    tc_write *write = *out;
    if (table) {
        const tc_table_version *committed = find_table(set->base, table->id);
        write->definition = tc_shared_definition_retain(table->shared);
        write->must_load =
            !committed || !tc_shared_definitions_equal(committed->shared, table->shared);
        TC_TRY(tc_write_txn_expect_table(write->txn, table, err));
    }
    const tc_schema *columns = tc_schema_copy(tc_spool_schema(given->rows), &write->arena, err);
    write->insertion.name = tc_arena_string(&write->arena, given->name, strlen(given->name), err);
    return columns && write->insertion.name
               ? tc_spool_create(store->context, columns, &write->insertion.rows, err)
               : TC_ERR_MEMORY;
}

typedef struct {
    tc_spool *spool;
    uint64_t bytes;
} keeping;

static tc_status keep_batch(void *self, const tc_batch *rows, tc_error *err)
{
    keeping *job = self;
    job->bytes += tc_batch_bytes(rows);
    return tc_spool_append(job->spool, 0, rows, err);
}

tc_status tc_write_set_add_rows(tc_store *store, const tc_insertion *insertion, tc_error *err)
{
    tc_write_set *set = store->write_set;
    TC_TRY(need_overlay(store, err));
    tc_write *write = find_rows(set, insertion);
    if (!write)
        TC_TRY(begin_rows(store, insertion, &write, err));
    keeping job = {write->insertion.rows, 0};
    TC_TRY(tc_spool_visit(store->context, insertion->rows, keep_batch, &job, err));
    tc_spool_seal(job.spool);
    if (!write->table)
        return TC_OK;
    const tc_flush_threshold due =
        tc_flush_threshold_of(store->context->memory, store->maintenance);
    set->held_rows += tc_spool_rows(insertion->rows);
    set->held_bytes += job.bytes;
    if (set->held_rows <= due.rows / HELD_SHARE && set->held_bytes <= due.bytes / HELD_SHARE)
        return apply_rows(store, write, insertion->rows, err);
    set->held_rows = set->held_bytes = 0;
    return load_table(store, ALL_TABLES, err);
}

tc_status tc_write_set_add_operations(tc_store *store, tc_write_txn *txn, tc_error *err)
{
    const tc_version *version = tc_snapshot_version(store->snapshot);
    tc_write *write;
    for (size_t i = 0; i < version->table_count; i++)
        if (tc_write_txn_touches(txn, version->tables[i]->id))
            TC_TRY(load_table(store, version->tables[i]->id, err));
    TC_TRY(need_overlay(store, err));
    TC_TRY(add_write(store, TC_WRITE_OPERATIONS, 0, &write, err));
    for (size_t i = 0; i < version->table_count; i++)
        if (tc_write_txn_touches(txn, version->tables[i]->id))
            TC_TRY(tc_write_txn_expect_table(write->txn, version->tables[i], err));
    TC_TRY(tc_write_txn_include(write->txn, txn, err));
    return apply_write(store, write, err);
}

tc_status tc_write_set_add_removal(tc_store *store, tc_row_change *change, tc_error *err)
{
    tc_write_set *set = store->write_set;
    const uint64_t table = tc_row_change_table(change)->id;
    const bool is_empty = tc_row_change_rows(change) == 0;
    tc_write *write = NULL;
    tc_status status = is_empty ? TC_OK : need_overlay(store, err);
    if (status == TC_OK && !is_empty)
        status = add_write(store, TC_WRITE_REMOVAL, table, &write, err);
    if (status != TC_OK || is_empty) {
        tc_row_change_destroy(change);
        return status;
    }
    set->has_removed = true;
    TC_TRY(write_removal(store, write, change, err));
    if (!tc_row_change_marks_memtable(change))
        return apply_write(store, write, err);
    TC_TRY(load_table(store, table, err));
    TC_TRY(tc_flush_table(store->database, store->context, table, true, err));
    TC_TRY(renew_base(store, true, err));
    release_snapshot(&set->overlay);
    return need_overlay(store, err);
}

bool tc_write_set_feeds_readers(const tc_write_set *set, const tc_definition_set *definitions)
{
    const tc_version *version = tc_snapshot_version(set->base);
    for (size_t i = 0; i < definitions->count; i++) {
        const char *source = definitions->items[i]->stored->source;
        const tc_table_version *table = source ? tc_version_find_table(version, source) : NULL;
        for (const tc_write *at = set->writes; source && at < set->writes + set->count; at++)
            if (table ? tc_write_txn_touches(at->txn, table->id)
                      : at->insertion.rows && tc_names_match(at->insertion.name, source))
                return true;
    }
    return false;
}

bool tc_write_set_is_large(const tc_write_set *set)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < set->count; i++) {
        const tc_write *write = &set->writes[i];
        rows += write->insertion.rows ? tc_spool_rows(write->insertion.rows)
                                      : tc_write_txn_rows(write->txn);
    }
    return set->has_removed || rows > MOST_SLIGHT_ROWS;
}

static int compare_locks(const void *left, const void *right)
{
    const uint64_t a = tc_table_lock_number(*(const uint64_t *)left);
    const uint64_t b = tc_table_lock_number(*(const uint64_t *)right);
    return TC_THREE_WAY(a, b);
}

/* What a commit holds. Each array has room for one item for each write. */
typedef struct {
    tc_store *store;
    tc_write_set *set;
    tc_insertion *insertions;
    uint64_t *tables;
    tc_file *locks;
    size_t lock_count;
} committing;

static tc_status lock_tables(committing *self, tc_error *err)
{
    const tc_write_set *set = self->set;
    size_t count = 0;
    for (size_t i = 0; !set->locked && i < set->count; i++)
        if (set->writes[i].kind == TC_WRITE_REMOVAL)
            self->tables[count++] = set->writes[i].table;
    qsort(self->tables, count, sizeof *self->tables, compare_locks);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_locks(&self->tables[i - 1], &self->tables[i]) == 0)
            continue;
        TC_TRY(tc_table_lock(self->store->database, self->store->context, self->tables[i],
                             TC_LOCK_REWRITE, true, &self->locks[self->lock_count], err));
        self->lock_count++;
    }
    return TC_OK;
}

/* A set of only rows commits without a write transaction, and so can share a group commit. */
static tc_status commit_once(const committing *self, tc_error *err)
{
    tc_store *store = self->store;
    const tc_write_set *set = self->set;
    size_t count = 0;
    for (tc_write *write = set->writes; write < set->writes + set->count; write++) {
        if (write->kind == TC_WRITE_ROWS)
            self->insertions[count++] = write->insertion;
        else
            TC_TRY(tc_write_txn_include(set->txn, write->txn, err));
    }
    tc_write_txn *txn = count < set->count ? set->txn : NULL;
    store->write_set = NULL;
    tc_status status = txn ? tc_store_begin_statement(store, err) : TC_OK;
    if (status == TC_OK)
        status = tc_store_commit(store, self->insertions, count, txn, err);
    tc_store_release_snapshot(store);
    return status;
}

/* An upsert has lost a race if its commit meets a duplicate key, and will succeed when it is run
 * again. That is not so if the key may have come from an output function. */
static void blame_race(const committing *self, tc_error *err)
{
    tc_definition_set *definitions;
    tc_error unknown;
    if (!self->set->has_upserted || err->sqlstate != TC_SQLSTATE_UNIQUE_VIOLATION ||
        tc_streams_definitions(self->store->streams, self->set->base, &definitions, &unknown) !=
            TC_OK)
        return;
    bool has_function = false;
    for (size_t i = 0; i < definitions->count; i++)
        has_function |= definitions->items[i]->stored->function != NULL;
    if (!has_function || !tc_write_set_feeds_readers(self->set, definitions)) {
        err->sqlstate = TC_SQLSTATE_SERIALIZATION_FAILURE;
        tc_error_wrap(err, "another transaction added the same key meanwhile");
        tc_error_hint(err, "run the transaction again");
    }
    tc_definition_set_release(definitions);
}

static tc_status commit_locked(committing *self, tc_error *err)
{
    tc_store *store = self->store;
    tc_write_set *set = self->set;
    for (tc_write *write = set->writes; write < set->writes + set->count; write++)
        if (write->definition && write->must_load)
            TC_TRY(load_rows(store, write, err));
    TC_TRY(lock_tables(self, err));
    if (set->has_removed) {
        TC_TRY(renew_base(store, true, err));
        TC_TRY(need_overlay(store, err));
    }
    const tc_status status = commit_once(self, err);
    if (status != TC_OK)
        blame_race(self, err);
    return status;
}

tc_status tc_write_set_commit(tc_store *store, tc_error *err)
{
    tc_write_set *set = store->write_set;
    tc_arena arena = {.memory = store->context->memory};
    committing self = {store, .set = set};
    tc_status status = TC_OK;
    if (set->count > 0) {
        self.insertions = tc_arena_alloc(&arena, set->count, sizeof *self.insertions, err);
        self.tables = tc_arena_alloc(&arena, set->count, sizeof *self.tables, err);
        self.locks = tc_arena_alloc(&arena, set->count, sizeof *self.locks, err);
        status = self.insertions && self.tables && self.locks ? commit_locked(&self, err)
                                                              : TC_ERR_MEMORY;
    }
    while (self.lock_count > 0)
        tc_file_close(&self.locks[--self.lock_count]);
    tc_arena_release(&arena);
    store->write_set = NULL;
    return status;
}
