/* A table whose files lie on the workers, each with its own. */
#pragma once
#include "coordinator/cluster/worker_pool.h"
#include "formats/file_table.h"

/* Has the holders describe their files. *out is NULL if no worker holds such a table. Scanning it
 * pulls the rows from the workers. Only the options of `reading` count. Caller owns *out, which the
 * worker pool and `reading` must outlive. */
TC_MUST_CHECK tc_status tc_shard_table_open(tc_worker_pool *pool, tc_context *context,
                                            const char *name, const tc_file_spec *reading,
                                            tc_table **out, tc_error *err);

/* Borrows from the table. */
tc_branch tc_shard_table_branch(const tc_table *table);
