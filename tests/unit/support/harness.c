#include "harness.h"

#include <CUnit/Basic.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOMY_LIMIT ((size_t)4 << 30)

tc_context *test_context;
tc_error test_error;

static const tc_fs system_fs;
static tc_context context;
static struct {
    const char *name;
    void (*run)(void);
} tests[256];
static size_t test_count;

void test_register(const char *name, void (*run)(void))
{
    assert(test_count < TC_COUNT(tests));
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void test_stop(const char *what, const char *file, unsigned line)
{
    if (test_error.status != TC_OK)
        printf("\n    last error: %s (%s)\n", test_error.message, test_error.place);
    CU_assertImplementation(CU_FALSE, line, what, file, "", CU_TRUE);
    abort();
}

void test_set_memory_limit(size_t limit)
{
    tc_memory_destroy(context.memory);
    if (tc_memory_create(NULL, limit, &context.memory, &test_error) != TC_OK)
        abort();
}

uint64_t test_random(uint64_t *state)
{
    /* wyrand */
    *state += UINT64_C(0xa0761d6478bd642f);
    const __uint128_t product = (__uint128_t)*state * (*state ^ UINT64_C(0xe7037ed1a0b428db));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

uint64_t test_random_below(uint64_t *state, uint64_t bound)
{
    return (uint64_t)(((__uint128_t)test_random(state) * bound) >> 64);
}

static void set_up(void)
{
    context = (tc_context){.fs = &system_fs, .threads = 2};
    test_context = &context;
    test_error = (tc_error){0};
    test_set_memory_limit(ROOMY_LIMIT);
}

static void tear_down(void)
{
    const size_t leaked = tc_memory_used(context.memory);
    CU_ASSERT_EQUAL(leaked, 0);
    if (leaked == 0)
        tc_memory_destroy(context.memory);
}

/* An argument runs only the tests whose names contain it. */
int main(int argc, char **argv)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    CU_pSuite suite = CU_add_suite_with_setup_and_teardown(argv[0], NULL, NULL, set_up, tear_down);
    for (size_t i = 0; i < test_count; i++)
        if (argc < 2 || strstr(tests[i].name, argv[1]))
            CU_add_test(suite, tests[i].name, tests[i].run);

    CU_basic_set_mode(CU_BRM_VERBOSE);
    /* The run's own result does not count failed assertions. */
    const bool passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_tests_run() > 0 &&
                        CU_get_number_of_failure_records() == 0;
    CU_cleanup_registry();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
