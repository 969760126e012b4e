/* Grants, with charges in place of statements. Of 64 MiB, the pool has 8 and a large grant 24. */
#include "session/admission/admission.h"

#include "harness.h"

#define MIB ((size_t)1 << 20)
#define CLIENTS 4

typedef struct {
    tc_memory *memory;
    tc_grant *grant;
} client;

static tc_admission *admission;
static client clients[CLIENTS];

static void open_clients(void)
{
    test_set_memory_limit(64 * MIB);
    REQUIRE_OK(tc_admission_create(test_context->memory, &admission, &test_error));
    for (client *each = clients; each < clients + CLIENTS; each++) {
        REQUIRE_OK(tc_memory_create(test_context->memory, 32 * MIB, &each->memory, &test_error));
        REQUIRE_OK(tc_grant_create(admission, each->memory, &each->grant, &test_error));
    }
}

static void free_all(const client *one)
{
    tc_memory_refund(one->memory, tc_memory_used(one->memory));
}

static void end(const client *one)
{
    free_all(one);
    tc_grant_end(one->grant);
}

static void close_clients(void)
{
    for (client *each = clients; each < clients + CLIENTS; each++) {
        end(each);
        tc_grant_destroy(each->grant);
        tc_memory_destroy(each->memory);
    }
    const tc_admission_load load = tc_admission_measure(admission);
    CU_ASSERT(load.large_grants == 0 && load.waiting == 0);
    tc_admission_destroy(admission);
}

static bool takes(const client *one, size_t bytes)
{
    return tc_memory_charge(one->memory, bytes, &test_error) == TC_OK;
}

static bool starts_with(const client *one, size_t bytes)
{
    tc_grant_begin_query(one->grant);
    return takes(one, bytes);
}

/* As a query that has failed for memory, and is cancelled if it has to wait. */
static tc_status try_again(const client *one)
{
    static const atomic_bool cancelled = true;
    free_all(one);
    return tc_grant_await_more(one->grant, &(tc_context){.cancelled = &cancelled}, TC_ERR_MEMORY,
                               &test_error);
}

TEST(a_query_that_finds_the_pool_empty_needs_only_the_pool)
{
    open_clients();
    CU_ASSERT(starts_with(&clients[0], 9 * MIB) && starts_with(&clients[1], 9 * MIB));
    CU_ASSERT(starts_with(&clients[2], 7 * MIB));
    CU_ASSERT(starts_with(&clients[3], MIB / 8));
    CU_ASSERT(!takes(&clients[3], MIB));
    CU_ASSERT(takes(&clients[3], 100));
    end(&clients[2]);
    CU_ASSERT(try_again(&clients[3]) == TC_OK && takes(&clients[3], 2 * MIB));
    CU_ASSERT(tc_admission_measure(admission).large_grants == 2);
    close_clients();
}

TEST(a_query_that_would_spill_waits_but_a_write_goes_on)
{
    open_clients();
    CU_ASSERT(starts_with(&clients[0], 9 * MIB) && starts_with(&clients[1], 9 * MIB));
    CU_ASSERT(starts_with(&clients[2], MIB) && tc_memory_can_hold(clients[2].memory, MIB));
    CU_ASSERT(!tc_memory_can_hold(clients[2].memory, 4 * MIB) && !takes(&clients[2], MIB));
    CU_ASSERT(try_again(&clients[2]) == TC_ERR_CANCELLED);

    tc_grant_begin_write(clients[3].grant);
    CU_ASSERT(!tc_memory_can_hold(clients[3].memory, 5 * MIB) && takes(&clients[3], 10 * MIB));
    CU_ASSERT(tc_memory_limit(clients[3].memory) == 8 * MIB);
    end(&clients[0]);
    CU_ASSERT(tc_memory_can_hold(clients[3].memory, MIB));
    CU_ASSERT(tc_memory_limit(clients[3].memory) == 24 * MIB);
    close_clients();
}

TEST(the_last_try_needs_both_grants)
{
    open_clients();
    CU_ASSERT(starts_with(&clients[0], 9 * MIB) && !starts_with(&clients[1], 30 * MIB));
    CU_ASSERT(try_again(&clients[1]) == TC_ERR_CANCELLED);
    end(&clients[0]);
    CU_ASSERT(!starts_with(&clients[1], 30 * MIB));
    CU_ASSERT(try_again(&clients[1]) == TC_OK && takes(&clients[1], 30 * MIB));
    CU_ASSERT(!takes(&clients[1], 3 * MIB) && try_again(&clients[1]) == TC_ERR_MEMORY);
    close_clients();
}
