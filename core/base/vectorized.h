/* Plain loops that the compiler vectorises once for each instruction set. */
#pragma once
#include "base/isa.h"

/* Begins the definition of a static function without a result, whose body follows. */
#ifdef __x86_64__
#define TC_VECTORIZED(name, parameters, arguments)                            \
    __attribute__((always_inline)) static inline void name##_body parameters; \
    TC_TARGET_AVX2 static void name##_avx2 parameters                         \
    {                                                                         \
        name##_body arguments;                                                \
    }                                                                         \
    static void name parameters                                               \
    {                                                                         \
        if (tc_isa_active() >= TC_ISA_AVX2)                                   \
            name##_avx2 arguments;                                            \
        else                                                                  \
            name##_body arguments;                                            \
    }                                                                         \
    static inline void name##_body parameters
#else
#define TC_VECTORIZED(name, parameters, arguments) static void name parameters
#endif
