/* The fragment's role in a shuffle: scan, group by key, and send each group to its reducer. */
#include "net/routing.h"
#include "worker/packer.h"
#include "worker/shuffle.h"

typedef struct {
    tc_shuffle *shuffle;
    size_t members, lanes;
    tc_grouper **groupers; /* by lane */
    tc_packer *packers;    /* by lane, then member */
    uint32_t rank;
} fragment;

static tc_status send_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    const fragment *f = self;
    tc_shuffle *shuffle = f->shuffle;
    const uint32_t own = shuffle->crew->start->member;
    const tc_groups *parts;
    *enough = false;
    TC_TRY(tc_grouper_split(f->groupers[lane], rows, &parts, err));
    position = tc_ranked_position(f->rank, position);
    for (size_t i = 0; i < f->members; i++) {
        if (parts[i].rows.rows == 0)
            continue;
        if (i != own) {
            TC_TRY(
                tc_packer_add_groups(&f->packers[lane * f->members + i], position, &parts[i], err));
            continue;
        }
        TC_TRY(tc_gather_add(shuffle->gather, lane, position, &parts[i], err));
        shuffle->rows_received += parts[i].rows.rows;
    }
    shuffle->rows_sent += rows->rows;
    return TC_OK;
}

static tc_status send_rest(void *self, unsigned lane, tc_error *err)
{
    const fragment *f = self;
    for (size_t i = 0; i < f->members; i++)
        TC_TRY(tc_packer_flush(&f->packers[lane * f->members + i], err));
    return TC_OK;
}

static tc_status send_piece(void *self, const Tercet__Piece *piece, tc_error *err)
{
    fragment *f = self;
    tc_context *context = &f->shuffle->crew->context;
    const tc_plan *branch;
    TC_TRY(tc_crew_find_branch(f->shuffle->call->inputs[0], piece, &branch, err));
    tc_plan call = *f->shuffle->call;
    call.inputs = &branch;

    const tc_execution how = {.share = {piece->index, piece->count}};
    tc_source *source;
    TC_TRY(tc_execute_open_set_input(context, &call, &how, &source, err));
    f->rank = piece->rank;
    const tc_status status =
        tc_source_drain(context, source, (tc_sink){send_batch, send_rest, f}, err);
    tc_source_destroy(source);
    return status;
}

static uint32_t route(const void *routing, uint64_t hash)
{
    return tc_routing_find(routing, hash);
}

static tc_status send_pieces(fragment *f, tc_error *err)
{
    tc_crew *crew = f->shuffle->crew;
    const tc_router router = {(uint32_t)f->members, route, crew->task->routing};
    for (size_t i = 0; i < f->lanes * f->members; i++)
        f->packers[i] = tc_packer_make(crew, (uint32_t)(i % f->members), f->lanes * f->members);
    for (size_t i = 0; i < f->lanes; i++)
        TC_TRY(tc_grouper_create(&crew->context, f->shuffle->call, router, &f->groupers[i], err));
    return tc_crew_read_pieces(crew, send_piece, f, err);
}

tc_status tc_fragment_run(tc_shuffle *shuffle, tc_error *err)
{
    tc_crew *crew = shuffle->crew;
    if (crew->start->n_pieces == 0)
        return TC_OK;
    fragment f = {shuffle, crew->start->n_members, crew->context.threads, NULL, NULL, 0};
    f.groupers = tc_arena_alloc(&crew->arena, f.lanes, sizeof *f.groupers, err);
    f.packers = tc_arena_alloc(&crew->arena, f.lanes * f.members, sizeof *f.packers, err);
    if (!f.groupers || !f.packers)
        return TC_ERR_MEMORY;

    const tc_status status = send_pieces(&f, err);
    if (status == TC_OK) {
        tc_crew_lock(crew);
        tc_task_end_shuffle(crew->task);
        tc_crew_unlock(crew);
    }
    for (size_t i = 0; i < f.lanes; i++)
        tc_grouper_destroy(f.groupers[i]);
    for (size_t i = 0; i < f.lanes * f.members; i++)
        tc_packer_release(&f.packers[i]);
    return status;
}
