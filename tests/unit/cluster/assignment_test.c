#include "coordinator/cluster/assignment.h"

#include <stdio.h>

#include "harness.h"

#define WORKERS 12

/* Sets the owner of each shard among the workers whose bits are in `present`, listed from `first`
 * on, and checks that each shard has one and that none has more than an even share. */
static void place(uint32_t shard_count, unsigned present, unsigned first, unsigned *owners)
{
    char names[WORKERS][16];
    tc_worker_state workers[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        const unsigned number = (first + i) % WORKERS;
        snprintf(names[i], sizeof names[i], "w%u", number + 1);
        workers[i] = (tc_worker_state){names[i], true, .is_lost = !(present >> number & 1)};
    }
    tc_branch branch = {.shard_count = shard_count, .keeps_shards_apart = true};
    for (uint32_t shard = 0; shard < shard_count; shard++) {
        tc_shard_set_add(&branch.shards, shard);
        owners[shard] = WORKERS;
    }
    const tc_scheduler_settings stage = {
        .workers = workers, .worker_count = WORKERS, .branches = &branch, .branch_count = 1};
    const size_t count = (size_t)__builtin_popcount(present);
    size_t total = 0;
    for (unsigned i = 0; i < WORKERS; i++) {
        uint32_t shards[TC_MAX_SHARDS];
        Tercet__Split split;
        const size_t owned = tc_assignment_shards(&stage, i, shards);
        CU_ASSERT(owned <= (workers[i].is_lost ? 0 : (shard_count + count - 1) / count));
        CU_ASSERT_EQUAL(tc_assignment_splits(&stage, i, &split), owned > 0);
        for (size_t j = 0; j < owned; j++) {
            CU_ASSERT_EQUAL(owners[shards[j]], WORKERS);
            owners[shards[j]] = (first + i) % WORKERS;
        }
        total += owned;
    }
    CU_ASSERT_EQUAL(total, shard_count);
}

static unsigned count_moves(uint32_t shard_count, unsigned before, unsigned after, unsigned first)
{
    unsigned old[TC_MAX_SHARDS], new[TC_MAX_SHARDS], moves = 0;
    place(shard_count, before, 0, old);
    place(shard_count, after, first, new);
    for (uint32_t shard = 0; shard < shard_count; shard++)
        moves += old[shard] != new[shard];
    return moves;
}

TEST(the_order_of_the_list_moves_no_shard)
{
    CU_ASSERT_EQUAL(count_moves(TC_MAX_SHARDS, 0x5b7, 0x5b7, 5), 0);
}

/* An even share is the least that can move. A remainder of the hash would move nearly all. */
TEST(a_worker_that_comes_or_goes_moves_few_shards)
{
    for (uint32_t shard_count = TC_DEFAULT_SHARDS; shard_count <= TC_MAX_SHARDS; shard_count *= 4) {
        unsigned moves = 0;
        for (unsigned count = 2; count <= WORKERS; count++)
            for (unsigned absent = 0; absent < count; absent++) {
                const unsigned all = (1U << count) - 1;
                moves += count_moves(shard_count, all, all & ~(1U << absent), 0);
            }
        const unsigned least = shard_count * (WORKERS - 1);
        CU_ASSERT(moves >= least && moves < 2 * least);
    }
}
