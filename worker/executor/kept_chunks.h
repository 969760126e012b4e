/* The chunks that a worker keeps in a shuffle (exec/chunks/chunk_run.h). As a fragment it serves
 * them until it is dismissed, and as a reducer it fetches those of others into the same store. */
#pragma once
#include "exec/chunks/chunk_directory.h"
#include "worker/executor/executor.h"

/* Sets executor->kept_chunks. */
TC_MUST_CHECK tc_status tc_kept_chunks_create(tc_task_executor *executor, tc_error *err);
/* Without the lock. If they are being served, waits until the task must stop. Accepts NULL. */
void tc_kept_chunks_destroy(tc_kept_chunks *kept);

tc_chunk_fetcher tc_kept_chunks_fetcher(tc_kept_chunks *kept);
/* Starts the thread that answers other workers. */
TC_MUST_CHECK tc_status tc_kept_chunks_serve(tc_kept_chunks *kept, tc_error *err);
