/* Estimates a fragment's input by key, from a probe of each of its splits. */
#include "net/routing.h"
#include "worker/shuffle.h"

typedef struct {
    tc_context context; /* one thread, and nothing counted or said */
    const tc_plan *call;
    tc_grouper *grouper;
    tc_scale scale;
    const Tercet__Piece *piece;
    double row_weight; /* in that split */
} prober;

static tc_status weigh_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                             bool *enough, tc_error *err)
{
    (void)lane, (void)position;
    prober *p = self;
    const tc_groups *groups;
    *enough = false;
    TC_TRY(tc_grouper_split(p->grouper, rows, &groups, err));
    for (size_t i = 0; i < groups->keys.rows; i++)
        TC_TRY(tc_scale_add(&p->scale, groups->hashes[i], groups->sizes[i] * p->row_weight, err));
    return TC_OK;
}

/* Probes the scan, and counts its rows before any filter: together they stand for the split. */
static tc_status probe_scan(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    prober *p = self;
    if (node->kind != TC_PLAN_SCAN)
        return TC_OK;
    const tc_execution how = {.share = {p->piece->index, p->piece->count}, .is_probe = true};
    tc_spool *rows;
    TC_TRY(tc_execute(&p->context, node, &how, &rows, err));
    p->row_weight = (double)TC_MAX(p->piece->bytes, 1) / (double)TC_MAX(tc_spool_rows(rows), 1);
    return tc_spool_open(rows, 0, tc_spool_rows(rows), true, out, err);
}

static tc_status weigh_piece(prober *p, const Tercet__Piece *piece, tc_error *err)
{
    const tc_plan *branch;
    TC_TRY(tc_crew_find_branch(p->call->inputs[0], piece, &branch, err));
    const tc_execution how = {.substitute = probe_scan, .self = p};
    p->piece = piece;
    tc_source *source;
    TC_TRY(tc_execute_open(&p->context, branch, &how, &source, err));
    const tc_status status =
        tc_source_drain(&p->context, source, (tc_sink){weigh_batch, NULL, p}, err);
    tc_source_destroy(source);
    return status;
}

tc_status tc_fragment_weigh(tc_shuffle *shuffle, tc_error *err)
{
    tc_crew *crew = shuffle->crew;
    prober p = {.context = tc_context_apart(&crew->context),
                .call = shuffle->call,
                .scale = {.memory = crew->context.memory}};
    p.context.threads = 1;
    tc_status status =
        tc_grouper_create(&p.context, p.call, (tc_router){.count = 1}, &p.grouper, err);
    for (size_t i = 0; i < crew->start->n_pieces && status == TC_OK; i++)
        /* The scan proper will meet any other failure, and report it in its order. */
        if (weigh_piece(&p, crew->start->pieces[i], err) == TC_ERR_MEMORY)
            status = TC_ERR_MEMORY;
    if (status == TC_OK)
        status = tc_scale_to_weights(&p.scale, &crew->arena, &crew->task->weights, err);
    tc_grouper_destroy(p.grouper);
    tc_scale_release(&p.scale);
    return status;
}
