#include "coordinator/assignment.h"

static bool scans_shared(const tc_standing *worker)
{
    return worker->is_fragment && !worker->is_lost;
}

bool tc_assignment_reduces(const tc_scheduler_settings *stage, uint32_t worker)
{
    return stage->work->kind == TERCET__STAGE_KIND__SHUFFLE && stage->workers[worker].is_reducer &&
           !stage->workers[worker].is_lost;
}

static tc_status check_role(const tc_scheduler_settings *stage, bool wants_reducer, tc_error *err)
{
    const tc_standing *lost = NULL;
    for (size_t i = 0; i < stage->worker_count; i++) {
        const tc_standing *worker = &stage->workers[i];
        if (!(wants_reducer ? worker->is_reducer : worker->is_fragment))
            continue;
        if (!worker->is_lost)
            return TC_OK;
        lost = lost ? lost : worker;
    }
    const char *role = wants_reducer ? "reducer" : "fragment";
    if (!lost)
        return tc_fail(err, TC_ERR_CLUSTER, "no worker has the %s role", role);
    tc_error_set(err, TC_ERR_CLUSTER, "worker %s %s, and no other %s worker is left", lost->name,
                 lost->loss, role);
    tc_error_hint(err, "start the workers, and see their logs for why they stopped");
    return TC_ERR_CLUSTER;
}

tc_status tc_assignment_check(const tc_scheduler_settings *stage, tc_error *err)
{
    for (size_t b = 0; b < stage->branch_count; b++) {
        const tc_branch *branch = &stage->branches[b];
        for (size_t i = 0; i < branch->holder_count; i++) {
            const tc_standing *holder = &stage->workers[branch->holders[i].worker];
            if (!holder->is_lost)
                continue;
            tc_error_set(err, TC_ERR_CLUSTER, "worker %s %s, and only it has its shard of %s",
                         holder->name, holder->loss, branch->table);
            tc_error_hint(err, "bring %s back, and run the query again", holder->name);
            return TC_ERR_CLUSTER;
        }
    }
    TC_TRY(check_role(stage, false, err));
    return stage->work->kind == TERCET__STAGE_KIND__SHUFFLE ? check_role(stage, true, err) : TC_OK;
}

static bool find_share(const tc_scheduler_settings *stage, const tc_branch *branch, uint32_t worker,
                       Tercet__Piece *piece)
{
    if (branch->holder_count > 0) {
        piece->count = (uint32_t)branch->holder_count;
        while (piece->index < piece->count && branch->holders[piece->index].worker != worker)
            piece->index++;
        if (piece->index == piece->count)
            return false;
        piece->bytes = branch->holders[piece->index].bytes;
        return true;
    }
    for (uint32_t i = 0; i < stage->worker_count; i++) {
        piece->count += scans_shared(&stage->workers[i]);
        piece->index += scans_shared(&stage->workers[i]) && i < worker;
    }
    piece->bytes = branch->bytes / TC_MAX(piece->count, 1);
    return scans_shared(&stage->workers[worker]);
}

size_t tc_assignment_pieces(const tc_scheduler_settings *stage, uint32_t worker,
                            Tercet__Piece *pieces)
{
    size_t count = 0;
    for (uint32_t b = 0; b < stage->branch_count; b++) {
        Tercet__Piece piece = TERCET__PIECE__INIT;
        if (!find_share(stage, &stage->branches[b], worker, &piece))
            continue;
        piece.branch = b;
        piece.rank = b * TC_MAX_WORKERS + piece.index;
        pieces[count++] = piece;
    }
    return count;
}
