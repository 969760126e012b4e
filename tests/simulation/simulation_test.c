/* Whatever the network and the workers do, a stage gives the right rows or an error, and ends. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/simulation/world.h"
#include "tests/unit/support/harness.h"

#define MS TC_NANOS_PER_MS

static sim_world world;

static uint32_t below(sim_plan *plan, uint64_t bound)
{
    return (uint32_t)test_random_below(&plan->seed, bound);
}

/* A random cluster and stage, with nothing going wrong but delays. */
static sim_plan healthy_plan(uint64_t seed, size_t min_workers)
{
    sim_plan plan = {.seed = seed, .timeout_ms = 1000, .coordinator_dies_at = SIM_NEVER};
    plan.kind = below(&plan, 4) ? TERCET__STAGE_KIND__SHUFFLE : TERCET__STAGE_KIND__COLLECT;
    plan.worker_count = min_workers + below(&plan, SIM_MAX_WORKERS + 1 - min_workers);
    plan.branch_count = 1 + below(&plan, SIM_BRANCHES);
    plan.key_count = 1 + below(&plan, below(&plan, 2) ? 8 : 500);
    plan.kept = below(&plan, 2) ? below(&plan, 1001) : 0;
    plan.max_delay_ms = below(&plan, 40);
    plan.least_split_rows = below(&plan, 4) ? 10 + below(&plan, 100) : 0;
    for (size_t i = 0; i < plan.worker_count; i++) {
        /* The first two can stand in for each other. */
        const uint32_t roles = i < 2 ? 3 : 1 + below(&plan, 3);
        plan.workers[i] = (sim_worker_plan){.is_fragment = roles & 1,
                                            .is_reducer = roles & 2,
                                            .dies_at = SIM_NEVER,
                                            .returns_at = SIM_NEVER};
    }
    return plan;
}

static void shard_at_random(sim_plan *plan)
{
    for (size_t i = 0; i < SIM_BRANCHES; i++)
        plan->is_sharded[i] = below(plan, 3) == 0;
}

static sim_span random_span(sim_plan *plan)
{
    const int64_t from = below(plan, 400) * MS;
    return (sim_span){from, from + below(plan, 3 * plan->timeout_ms) * MS};
}

static void add_fault(sim_plan *plan)
{
    sim_worker_plan *worker = &plan->workers[below(plan, plan->worker_count)];
    const sim_span span = random_span(plan);
    switch (below(plan, 8)) {
    case 0:
        plan->lost = 1 + below(plan, below(plan, 4) ? 10 : 200);
        break;
    case 1:
        plan->repeated = below(plan, 300);
        break;
    case 2:
        plan->reorders = true;
        break;
    case 3:
        worker->dies_at = span.from;
        worker->returns_at = below(plan, 2) ? span.until : SIM_NEVER;
        worker->dies_loudly = below(plan, 2);
        break;
    case 4:
        worker->frozen = span;
        break;
    case 5:
        worker->stalled = span;
        break;
    case 6:
        plan->cut.a = below(plan, 2) ? SIM_COORDINATOR : below(plan, plan->worker_count);
        plan->cut.b = below(plan, plan->worker_count);
        plan->cut.spares_control = below(plan, 2);
        plan->cut.span = (sim_span){span.from, below(plan, 2) ? span.until : SIM_NEVER};
        break;
    default:
        plan->is_bad[below(plan, plan->branch_count * SIM_BRANCH_ROWS)] = below(plan, 2);
    }
}

static bool is_right(const sim_plan *plan)
{
    static sim_row expected[SIM_ROWS];
    memset(expected, 0, sizeof expected);
    for (uint32_t row = 0; row < plan->branch_count * SIM_BRANCH_ROWS; row++) {
        if (plan->is_bad[row])
            return false;
        expected[sim_key_of(plan, row)].count++;
        expected[sim_key_of(plan, row)].sum += row;
    }
    for (size_t key = 0; key < SIM_ROWS; key++)
        if (world.times_returned[key] != (expected[key].count > 0) ||
            world.result[key].count != expected[key].count ||
            world.result[key].sum != expected[key].sum)
            return false;
    return true;
}

static bool names_first_bad_row(const sim_plan *plan)
{
    uint32_t row = 0;
    while (row < SIM_ROWS && !plan->is_bad[row])
        row++;
    char message[32];
    snprintf(message, sizeof message, "bad row %u", row);
    return strcmp(world.scheduler.error.message, message) == 0;
}

static tc_status run(const sim_plan *plan)
{
    sim_run(plan, &world);
    const tc_status status = world.scheduler.error.status;
    const bool is_sound = status == TC_OK         ? is_right(plan)
                          : status == TC_ERR_DATA ? names_first_bad_row(plan)
                                                  : status == TC_ERR_CLUSTER;
    if (!is_sound)
        printf("\nseed %" PRIu64 ": %s\n", plan->seed, world.scheduler.error.message);
    REQUIRE(world.scheduler.is_finished && is_sound);
    return status;
}

TEST(any_mix_of_faults_gives_the_right_rows_or_an_error)
{
    unsigned first_time = 0, after_reruns = 0, failed = 0;
    for (uint64_t seed = 1; seed <= 1500; seed++) {
        sim_plan plan = healthy_plan(seed, 1);
        shard_at_random(&plan);
        for (uint32_t faults = 1 + below(&plan, 4); faults > 0; faults--)
            add_fault(&plan);
        if (run(&plan) != TC_OK)
            failed++;
        else
            ++*(world.scheduler.attempts == 1 ? &first_time : &after_reruns);
    }
    /* The schedules must reach every ending, or they prove little. */
    REQUIRE(first_time > 200 && after_reruns > 200 && failed > 200);
}

TEST(delays_and_repeats_cost_no_rerun)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        sim_plan plan = healthy_plan(seed, 1);
        shard_at_random(&plan);
        plan.repeated = below(&plan, 400);
        REQUIRE(run(&plan) == TC_OK && world.scheduler.attempts == 1);
    }
}

TEST(a_slow_worker_takes_fewer_splits_but_all_of_its_shard)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        sim_plan plan = healthy_plan(seed, 2);
        plan.worker_count = 2;
        plan.branch_count = plan.least_split_rows = 1;
        plan.max_delay_ms = 0;
        plan.is_sharded[0] = seed % 4 == 0;
        plan.workers[1].is_slow = true;
        plan.workers[1].is_reducer = false;
        REQUIRE(run(&plan) == TC_OK && world.scheduler.attempts == 1);
        const unsigned slow = world.workers[1].rows_scanned;
        REQUIRE(world.workers[0].rows_scanned + slow == SIM_BRANCH_ROWS);
        REQUIRE(plan.is_sharded[0] ? slow == SIM_BRANCH_ROWS / 2 : slow < SIM_BRANCH_ROWS * 2 / 5);
    }
}

TEST(shared_files_outlive_any_one_worker)
{
    for (uint64_t seed = 1; seed <= 150; seed++) {
        sim_plan plan = healthy_plan(seed, 2);
        sim_worker_plan *victim = &plan.workers[below(&plan, plan.worker_count)];
        victim->dies_at = below(&plan, 300) * MS;
        victim->dies_loudly = below(&plan, 2);
        REQUIRE_OK(run(&plan));
    }
}

/* The fragment has nothing to reduce, so it is done while the others still fetch from it. */
TEST(a_worker_that_dies_while_it_holds_chunks_costs_a_rerun)
{
    unsigned deaths = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        sim_plan plan = healthy_plan(seed, 3);
        plan.kind = TERCET__STAGE_KIND__SHUFFLE;
        plan.kept = 1000;
        sim_worker_plan *victim = &plan.workers[2];
        victim->is_fragment = true;
        victim->is_reducer = false;
        victim->dies_at = below(&plan, 600) * MS;
        victim->returns_at = below(&plan, 2) ? victim->dies_at + 20 * MS : SIM_NEVER;
        victim->dies_loudly = below(&plan, 2);
        REQUIRE_OK(run(&plan));
        REQUIRE(!world.died_holding_rows || world.scheduler.attempts > 1);
        deaths += world.died_holding_rows;
    }
    REQUIRE(deaths > 10);
}

TEST(kept_rows_are_fetched_through_loss_and_repeats)
{
    size_t fetched = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        sim_plan plan = healthy_plan(seed, 2);
        plan.kind = TERCET__STAGE_KIND__SHUFFLE;
        plan.kept = 1000;
        plan.repeated = below(&plan, 400);
        plan.lost_in_fetches = 200;
        REQUIRE(run(&plan) == TC_OK && world.scheduler.attempts == 1);
        fetched += world.rows_fetched;
    }
    REQUIRE(fetched > 150 * 100);
}

TEST(a_cut_between_two_workers_is_worked_around)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        sim_plan plan = healthy_plan(seed, 2);
        plan.kind = TERCET__STAGE_KIND__SHUFFLE;
        plan.cut.b = 1;
        plan.cut.span.until = SIM_NEVER;
        REQUIRE(run(&plan) == TC_OK && world.scheduler.attempts == 2);
    }
}

TEST(a_lost_shard_is_named_within_fifteen_seconds)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        sim_plan plan = healthy_plan(seed, 2);
        plan.timeout_ms = TC_DEFAULT_TIMEOUT_MS;
        plan.is_sharded[0] = true;
        plan.workers[1].dies_at = below(&plan, 20) * MS;
        REQUIRE(run(&plan) == TC_ERR_CLUSTER && world.finished_at < 15000 * MS);
        REQUIRE(strstr(world.scheduler.error.message, "worker w1 does not answer"));
        REQUIRE(strstr(world.scheduler.error.message, "shard of sensors"));
    }
}

TEST(workers_that_all_fall_silent_are_found_together)
{
    sim_plan plan = healthy_plan(1, SIM_MAX_WORKERS);
    plan.timeout_ms = TC_DEFAULT_TIMEOUT_MS;
    for (size_t i = 0; i < plan.worker_count; i++)
        plan.workers[i].dies_at = 10 * MS;
    REQUIRE(run(&plan) == TC_ERR_CLUSTER && world.finished_at < 15000 * MS);
}

TEST(the_earliest_bad_row_is_reported)
{
    for (uint64_t seed = 1; seed <= 150; seed++) {
        sim_plan plan = healthy_plan(seed, 1);
        shard_at_random(&plan);
        for (int i = 0; i < 4; i++)
            plan.is_bad[below(&plan, plan.branch_count * SIM_BRANCH_ROWS)] = true;
        REQUIRE(run(&plan) == TC_ERR_DATA && world.scheduler.attempts == 1);
    }
}

TEST(a_stalled_reducer_holds_its_senders_back)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        sim_plan plan = healthy_plan(seed, 2);
        plan.kind = TERCET__STAGE_KIND__SHUFFLE;
        plan.worker_count = plan.branch_count = 2;
        plan.key_count = 500;
        plan.workers[seed % 2].stalled.until = 5000 * MS;
        REQUIRE(run(&plan) == TC_OK && world.scheduler.attempts == 1);
        /* Of about 150 KiB, one window and one message may wait. */
        REQUIRE(world.finished_at > 5000 * MS);
        REQUIRE(world.longest_inbox > 0 && world.longest_inbox <= (32 + 24) << 10);
    }
}

TEST(workers_drop_a_query_whose_coordinator_has_gone)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        sim_plan plan = healthy_plan(seed, 1);
        plan.coordinator_dies_at = (1 + below(&plan, 40)) * MS;
        sim_run(&plan, &world);
        REQUIRE(world.finished_at == SIM_NEVER);
        REQUIRE(world.now > 1000 * MS && world.now < 1500 * MS);
    }
}
