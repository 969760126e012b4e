#include "stream/wal/memtable.h"

#include "exec/memory_table.h"
#include "store/write/load.h"

/* Memtables stay small, because every process that opens the database replays them and every query
 * of their tables copies them. */
#define LARGEST_MEMTABLE_BYTES ((size_t)4 << 20)
#define MOST_MEMTABLE_ROWS 65536

bool tc_memtables_need_flush(const tc_wal_state *state)
{
    size_t bytes = 0, rows = 0;
    for (const tc_memtable *at = state->memtables; at; at = at->next) {
        bytes += tc_builder_bytes(&at->rows);
        rows += at->rows.batch.rows;
    }
    return rows >= MOST_MEMTABLE_ROWS ||
           bytes > TC_MIN(LARGEST_MEMTABLE_BYTES, tc_memory_limit(state->memory) / 32);
}

/* Loads `step` rows at a time. One load may span only so many partitions, but rows that were
 * acknowledged must never be refused. */
static tc_status load(tc_context *context, tc_write_txn *txn, const tc_memtable *memtable,
                      size_t step, tc_error *err)
{
    const size_t total = memtable->rows.batch.rows;
    for (size_t first = 0; first < total; first += step) {
        tc_source *rows;
        TC_TRY(tc_batch_open(context, &memtable->definition.schema, &memtable->rows.batch, first,
                             TC_MIN(step, total - first), &rows, err));
        const tc_status status =
            tc_write_txn_load(txn, memtable->table, &memtable->definition, rows, NULL, err);
        tc_source_destroy(rows);
        TC_TRY(status);
    }
    return TC_OK;
}

static tc_status flush(tc_wal_state *state, tc_context *context, tc_database *database, size_t step,
                       tc_error *err)
{
    tc_write_txn *txn;
    tc_buffer record = {.memory = context->memory};
    TC_TRY(tc_write_txn_begin(database, context, TC_BOUNDS_BINARY, &txn, err));
    tc_status status = TC_OK;
    for (const tc_memtable *at = state->memtables; status == TC_OK && at; at = at->next)
        status = load(context, txn, at, step, err);
    tc_wal_record_start(&record);
    tc_wal_entry_add(&record, TC_WAL_STORED, "", NULL, 0);
    if (status == TC_OK)
        status = tc_wal_state_commit_jointly(state, &record, txn, err);
    tc_buffer_release(&record);
    tc_write_txn_destroy(txn);
    return status;
}

tc_status tc_memtables_flush(tc_wal_state *state, tc_context *context, tc_database *database,
                             tc_error *err)
{
    if (!state->memtables)
        return TC_OK;
    tc_status status = flush(state, context, database, UINT32_MAX, err);
    if (status == TC_ERR_LIMIT)
        status = flush(state, context, database, TC_MAX_LOAD_PARTITIONS, err);
    /* Removes the files of flushes that failed or were killed. If this fails, a later call removes
     * them. */
    tc_error ignored;
    (void)!tc_database_collect_garbage(database, context, &ignored);
    return status;
}
