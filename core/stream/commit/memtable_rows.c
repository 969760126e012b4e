#include "stream/commit/memtable_rows.h"

static tc_status append_copy(tc_context *context, tc_write_txn *txn, uint64_t table,
                             const tc_spool *rows, tc_error *err)
{
    tc_builder whole;
    tc_status status = tc_builder_init(&whole, context->memory, tc_spool_schema(rows), err);
    if (status == TC_OK)
        status = tc_spool_copy(rows, &whole, err);
    if (status == TC_OK)
        status = tc_write_txn_append(txn, table, &whole.batch, err);
    tc_builder_release(&whole);
    return status;
}

tc_status tc_append_to_memtable(tc_context *context, tc_write_txn *txn, uint64_t table,
                                const tc_spool *rows, tc_error *err)
{
    if (tc_spool_rows(rows) == 0)
        return TC_OK;
    tc_spool_reader *reader;
    const tc_batch *first;
    uint64_t start;
    TC_TRY(tc_spool_reader_create(rows, NULL, 0, &reader, err));
    tc_status status = tc_spool_read(reader, 0, &first, &start, err);
    if (status == TC_OK)
        status = first->rows == tc_spool_rows(rows) ? tc_write_txn_append(txn, table, first, err)
                                                    : append_copy(context, txn, table, rows, err);
    tc_spool_reader_destroy(reader);
    return status;
}
