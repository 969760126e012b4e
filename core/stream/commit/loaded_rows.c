/* A transaction may have altered the table, and its segments can be read only with the definition
 * that it leaves. But followers are bound to the one before. They use no column that has changed,
 * so the dropped ones are filled with NULL. */
#include "stream/commit/loaded_rows.h"

#include "exec/memory_table.h"

static tc_status open_loaded(tc_propagation *propagation, uint64_t id, tc_stored_table **out)
{
    tc_bind_context *binding = &propagation->binding;
    tc_snapshot *after;
    TC_TRY(tc_write_txn_overlay(propagation->txn, binding->snapshot, &after, binding->err));
    const tc_status status = tc_write_txn_open_loaded(
        propagation->txn, tc_version_table(tc_snapshot_version(after), id), out, binding->err);
    tc_snapshot_release(after);
    return status == TC_OK ? tc_bind_context_keep_table(binding, *out) : status;
}

static const tc_plan *scan_as(tc_bind_context *binding, const tc_stored_table *loaded,
                              const tc_table_definition *before)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_schema *schema = &before->schema;
    const tc_plan *scan = tc_plan_scan_all(maker, &loaded->table);
    if (tc_definitions_share_columns(before, &loaded->definition))
        return scan;
    const tc_expr **columns = tc_bind_context_array(binding, schema->count, const tc_expr *);
    for (size_t i = 0; columns && i < schema->count; i++) {
        const tc_type type = schema->fields[i].type;
        const uint32_t now =
            tc_definition_find_id(&loaded->definition, tc_definition_column(before, i).id);
        columns[i] = now == TC_NO_TABLE_COLUMN
                         ? tc_expr_constant(maker, &(tc_value){type, .is_null = true})
                         : tc_expr_column(maker, now, type);
        if (!columns[i])
            return NULL;
    }
    return columns ? tc_plan_project(maker, scan, schema->fields, columns, schema->count) : NULL;
}

tc_status tc_offer_loaded_rows(tc_propagation *propagation, const tc_table_version *table)
{
    const tc_table_definition *before = &table->shared->definition;
    tc_stored_table *loaded;
    TC_TRY(open_loaded(propagation, table->id, &loaded));
    loaded->table.bytes = TC_ENDLESS_BYTES;
    return tc_propagation_offer(propagation, before->name,
                                scan_as(&propagation->binding, loaded, before),
                                tc_stored_table_rows(loaded));
}
