/* A collect stage: the fragment streams the rows of its splits to the coordinator. */
#include "store/pruning.h"
#include "worker/packer.h"

/* The executor then sees a table that has nothing else. */
static tc_status keep_own_shards(tc_crew *crew, tc_error *err)
{
    const Tercet__Start *start = crew->start;
    if (start->n_shards == 0)
        return TC_OK;
    tc_shard_set own = {{0}};
    size_t count = 0;
    for (; count < start->n_shards && start->shards[count] < TC_MAX_SHARDS; count++)
        tc_shard_set_add(&own, start->shards[count]);
    if (count < start->n_shards || crew->table_count != 1 || !tc_stored_table_of(crew->tables[0]))
        return tc_fail(err, TC_ERR_CLUSTER, "the task's shards do not fit its plan");
    tc_keep_shards((tc_stored_table *)crew->tables[0], &own);
    return TC_OK;
}

static tc_status return_piece(void *self, const Tercet__Piece *piece, tc_error *err)
{
    tc_crew *crew = self;
    const tc_execution how = {.share = {piece->index, piece->count}};
    const tc_plan *branch;
    tc_source *source;
    TC_TRY(tc_crew_find_branch(crew->plan, piece, &branch, err));
    TC_TRY(tc_execute_open(&crew->context, branch, &how, &source, err));
    const tc_status status = tc_packer_return_rows(crew, source, piece->rank, err);
    tc_source_destroy(source);
    return status;
}

tc_status tc_collect_run(tc_crew *crew, tc_error *err)
{
    TC_TRY(tc_crew_decode_plan(crew, err));
    TC_TRY(keep_own_shards(crew, err));
    TC_TRY(tc_crew_await_go(crew, err));
    TC_TRY(tc_crew_read_pieces(crew, return_piece, crew, err));
    crew->task->outcome.rows_sent = crew->task->outcome.rows_returned;
    return TC_OK;
}
