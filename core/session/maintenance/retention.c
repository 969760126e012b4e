/* Retention is one DROP_RANGE entry, which reads no row and needs no room. Continuous views are not
 * told: a rollup keeps its groups, and MOST_RECENT cannot be followed on a table with a ttl. */
#include "session/maintenance/retention.h"

#include "data/time/calendar.h"
#include "store/table/partitioning.h"
#include "store/write_transaction.h"

int64_t tc_first_kept_partition(const tc_table_definition *definition, const tc_value *value)
{
    const tc_vector vector = tc_value_vector(value);
    int64_t number;
    if (definition->levels->ranges)
        return tc_partition_first_reaching(definition->levels, value);
    tc_partition_numbers(definition->levels, &vector, 1, &number);
    return number;
}

tc_status tc_has_rows_below(const tc_stored_table *table, tc_memory *memory, int64_t first_kept,
                            bool *out, tc_error *err)
{
    const tc_partition_directory *partitions = &table->partitions;
    tc_memtable *rest;
    if (partitions->count > 0) {
        const tc_partition_id lowest = partitions->describe(partitions->self, 0).id;
        if ((*out = !lowest.is_null && lowest.number < first_kept))
            return TC_OK;
    }
    TC_TRY(tc_memtable_drop_range(table->memtable, memory, &table->definition, first_kept, &rest,
                                  err));
    *out = tc_memtable_size_of(rest).rows < tc_memtable_size_of(table->memtable).rows;
    tc_memtable_release(rest);
    return TC_OK;
}

/* The oldest time that the ttl keeps, in the column's type. A time without a zone counts as UTC.
 * False if the type has no time that old. */
static bool find_edge(const tc_table_definition *definition, int64_t now, tc_value *out)
{
    int64_t micros;
    *out = (tc_value){.type = definition->schema.fields[definition->levels->column].type};
    if (__builtin_sub_overflow(now, definition->ttl, &micros))
        return false;
    if (out->type.id == TC_TYPE_TIMESTAMP_NS)
        return !__builtin_mul_overflow(micros, 1000, &out->as.int64);
    if (out->type.id == TC_TYPE_DATE)
        out->as.int32 = (int32_t)tc_floor_div(micros, TC_MICROS_PER_DAY);
    else
        out->as.int64 = micros;
    return true;
}

static tc_status drop_expired(tc_database *database, tc_context *context, tc_snapshot *snapshot,
                              uint64_t id, int64_t now, tc_error *err)
{
    tc_stored_table *table;
    tc_value edge;
    bool drops;
    TC_TRY(tc_snapshot_table_by_id(snapshot, id, &table, err));
    if (!table || !table->definition.ttl || !find_edge(&table->definition, now, &edge))
        return TC_OK;
    const int64_t first_kept = tc_first_kept_partition(&table->definition, &edge);
    TC_TRY(tc_has_rows_below(table, context->memory, first_kept, &drops, err));
    if (!drops)
        return TC_OK;
    tc_write_txn *txn;
    TC_TRY(tc_write_txn_begin(database, context, TC_BOUNDS_BINARY, &txn, err));
    tc_status status =
        tc_write_txn_expect_table(txn, tc_version_table(tc_snapshot_version(snapshot), id), err);
    if (status == TC_OK)
        status = tc_write_txn_drop_range(txn, id, &first_kept, true, err);
    if (status == TC_OK)
        status = tc_write_txn_commit(txn, NULL, err);
    /* The table was dropped or altered meanwhile, and may have a longer ttl now. */
    if (tc_write_txn_conflict(txn) != TC_CONFLICT_NONE)
        status = TC_OK;
    tc_write_txn_destroy(txn);
    return status;
}

tc_status tc_expire_table(tc_database *database, tc_context *context, const tc_table_version *table,
                          int64_t now, tc_error *err)
{
    tc_snapshot *snapshot;
    if (!table->shared->definition.ttl)
        return TC_OK;
    TC_TRY(tc_snapshot_take(database, context, &snapshot, err));
    const tc_status status = drop_expired(database, context, snapshot, table->id, now, err);
    tc_snapshot_release(snapshot);
    return status;
}
