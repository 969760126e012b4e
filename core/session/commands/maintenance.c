/* The statements that drop, rewrite and check stored tables. */
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "session/catalog/resolver.h"
#include "session/commands/streams.h"
#include "session/ddl/plain_views.h"
#include "session/maintenance/compaction.h"
#include "session/maintenance/retention.h"
#include "store/check.h"

tc_status tc_run_drop_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    const tc_resolved_name found = tc_resolve(run->tables, name->text);
    const tc_table_version *table = found.table;
    tc_write_txn *txn;
    if (found.files) {
        TC_TRY(tc_store_forbid_transaction(&run->tables->store, err));
        tc_tables_drop(run->tables, name->text);
        return TC_OK;
    }
    if (!table)
        return run->statement->is_conditional ? TC_OK
                                              : tc_statement_attempt_refuse_name(run, name, err);
    run->tables->store.frees_space = true;
    TC_TRY(tc_store_begin_write(&run->tables->store, &txn, err));
    tc_status status = tc_views_follow_drop(run, table, txn);
    if (status == TC_OK)
        status = tc_write_txn_drop_table(txn, table->id, err);
    return tc_statement_attempt_end_drop(run, txn, status, err);
}

/* The number of the partition that holds the statement's value. */
static tc_status find_first_kept(tc_statement_attempt *run, const tc_stored_table *table,
                                 int64_t *out, tc_error *err)
{
    const tc_partition_level *level = table->definition.levels;
    const tc_syntax *limit = run->statement->source;
    tc_value value;
    if (table->definition.level_count == 0) {
        (void)tc_refuse_as(&run->binder, run->statement->subject, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                           "\"%s\" has no partitions", table->table.name);
        tc_error_hint(err, "a table gets them from PARTITION BY RANGE in CREATE TABLE");
        return TC_ERR_QUERY;
    }
    if (level->geohash_length)
        return tc_refuse_status(&run->binder, limit, "BEFORE does not apply to geohashes");
    TC_TRY(tc_bind_assigned(&run->binder, limit, "BEFORE",
                            table->table.schema.fields[level->column].type, &value));
    if (value.is_null)
        return tc_refuse_status(&run->binder, limit, "BEFORE cannot be NULL");
    *out = tc_first_kept_partition(&table->definition, &value);
    return TC_OK;
}

tc_status tc_run_drop_partitions(tc_statement_attempt *run, tc_error *err)
{
    const tc_stored_table *table;
    int64_t first_kept;
    bool drops;
    tc_write_txn *txn;
    TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
    TC_TRY(find_first_kept(run, table, &first_kept, err));
    TC_TRY(tc_has_rows_below(table, run->context->memory, first_kept, &drops, err));
    if (!drops)
        return TC_OK;
    run->tables->store.frees_space = true;
    TC_TRY(tc_store_begin_write(&run->tables->store, &txn, err));
    return tc_store_end_table_write(&run->tables->store, txn,
                                    tc_write_txn_drop_range(txn, table->id, &first_kept, true, err),
                                    err);
}

/* The statement's snapshot goes first, because it would keep every replaced segment on disk. */
tc_status tc_run_optimize_table(tc_statement_attempt *run, tc_error *err)
{
    tc_store *store = &run->tables->store;
    const tc_stored_table *table;
    TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
    TC_TRY(tc_store_forbid_transaction(store, err));
    const uint64_t id = table->id;
    tc_store_release_snapshot(store);
    store->has_changed = store->frees_space = true;
    return tc_optimize_table(store->database, run->context, id, tc_store_encoding(store), err);
}

static const tc_field check_fields[] = {{"table_name", {.id = TC_TYPE_STRING}},
                                        {"segments", {.id = TC_TYPE_INT64}},
                                        {"row_count", {.id = TC_TYPE_INT64}},
                                        {"bytes", {.id = TC_TYPE_INT64}}};
const tc_schema tc_check_table_schema = {TC_COUNT(check_fields), check_fields};

tc_status tc_run_check_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_schema *schema = &tc_check_table_schema;
    const tc_field *fields = schema->fields;
    const tc_stored_table *table;
    TC_TRY(tc_statement_attempt_find_stored(run, &table, err));
    TC_TRY(tc_database_check(run->tables->store.database, run->context, table->id, err));
    TC_TRY(tc_stored_table_check(table, run->context, err));

    tc_string name = tc_string_borrow(table->table.name, strlen(table->table.name));
    tc_segment_list all;
    TC_TRY(tc_stored_table_select(table, NULL, run->binder.arena, &all, err));
    uint64_t segments = all.count, rows = tc_stored_table_rows(table), bytes = 0;
    for (size_t i = 0; i < all.count; i++)
        bytes += all.items[i]->bytes;
    tc_vector columns[] = {{fields[0].type, &name, NULL},
                           {fields[1].type, &segments, NULL},
                           {fields[2].type, &rows, NULL},
                           {fields[3].type, &bytes, NULL}};
    return tc_statement_attempt_return(run, schema, &(tc_batch){1, schema->count, columns}, err);
}
