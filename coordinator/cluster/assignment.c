/* A table that lies on the workers is scanned by those that hold it. A table that all workers see
 * is divided among the fragment workers that are not lost: evenly, or by its shards where the stage
 * needs those kept apart or reads only some of them. The result depends on nothing but the
 * settings, so the scheduler and EXPLAIN agree. */
#include "coordinator/cluster/assignment.h"

#include <string.h>
#include <xxhash.h>

#define NOBODY TC_MAX_WORKERS
/* A worker holds at most two splits at once. So a slow one delays the end of a stage by at most a
 * sixteenth of its even share.
 */
#define SPLITS_PER_WORKER (TC_MAX_SPLITS / TC_MAX_WORKERS)

static bool scans_shared(const tc_worker_state *worker)
{
    return worker->is_fragment && !worker->is_lost;
}

static tc_status check_role(const tc_scheduler_settings *stage, bool wants_reducer, tc_error *err)
{
    const tc_worker_state *lost = NULL;
    for (size_t i = 0; i < stage->worker_count; i++) {
        const tc_worker_state *worker = &stage->workers[i];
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
            const tc_worker_state *holder = &stage->workers[branch->holders[i].worker];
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

/* Rendezvous hashing with bounded loads: each shard goes to the worker whose name scores highest
 * for it, among those that have less than an even share. Plain hashing would often give one worker
 * twice the mean of so few shards. All are placed, so that a filter moves none. */
static void place_shards(const tc_scheduler_settings *stage, uint32_t shard_count, uint8_t *owners)
{
    uint32_t loads[TC_MAX_WORKERS] = {0}, workers = 0;
    for (size_t i = 0; i < stage->worker_count; i++)
        workers += scans_shared(&stage->workers[i]);
    for (uint32_t shard = 0; shard < shard_count; shard++) {
        uint64_t best = 0;
        owners[shard] = NOBODY;
        for (size_t i = 0; i < stage->worker_count; i++) {
            const tc_worker_state *worker = &stage->workers[i];
            if (!scans_shared(worker) || loads[i] * workers >= shard_count)
                continue;
            const uint64_t score = XXH3_64bits_withSeed(worker->name, strlen(worker->name), shard);
            if (score >= best) {
                best = score;
                owners[shard] = (uint8_t)i;
            }
        }
        if (owners[shard] != NOBODY)
            loads[owners[shard]]++;
    }
}

static void find_called(const tc_scheduler_settings *stage, const tc_branch *branch,
                        bool *is_called)
{
    uint8_t owners[TC_MAX_SHARDS];
    place_shards(stage, branch->shard_count, owners);
    for (uint32_t shard = 0; shard < branch->shard_count; shard++)
        if (tc_shard_set_has(&branch->shards, shard) && owners[shard] != NOBODY)
            is_called[owners[shard]] = true;
    for (size_t i = 0; branch->shard_count == 0 && i < stage->worker_count; i++)
        is_called[i] = scans_shared(&stage->workers[i]);
}

static bool find_share(const tc_scheduler_settings *stage, const tc_branch *branch, uint32_t worker,
                       Tercet__Split *split)
{
    if (branch->holder_count > 0) {
        split->count = (uint32_t)branch->holder_count;
        while (split->index < split->count && branch->holders[split->index].worker != worker)
            split->index++;
        if (split->index == split->count)
            return false;
        split->bytes = branch->holders[split->index].bytes;
        return true;
    }
    bool is_called[TC_MAX_WORKERS] = {0};
    find_called(stage, branch, is_called);
    for (uint32_t i = 0; i < stage->worker_count; i++) {
        split->count += is_called[i];
        split->index += is_called[i] && i < worker;
    }
    split->bytes = branch->bytes / TC_MAX(split->count, 1);
    return is_called[worker];
}

/* Makes an even share the first of smaller splits, if the branch is large enough. */
static void divide_share(const tc_branch *branch, uint32_t ranks, Tercet__Split *split)
{
    if (branch->least_split_bytes == 0 || branch->holder_count > 0 || branch->shard_count > 0 ||
        split->count <= 1)
        return;
    const uint32_t workers = split->count;
    const uint64_t each = TC_MIN(split->bytes / branch->least_split_bytes,
                                 TC_MIN(SPLITS_PER_WORKER, ranks / workers));
    if (each < 2)
        return;
    split->has_workers = true;
    split->workers = workers;
    split->count = workers * (uint32_t)each;
}

size_t tc_assignment_splits(const tc_scheduler_settings *stage, uint32_t worker,
                            Tercet__Split *splits)
{
    size_t count = 0;
    for (uint32_t b = 0; b < stage->branch_count; b++) {
        Tercet__Split split = TERCET__SPLIT__INIT;
        if (!find_share(stage, &stage->branches[b], worker, &split))
            continue;
        split.branch = b;
        const uint32_t ranks = TC_RANK_LIMIT / (uint32_t)stage->branch_count;
        split.rank = b * ranks + split.index;
        divide_share(&stage->branches[b], ranks, &split);
        if (stage->branches[b].keeps_shards_apart) {
            split.index = 0;
            split.count = 1;
        }
        splits[count++] = split;
    }
    return count;
}

size_t tc_assignment_shards(const tc_scheduler_settings *stage, uint32_t worker, uint32_t *shards)
{
    const tc_branch *branch = stage->branches;
    if (stage->branch_count != 1 || !branch->keeps_shards_apart)
        return 0;
    uint8_t owners[TC_MAX_SHARDS];
    size_t count = 0;
    place_shards(stage, branch->shard_count, owners);
    for (uint32_t shard = 0; shard < branch->shard_count; shard++)
        if (owners[shard] == worker && tc_shard_set_has(&branch->shards, shard))
            shards[count++] = shard;
    return count;
}

bool tc_assignment_reduces(const tc_scheduler_settings *stage, uint32_t worker)
{
    if (stage->work->kind != TERCET__STAGE_KIND__SHUFFLE || !stage->workers[worker].is_reducer ||
        stage->workers[worker].is_lost)
        return false;
    /* Where only the workers of some shards scan, the others are left alone if they can be. */
    bool is_called[TC_MAX_WORKERS] = {0}, calls_reducer = false;
    if (stage->branch_count == 1 && stage->branches->shard_count > 0)
        find_called(stage, stage->branches, is_called);
    for (size_t i = 0; i < stage->worker_count; i++)
        calls_reducer |= is_called[i] && stage->workers[i].is_reducer;
    return is_called[worker] || !calls_reducer;
}
