#include "session/write_set.h"

#include "base/text/names.h"
#include "data/batch/schema_copy.h"
#include "exec/memory_table.h"
#include "plan/bind/common.h"
#include "session/maintenance/flush.h"
#include "store/write/write_buffer.h"
#include "stream/definition.h"

typedef struct tc_write_set_rows {
    tc_arena arena;
    tc_insertion insertion;
    tc_table_definition checks; /* so that a NULL fails its own statement, and not the commit */
    struct tc_write_set_rows *next;
} pending_rows;

void tc_write_set_release(tc_write_set *write_set)
{
    while (write_set->first) {
        pending_rows ended = *write_set->first;
        write_set->first = ended.next;
        tc_spool_destroy(ended.insertion.rows);
        tc_arena_release(&ended.arena);
    }
}

/* *out is NULL if the rows are not for a stored table. */
static tc_status find_table(tc_store *store, const tc_insertion *insertion,
                            const tc_stored_table **out, tc_error *err)
{
    TC_TRY(tc_store_begin_statement(store, err));
    TC_TRY(tc_store_find(store, insertion->name, out, err));
    if (*out && !tc_schema_has_types(tc_spool_schema(insertion->rows), &(*out)->table.schema))
        return tc_fail_dropped(insertion->name, err);
    return TC_OK;
}

static tc_status fill(pending_rows *added, tc_store *store, const tc_insertion *given,
                      tc_error *err)
{
    const tc_stored_table *table;
    TC_TRY(find_table(store, given, &table, err));
    const size_t count = table ? table->definition.not_null_count : 0;
    const char *name = tc_arena_string(&added->arena, given->name, strlen(given->name), err);
    const tc_schema *columns = tc_schema_copy(tc_spool_schema(given->rows), &added->arena, err);
    uint32_t *not_null = tc_arena_alloc(&added->arena, count, sizeof *not_null, err);
    if (!name || !columns || !not_null)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        not_null[i] = table->definition.not_null[i];
    added->checks = (tc_table_definition){name, *columns, not_null, .not_null_count = count};
    added->insertion.name = name;
    return tc_spool_create(store->context, columns, &added->insertion.rows, err);
}

/* One name can have several: rows for a stream come with or without their arrival times. */
static bool takes(const pending_rows *kept, const tc_insertion *given)
{
    return tc_names_match(kept->insertion.name, given->name) &&
           tc_schema_has_types(&kept->checks.schema, tc_spool_schema(given->rows));
}

static tc_status append(void *self, const tc_batch *rows, tc_error *err)
{
    const pending_rows *kept = self;
    TC_TRY(tc_check_not_null(&kept->checks, rows, err));
    return tc_spool_append(kept->insertion.rows, 0, rows, err);
}

tc_status tc_write_set_add(tc_store *store, const tc_insertion *insertions, size_t count,
                           tc_error *err)
{
    for (const tc_insertion *given = insertions; given < insertions + count; given++) {
        pending_rows **link = &store->write_set->first;
        while (*link && !takes(*link, given))
            link = &(*link)->next;
        if (!*link) {
            tc_arena arena = {.memory = store->context->memory};
            if (!(*link = tc_arena_alloc(&arena, 1, sizeof **link, err)))
                return TC_ERR_MEMORY;
            (*link)->arena = arena;
            TC_TRY(fill(*link, store, given, err));
        }
        TC_TRY(tc_spool_visit(store->context, given->rows, append, *link, err));
    }
    return TC_OK;
}

tc_status tc_write_set_bind(tc_store *store, tc_binder *binder, const tc_syntax *name,
                            const tc_plan **plan)
{
    const tc_expr_maker maker = tc_maker_at(binder, name);
    for (const pending_rows *at = store->write_set->first; at; at = at->next) {
        const tc_stored_table *table = NULL;
        if (tc_names_match(at->insertion.name, name->text))
            TC_TRY(find_table(store, &at->insertion, &table, maker.err));
        if (!table)
            continue;
        tc_spool_seal(at->insertion.rows);
        const tc_plan **parts = tc_bind_array(binder, 2, const tc_plan *);
        if (!parts || !(parts[0] = *plan ? *plan : tc_plan_scan_all(maker, &table->table)) ||
            !(parts[1] = tc_plan_scan_spool(maker, "the transaction", at->insertion.rows)) ||
            !(*plan = tc_plan_union(maker, parts, 2)))
            return maker.err->status;
    }
    return TC_OK;
}

/* Into segments of *change, which begins with the first. Clears *is_loaded for a stream. */
static tc_status load(tc_store *store, const tc_insertion *insertion, tc_write_txn **txn,
                      bool *is_loaded, tc_error *err)
{
    const tc_stored_table *table;
    tc_source *rows;
    TC_TRY(find_table(store, insertion, &table, err));
    if (!(*is_loaded = table != NULL))
        return TC_OK;
    if (!*txn)
        TC_TRY(tc_store_begin_write(store, txn, err));
    TC_TRY(tc_spool_open(insertion->rows, 0, tc_spool_rows(insertion->rows), false, &rows, err));
    const tc_status status =
        tc_write_txn_load(*txn, table->id, &table->definition, rows, NULL, err);
    tc_source_destroy(rows);
    return status;
}

tc_status tc_write_set_commit(tc_write_set *write_set, tc_store *store, bool prefers_wal,
                              tc_error *err)
{
    const uint64_t most_logged =
        tc_flush_threshold_of(store->context->memory, store->maintenance).rows;
    tc_insertion *logged = NULL;
    size_t count = 0, capacity = 0;
    tc_write_txn *txn = NULL;
    tc_status status = TC_OK;
    for (const pending_rows *at = write_set->first; at && status == TC_OK; at = at->next) {
        bool is_loaded = false;
        tc_spool_seal(at->insertion.rows);
        if (!prefers_wal || tc_spool_rows(at->insertion.rows) > most_logged)
            status = load(store, &at->insertion, &txn, &is_loaded, err);
        if (status == TC_OK)
            status =
                tc_grow(store->context->memory, &logged, &capacity, count + 1, sizeof *logged, err);
        if (status == TC_OK && !is_loaded)
            logged[count++] = at->insertion;
    }
    if (status == TC_OK && write_set->first)
        status = tc_store_commit(store, logged, count, txn, err);
    tc_write_txn_destroy(txn);
    tc_free(logged);
    return status;
}
