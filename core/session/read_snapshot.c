#include "session/read_snapshot.h"

#include <strings.h>

#include "base/text/names.h"
#include "data/time/calendar.h"
#include "exec/memory_table.h"
#include "session/catalog/store.h"
#include "stream/definitions_table.h"
#include "stream/views/expiry.h"
#include "stream/views/view_rows.h"
#include "stream/wal/memtable.h"

/* While a table has a memtable, zone maps cannot answer its totals, which matters if it is large.
 * So a reader of a large table flushes the memtable, but only an old one, since each flush makes
 * segments. */
#define LARGE_TABLE_ROWS 1000000
#define LONGEST_WAIT_MICROS (60 * TC_MICROS_PER_SECOND)

typedef struct tc_relation_copy {
    struct tc_relation_copy *next;
    bool wants_segments;
    tc_bind_context binding;

    bool is_defined; /* in the WAL state; otherwise it may be a table */
    tc_live_kind kind;
    const tc_schema *columns; /* of a stream or a transform */
    tc_view_copy view;
    tc_spool *memtable; /* may be NULL */
    char name[];
} relation_copy;

void tc_read_snapshot_release(tc_read_snapshot *read_snapshot)
{
    while (read_snapshot->copies) {
        relation_copy *ended = read_snapshot->copies;
        read_snapshot->copies = ended->next;
        tc_bind_context_release(&ended->binding);
        tc_free(ended);
    }
    *read_snapshot = (tc_read_snapshot){0};
}

static tc_status copy(tc_store *store, relation_copy *self, tc_error *err)
{
    tc_bind_context *binding = &self->binding;
    const tc_live_definition *named = tc_wal_state_find(store->wal_state, self->name);
    const tc_memtable *memtable = tc_wal_state_find_memtable(store->wal_state, self->name);
    tc_bind_context_release(binding);
    tc_bind_context_init(binding, store->wal_state, store->database, store->context, err);
    self->memtable = NULL;
    if (!(self->is_defined = named != NULL))
        return !memtable || (self->memtable = tc_bind_context_copy_memtable(binding, memtable, 0))
                   ? TC_OK
                   : err->status;
    self->kind = (tc_live_kind)named->stored->kind;
    if (self->kind == TC_LIVE_VIEW)
        return tc_view_copy_make(binding, named, &self->view);
    self->columns = tc_bind_context_schema(binding, &named->columns, self->kind == TC_LIVE_STREAM);
    return self->columns ? TC_OK : TC_ERR_MEMORY;
}

static bool must_flush(const tc_store *store, const relation_copy *self)
{
    return self->wants_segments && tc_wal_state_is_writable(store->wal_state) &&
           tc_wal_state_find_memtable(store->wal_state, self->name);
}

static tc_status renew_locked(tc_store *store, tc_error *err)
{
    for (const relation_copy *at = store->read_snapshot.copies; at; at = at->next)
        if (must_flush(store, at))
            TC_TRY(tc_memtables_flush(store->wal_state, store->context, store->database, err));
    TC_TRY(tc_store_renew_snapshot(store, err));
    for (relation_copy *at = store->read_snapshot.copies; at; at = at->next)
        TC_TRY(copy(store, at, err));
    store->read_snapshot.version = store->wal_state->version;
    return TC_OK;
}

tc_status tc_read_snapshot_renew(tc_store *store, tc_error *err)
{
    TC_TRY(tc_wal_state_lock(store->wal_state, store->context, store->database, err));
    return tc_wal_state_unlock(store->wal_state, renew_locked(store, err), err);
}

static tc_status copy_locked(tc_store *store, relation_copy *added, tc_error *err)
{
    const tc_wal_state *wal_state = store->wal_state;
    const tc_live_definition *named = tc_wal_state_find(wal_state, added->name);
    const tc_memtable *memtable = tc_wal_state_find_memtable(wal_state, added->name);
    const uint64_t version = named ? named->version : memtable ? memtable->version : 0;
    if (!added->next)
        store->read_snapshot.version = wal_state->version;
    if (memtable && store->context->now - memtable->started > LONGEST_WAIT_MICROS) {
        const tc_stored_table *table;
        TC_TRY(tc_store_find(store, added->name, &table, err));
        added->wants_segments |= table && tc_stored_table_rows(table) >= LARGE_TABLE_ROWS;
    }
    if (version > store->read_snapshot.version || must_flush(store, added))
        return tc_retry(err, TC_RETRY_SNAPSHOT);
    if (store->snapshot && wal_state->version > 0) {
        int64_t generation;
        TC_TRY(tc_database_generation(store->database, store->context, &generation, err));
        if (generation != tc_snapshot_generation(store->snapshot))
            return tc_retry(err, TC_RETRY_SNAPSHOT);
    }
    return copy(store, added, err);
}

static tc_status find_or_copy(tc_store *store, const char *name, bool wants_segments,
                              relation_copy **out, tc_error *err)
{
    relation_copy *found = store->read_snapshot.copies;
    while (found && !tc_names_match(found->name, name))
        found = found->next;
    if ((*out = found)) {
        const bool is_new_wish = wants_segments && !found->wants_segments;
        found->wants_segments |= wants_segments;
        return is_new_wish && found->memtable ? tc_retry(err, TC_RETRY_SNAPSHOT) : TC_OK;
    }
    const size_t size = strlen(name) + 1;
    if (!(*out = found = tc_alloc_zeroed(store->context->memory, 1, sizeof *found + size, err)))
        return TC_ERR_MEMORY;
    memcpy(found->name, name, size);
    found->wants_segments = wants_segments;
    found->next = store->read_snapshot.copies;
    store->read_snapshot.copies = found;
    TC_TRY(tc_wal_state_lock_and_expire(store->wal_state, store->context, store->database, err));
    return tc_wal_state_unlock(store->wal_state, copy_locked(store, found, err), err);
}

tc_status tc_read_snapshot_flush_table(tc_store *store, const char *table, tc_error *err)
{
    relation_copy *found;
    TC_TRY(find_or_copy(store, table, true, &found, err));
    return found->is_defined ? tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                          "\"%s\" is a %s, not a stored table", table,
                                          tc_live_kind_name(found->kind))
                             : TC_OK;
}

static tc_status list_definitions(tc_store *store, tc_binder *binder, const tc_syntax *name,
                                  const tc_plan **out)
{
    TC_TRY(tc_wal_state_lock(store->wal_state, store->context, store->database, binder->err));
    *out = tc_bind_definitions_table(binder, store->wal_state, name);
    return tc_wal_state_unlock(store->wal_state, *out ? TC_OK : binder->err->status, binder->err);
}

static tc_status refuse_output(tc_store *store, tc_error *err)
{
    store->read_snapshot.met_stream = true;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                    "output_of is a stream, which keeps no rows to select");
    tc_error_hint(err, "CREATE VIEW ... AS SELECT ... FROM output_of(...) keeps what arrives");
    return TC_ERR_QUERY;
}

tc_status tc_read_snapshot_bind(tc_store *store, bool wants_segments, tc_binder *binder,
                                const tc_syntax *relation, const tc_plan **out)
{
    const tc_expr_maker maker = tc_maker_at(binder, relation);
    const bool only_describes = store->read_snapshot.only_describes;
    tc_error *err = binder->err;
    relation_copy *found;
    if (relation->kind == TC_SYNTAX_CALL)
        return strcasecmp(relation->text, "output_of") == 0 ? refuse_output(store, err) : TC_OK;
    if (relation->qualifier && strcasecmp(relation->qualifier, "pipelinedb") == 0)
        return list_definitions(store, binder, relation, out);
    if (relation->qualifier)
        return TC_OK;
    TC_TRY(find_or_copy(store, relation->text, wants_segments && !only_describes, &found, err));
    if (found->is_defined && found->kind == TC_LIVE_VIEW) {
        *out = tc_view_copy_bind(binder, &found->view);
    } else if (found->is_defined && only_describes) {
        *out = tc_plan_scan_stream(maker, found->name, *found->columns, NULL);
    } else if (found->is_defined) {
        store->read_snapshot.met_stream = found->kind == TC_LIVE_STREAM;
        return tc_refuse_reading(found->name, found->kind, err);
    } else {
        const tc_stored_table *table = NULL;
        if (found->memtable && !only_describes)
            TC_TRY(tc_store_find(store, found->name, &table, err));
        if (!table)
            return TC_OK;
        *out = tc_plan_scan_with_memtable(maker, &table->table, found->memtable);
    }
    return *out ? TC_OK : err->status;
}
