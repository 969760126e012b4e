/* A collect stage: the fragment streams the rows of its pieces to the coordinator. */
#include "worker/packer.h"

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
    TC_TRY(tc_crew_await_go(crew, err));
    TC_TRY(tc_crew_read_pieces(crew, return_piece, crew, err));
    crew->task->outcome.rows_sent = crew->task->outcome.rows_returned;
    return TC_OK;
}
