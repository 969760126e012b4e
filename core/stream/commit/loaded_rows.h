/* The rows that a transaction has loaded into a table, for those that follow it. */
#pragma once
#include "stream/commit/propagation.h"

/* Queues them, with the columns that the table had before the transaction. */
TC_MUST_CHECK tc_status tc_offer_loaded_rows(tc_propagation *propagation,
                                             const tc_table_version *table);
