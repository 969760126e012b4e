/* The vector instructions that hot loops may use, chosen at run time. */
#pragma once
#include <stdbool.h>

typedef enum {
    TC_ISA_SCALAR,
    TC_ISA_AVX2,
    TC_ISA_AVX512, /* with VBMI2: Ice Lake, Zen 4 and later */
} tc_isa;

#ifdef __x86_64__
#define TC_TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,lzcnt,popcnt,pclmul")))
#define TC_TARGET_AVX512                                                                     \
    __attribute__((target("avx2,fma,bmi,bmi2,lzcnt,popcnt,pclmul,avx512f,avx512dq,avx512bw," \
                          "avx512vl,avx512vbmi2")))
#endif

/* The processor's best, capped by TERCET_ISA. */
tc_isa tc_isa_active(void);
const char *tc_isa_name(tc_isa isa);
bool tc_isa_from_name(const char *name, tc_isa *out);
