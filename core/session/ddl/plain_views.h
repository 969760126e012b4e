/* What altering, replacing or dropping a table does to the plain views that name it. Each function
 * adds to the transaction, or refuses the statement and names the view. */
#pragma once
#include "session/attempt.h"

/* Keeps the views' meaning under the definition `after`. A view that uses a dropped column needs
 * the CASCADE of that DROP COLUMN, and is then dropped. */
TC_MUST_CHECK tc_status tc_views_follow_alter(tc_statement_attempt *run,
                                              const tc_table_version *table,
                                              const tc_table_definition *after, tc_write_txn *txn);
/* Moves the views to the new table `id`, which must have the columns that they use, by name. */
TC_MUST_CHECK tc_status tc_views_follow_replace(tc_statement_attempt *run,
                                                const tc_table_version *table,
                                                const tc_table_definition *after, uint64_t id,
                                                tc_write_txn *txn);
/* Drops the views, which needs the statement's CASCADE. */
TC_MUST_CHECK tc_status tc_views_follow_drop(tc_statement_attempt *run,
                                             const tc_table_version *table, tc_write_txn *txn);
