#include "base/isa.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"

static const char *const names[] = {"scalar", "avx2", "avx512"};

static tc_isa active;
static pthread_once_t active_once = PTHREAD_ONCE_INIT;

static tc_isa best_supported(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("pclmul"))
        return TC_ISA_SCALAR;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512vbmi2"))
        return TC_ISA_AVX2;
    return TC_ISA_AVX512;
#else
    return TC_ISA_SCALAR;
#endif
}

static void choose(void)
{
    const char *name = getenv("TERCET_ISA");
    tc_isa cap;
    active = best_supported();
    if (name && tc_isa_from_name(name, &cap) && cap < active)
        active = cap;
}

tc_isa tc_isa_active(void)
{
    pthread_once(&active_once, choose);
    return active;
}

const char *tc_isa_name(tc_isa isa)
{
    return names[isa];
}

bool tc_isa_from_name(const char *name, tc_isa *out)
{
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *out = (tc_isa)i;
            return true;
        }
    }
    return false;
}
