#include "stream/commit/keyed_rows.h"

#include "exec/memory_table.h"

typedef struct tc_keyed_rows {
    uint64_t table;
    tc_write_txn *txn;
    tc_spool *rows;
    bool is_copy; /* else they are the only ones that came */
    struct tc_keyed_rows *next;
} keyed_rows;

static tc_status copy_batch(void *spool, const tc_batch *rows, tc_error *err)
{
    return tc_spool_append(spool, 0, rows, err);
}

tc_status tc_keyed_rows_hold(tc_propagation *propagation, const tc_table_version *table,
                             tc_spool *rows)
{
    tc_bind_context *binding = &propagation->binding;
    keyed_rows *own = propagation->keyed_rows;
    while (own && own->table != table->id)
        own = own->next;
    if (!own) {
        if (!(own = tc_bind_context_array(binding, 1, keyed_rows)))
            return TC_ERR_MEMORY;
        *own = (keyed_rows){table->id, propagation->txn, rows, .next = propagation->keyed_rows};
        propagation->keyed_rows = own;
        return TC_OK;
    }
    if (!own->is_copy) {
        tc_spool *first = own->rows;
        if (!(own->rows = tc_bind_context_spool(binding, &table->shared->definition.schema)))
            return TC_ERR_MEMORY;
        own->is_copy = true;
        TC_TRY(tc_spool_visit(&binding->context, first, copy_batch, own->rows, binding->err));
    }
    return tc_spool_visit(&binding->context, rows, copy_batch, own->rows, binding->err);
}

static tc_status append_batch(void *held, const tc_batch *rows, tc_error *err)
{
    const keyed_rows *self = held;
    return tc_write_txn_append(self->txn, self->table, rows, err);
}

/* The commit's own removals may have freed keys, and its loads may have taken some. */
static tc_status check_held(tc_bind_context *binding, const keyed_rows *held)
{
    const tc_rows rows = tc_spool_as_rows(held->rows);
    tc_snapshot *own = NULL;
    if (tc_write_txn_touches(held->txn, held->table))
        TC_TRY(tc_write_txn_overlay(held->txn, binding->snapshot, &own, binding->err));
    const tc_status status = tc_check_keys_of_rows(&binding->context, own ? own : binding->snapshot,
                                                   held->table, &rows, binding->err);
    tc_snapshot_release(own);
    return status;
}

tc_status tc_keyed_rows_finish(tc_propagation *propagation)
{
    tc_bind_context *binding = &propagation->binding;
    TC_TRY(tc_check_keys(&binding->context, binding->snapshot, propagation->txn,
                         &propagation->keys_checked, binding->err));
    for (keyed_rows *at = propagation->keyed_rows; at; at = at->next) {
        if (at->is_copy)
            tc_spool_seal(at->rows);
        TC_TRY(check_held(binding, at));
        TC_TRY(tc_spool_visit(&binding->context, at->rows, append_batch, at, binding->err));
    }
    return TC_OK;
}
