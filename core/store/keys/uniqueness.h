/* Enforcing PRIMARY KEY and UNIQUE. Both checks fail with SQLSTATE 23505. They are final only under
 * the WAL lock, on the latest snapshot. */
#pragma once
#include "data/rows.h"
#include "store/write_transaction.h"

/* What an earlier check of the same operations has covered. Start with {0}. */
typedef struct {
    bool is_set;
    int64_t generation;
    uint64_t schema;
} tc_keys_checked;

/* Checks the rows that a write transaction loads, and the keys that it adds, as if it committed
 * after the snapshot. Updates *checked, so that the next check looks only at what came since. */
TC_MUST_CHECK tc_status tc_check_keys(tc_context *context, const tc_snapshot *before,
                                      tc_write_txn *txn, tc_keys_checked *checked, tc_error *err);

/* Checks rows that are to be added to a table of the snapshot. All their keys are held in
 * memory. */
TC_MUST_CHECK tc_status tc_check_keys_of_rows(tc_context *context, tc_snapshot *snapshot,
                                              uint64_t table, const tc_rows *rows, tc_error *err);
