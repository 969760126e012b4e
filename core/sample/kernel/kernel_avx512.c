#include "sample/kernel/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL tc_kernel_avx512
#define TARGET TC_TARGET_AVX512
#define LANES 8

typedef double reals __attribute__((vector_size(64)));
typedef uint64_t words __attribute__((vector_size(64)));

TARGET static inline words load_some(const void *address, size_t count)
{
    return (words)_mm512_maskz_loadu_epi64((__mmask8)((1U << count) - 1), address);
}

TARGET static inline reals lesser(reals a, reals b)
{
    return _mm512_min_pd(a, b);
}

TARGET static inline reals greater(reals a, reals b)
{
    return _mm512_max_pd(a, b);
}

TARGET static inline reals multiply_add(reals a, reals b, reals c)
{
    return _mm512_fmadd_pd(a, b, c);
}

TARGET static inline unsigned equal_bits(reals a, reals b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ);
}

TARGET static inline unsigned at_least_bits(reals a, reals b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ);
}

TARGET static inline unsigned zero_bits(words x)
{
    return _mm512_testn_epi64_mask((__m512i)x, (__m512i)x);
}

TARGET static inline reals swap_lanes(reals x, int distance)
{
    if (distance == 4)
        return _mm512_shuffle_f64x2(x, x, 0x4e);
    return distance == 2 ? _mm512_permutex_pd(x, 0x4e) : _mm512_permute_pd(x, 0x55);
}

#include "sample/kernel/kernel_loops.h"
#endif
