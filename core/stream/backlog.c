#include "stream/backlog.h"

#include "store/load.h"
#include "stream/rows_table.h"

/* Memtables stay small, because every process that opens the database replays them and every query
 * of their tables copies them. */
#define LARGEST_BACKLOG_BYTES ((size_t)4 << 20)
#define MOST_BACKLOG_ROWS 65536

bool tc_backlogs_are_due(const tc_hub *hub)
{
    size_t bytes = 0, rows = 0;
    for (const tc_backlog *at = hub->backlogs; at; at = at->next) {
        bytes += tc_builder_bytes(&at->rows);
        rows += at->rows.batch.rows;
    }
    return rows >= MOST_BACKLOG_ROWS ||
           bytes > TC_MIN(LARGEST_BACKLOG_BYTES, tc_memory_limit(hub->memory) / 32);
}

/* Loads `step` rows at a time. One load may span only so many partitions, but rows that were
 * acknowledged must never be refused. */
static tc_status load(tc_context *context, tc_change *change, const tc_backlog *backlog,
                      size_t step, tc_error *err)
{
    const size_t total = backlog->rows.batch.rows;
    for (size_t first = 0; first < total; first += step) {
        tc_source *rows;
        TC_TRY(tc_batch_open(context, &backlog->definition.schema, &backlog->rows.batch, first,
                             TC_MIN(step, total - first), &rows, err));
        const tc_status status =
            tc_change_load(change, backlog->table, &backlog->definition, rows, NULL, err);
        tc_source_destroy(rows);
        TC_TRY(status);
    }
    return TC_OK;
}

static tc_status move(tc_hub *hub, tc_context *context, tc_database *database, size_t step,
                      tc_error *err)
{
    tc_change *change;
    tc_text record = {.memory = context->memory};
    TC_TRY(tc_change_begin(database, context, TC_BOUNDS_BINARY, &change, err));
    tc_status status = TC_OK;
    for (const tc_backlog *at = hub->backlogs; status == TC_OK && at; at = at->next)
        status = load(context, change, at, step, err);
    tc_record_start(&record);
    tc_step_add(&record, TC_STEP_STORED, "", NULL, 0);
    if (status == TC_OK)
        status = tc_hub_commit_with(hub, &record, change, err);
    tc_text_release(&record);
    tc_change_destroy(change);
    return status;
}

tc_status tc_backlogs_move(tc_hub *hub, tc_context *context, tc_database *database, tc_error *err)
{
    if (!hub->backlogs)
        return TC_OK;
    tc_status status = move(hub, context, database, UINT32_MAX, err);
    if (status == TC_ERR_LIMIT)
        status = move(hub, context, database, TC_MAX_LOAD_PARTITIONS, err);
    /* Removes the files of flushes that failed or were killed. If this fails, a later call removes
     * them. */
    tc_error ignored;
    (void)!tc_database_collect(database, context, &ignored);
    return status;
}
