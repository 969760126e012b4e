/* Appending a statement's rows to a table's memtable. */
#pragma once
#include "exec/spill/spool.h"
#include "store/write_transaction.h"

/* As one batch. The memtable sorts each batch for itself, so the order of a scan would otherwise
 * depend on how threads or workers had cut the input. */
TC_MUST_CHECK tc_status tc_append_to_memtable(tc_context *context, tc_write_txn *txn,
                                              uint64_t table, const tc_spool *rows, tc_error *err);
