/* The statements that drop, rewrite and check stored tables. */
#include <stdlib.h>

#include "exec/operators/operators.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/bind/refuse.h"
#include "session/commands/streams.h"
#include "store/check.h"
#include "store/scan/scan.h"
#include "store/table/partitioning.h"

tc_status tc_statement_attempt_find_stored(tc_statement_attempt *run, const tc_stored_table **out,
                                           tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    *out = NULL;
    const tc_file_spec *spec = tc_tables_find(run->tables, name->text);
    if (spec) {
        (void)tc_refuse_as(&run->binder, name, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                           "\"%s\" stands for %s, and is not a stored table", name->text,
                           spec->pattern_count > 0 ? "files" : "registered rows");
        tc_error_hint(err, "CREATE TABLE ... AS SELECT stores a copy");
        return TC_ERR_QUERY;
    }
    TC_TRY(tc_store_find(&run->tables->store, name->text, out, err));
    if (*out)
        return TC_OK;
    TC_TRY(tc_bind_refuse_table(&run->binder, name));
    return TC_ERR_QUERY;
}

/* With all its rows in segments. */
static tc_status find_whole(tc_statement_attempt *run, const tc_stored_table **out, tc_error *err)
{
    TC_TRY(tc_read_snapshot_flush_table(&run->tables->store, run->statement->subject->text, err));
    return tc_statement_attempt_find_stored(run, out, err);
}

tc_status tc_run_drop_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    const tc_stored_table *table;
    tc_write_txn *txn;
    if (tc_tables_find(run->tables, name->text)) {
        tc_tables_drop(run->tables, name->text);
        return TC_OK;
    }
    TC_TRY(tc_store_find(&run->tables->store, name->text, &table, err));
    if (!table)
        return run->statement->is_conditional ? TC_OK : tc_bind_refuse_table(&run->binder, name);
    TC_TRY(tc_statement_attempt_release_name(run, err));
    TC_TRY(tc_store_begin_write(&run->tables->store, &txn, err));
    return tc_store_end_table_write(&run->tables->store, txn,
                                    tc_write_txn_drop_table(txn, table, err), err);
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
    const tc_vector vector = tc_value_vector(&value);
    if (level->ranges)
        *out = tc_partition_first_reaching(level, &value);
    else
        tc_partition_numbers(level, &vector, 1, out);
    return TC_OK;
}

tc_status tc_run_drop_partitions(tc_statement_attempt *run, tc_error *err)
{
    const tc_stored_table *table;
    int64_t first_kept;
    tc_write_txn *txn;
    TC_TRY(find_whole(run, &table, err));
    TC_TRY(find_first_kept(run, table, &first_kept, err));
    tc_segment_list all;
    TC_TRY(tc_stored_table_select(table, NULL, run->binder.arena, &all, err));
    TC_TRY(tc_store_begin_write(&run->tables->store, &txn, err));
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < all.count; i++) {
        const tc_partition_id partition = all.items[i]->place.partitions[0];
        if (!partition.is_null && partition.number < first_kept)
            status = tc_write_txn_drop_segment(txn, table, all.items[i], err);
    }
    return tc_store_end_table_write(&run->tables->store, txn, status, err);
}

static int compare_places(const void *left, const void *right, void *list)
{
    const tc_segment_entry *const *segments = list;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const int order = tc_place_compare(&segments[a]->place, &segments[b]->place);
    return order != 0 ? order : (a > b) - (a < b);
}

/* Sorts across the segments, so that the new ones follow one another in the table's order. */
static tc_status rewrite(tc_statement_attempt *run, tc_write_txn *txn, const tc_stored_table *table,
                         tc_segment_list segments, tc_error *err)
{
    const size_t count = segments.count;
    const tc_plan sort = {TC_PLAN_SORT, table->table.schema,
                          .sort.ordering = table->definition.order};
    tc_source *rows;
    for (size_t i = 0; i < count; i++)
        TC_TRY(tc_write_txn_drop_segment(txn, table, segments.items[i], err));
    TC_TRY(tc_stored_scan_segments(table, run->context, segments, &rows, err));
    if (count > 1 && sort.sort.ordering.count > 0)
        TC_TRY(tc_sort_open(run->context, &sort, TC_NO_LIMIT, rows, &rows, err));
    const tc_status status = tc_write_txn_load(txn, table->id, &table->definition, rows,
                                               run->tables->store.snapshot, err);
    tc_source_destroy(rows);
    return status;
}

tc_status tc_run_optimize_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_stored_table *table;
    tc_write_txn *txn;
    TC_TRY(find_whole(run, &table, err));
    tc_segment_list all;
    TC_TRY(tc_stored_table_select(table, NULL, run->binder.arena, &all, err));
    const size_t count = all.count;
    const tc_segment_entry **sorted = tc_bind_array(&run->binder, count, const tc_segment_entry *);
    size_t *order = tc_bind_array(&run->binder, count, size_t);
    if (!order || !sorted)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_places, (void *)all.items);
    for (size_t i = 0; i < count; i++)
        sorted[i] = all.items[order[i]];

    TC_TRY(tc_store_begin_write(&run->tables->store, &txn, err));
    tc_status status = TC_OK;
    for (size_t first = 0, end = 0; status == TC_OK && first < count; first = end) {
        const tc_place *place = &sorted[first]->place;
        while (end < count && tc_place_compare(place, &sorted[end]->place) == 0)
            end++;
        status = rewrite(run, txn, table, (tc_segment_list){sorted + first, end - first}, err);
    }
    return tc_store_end_write(txn, status, err);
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
    TC_TRY(find_whole(run, &table, err));
    TC_TRY(tc_database_check(run->tables->store.database, run->context, err));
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
    tc_result result = {.context = run->context};
    const tc_batch row = {1, schema->count, columns};
    TC_TRY(tc_spool_of_batch(run->context, schema, &row, &result.rows, err));
    const tc_status status = run->handler(run->handler_self, &result, err);
    tc_spool_destroy(result.rows);
    return status;
}
