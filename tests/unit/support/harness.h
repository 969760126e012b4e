/* Unit tests on CUnit. A test program lists its tests with TEST; the harness has main. */
#pragma once
#include <CUnit/CUnit.h>

#include "base/context.h"

/* Fresh for each test: two threads and a roomy budget, which must be empty again at the end. */
extern tc_context *test_context;
extern tc_error test_error;

void test_register(const char *name, void (*run)(void));

#define TEST(name)                                                 \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(#name, name);                                \
    }                                                              \
    static void name(void)

_Noreturn void test_stop(const char *what, const char *file, unsigned line);

/* Unlike CUnit's fatal assertions, these are known to static analysis not to return. */
#define REQUIRE(condition)                                                                      \
    ((condition)                                                                                \
         ? (void)CU_assertImplementation(CU_TRUE, __LINE__, #condition, __FILE__, "", CU_FALSE) \
         : test_stop(#condition, __FILE__, __LINE__))
/* For a call that reports into test_error. */
#define REQUIRE_OK(call) REQUIRE((call) == TC_OK)

/* Gives test_context another budget; nothing may be allocated yet. */
void test_set_memory_limit(size_t limit);

/* A seeded generator that gives the same numbers everywhere. */
uint64_t test_random(uint64_t *state);
/* In [0, bound). */
uint64_t test_random_below(uint64_t *state, uint64_t bound);
