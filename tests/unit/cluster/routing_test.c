#include "net/exchange/routing.h"

#include <math.h>

#include "harness.h"

#define MEMBERS 4
static const uint8_t reducers[] = {0, 2, 3};

static uint64_t hash_of(uint64_t key)
{
    return test_random(&key);
}

/* Routes `light` keys of weight 1, of which the scale sees a tenth, beside the `heavy` ones. */
static void route(const double *heavy, size_t heavy_count, size_t light, double *loads)
{
    tc_arena arena = {.memory = test_context->memory};
    tc_skew_estimate fragment = {.memory = arena.memory}, all = {.memory = arena.memory};
    for (size_t i = 0; i < 2 * heavy_count; i++)
        REQUIRE_OK(tc_skew_estimate_add(&fragment, hash_of(i / 2), heavy[i / 2] / 2, &test_error));
    for (size_t i = 0; i < light; i += 10)
        REQUIRE_OK(tc_skew_estimate_add(&fragment, hash_of(heavy_count + i), 10, &test_error));
    Tercet__Weights weights = TERCET__WEIGHTS__INIT;
    Tercet__Routing routing = TERCET__ROUTING__INIT;
    REQUIRE_OK(tc_skew_estimate_to_weights(&fragment, &arena, &weights, &test_error));
    REQUIRE_OK(tc_skew_estimate_add_weights(&all, &weights, &test_error));
    REQUIRE_OK(tc_skew_estimate_to_routing(&all, reducers, TC_COUNT(reducers), &arena, &routing,
                                           &test_error));
    for (size_t i = 0; i < heavy_count + light; i++)
        loads[tc_routing_find(&routing, hash_of(i))] += i < heavy_count ? heavy[i] : 1;
    CU_ASSERT(loads[1] == 0);
    tc_skew_estimate_release(&fragment);
    tc_skew_estimate_release(&all);
    tc_arena_release(&arena);
}

TEST(heavy_keys_go_largest_first_to_the_lightest_reducer)
{
    const double heavy[] = {1, 6, 2, 5, 3, 4};
    double loads[MEMBERS] = {0};
    route(heavy, TC_COUNT(heavy), 0, loads);
    CU_ASSERT(loads[0] == 7 && loads[2] == 7 && loads[3] == 7);
}

TEST(light_keys_fill_what_heavy_ones_leave)
{
    const double heavy[] = {30000, 15000};
    double loads[MEMBERS] = {0};
    route(heavy, TC_COUNT(heavy), 75000, loads);
    for (size_t i = 0; i < TC_COUNT(reducers); i++)
        CU_ASSERT(fabs(loads[reducers[i]] - 40000) < 800);
}

TEST(a_key_above_its_share_has_a_reducer_to_itself)
{
    const double heavy[] = {100000};
    double loads[MEMBERS] = {0};
    route(heavy, 1, 20000, loads);
    CU_ASSERT(loads[0] == 100000 && fabs(loads[2] - loads[3]) < 800);
}

TEST(keys_that_were_never_seen_still_spread)
{
    tc_arena arena = {.memory = test_context->memory};
    tc_skew_estimate skew = {.memory = arena.memory};
    Tercet__Routing routing = TERCET__ROUTING__INIT;
    REQUIRE_OK(tc_skew_estimate_to_routing(&skew, reducers, TC_COUNT(reducers), &arena, &routing,
                                           &test_error));
    unsigned counts[MEMBERS] = {0};
    for (uint64_t key = 0; key < 9000; key++)
        counts[tc_routing_find(&routing, hash_of(key))]++;
    CU_ASSERT(counts[0] > 2700 && counts[1] == 0 && counts[2] > 2700 && counts[3] > 2700);
    tc_arena_release(&arena);
}
