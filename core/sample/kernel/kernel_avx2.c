#include "sample/kernel/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL tc_kernel_avx2
#define TARGET TC_TARGET_AVX2
#define LANES 4

typedef double reals __attribute__((vector_size(32)));
typedef uint64_t words __attribute__((vector_size(32)));

TARGET static inline words load_some(const void *address, size_t count)
{
    const __m256i wanted =
        _mm256_cmpgt_epi64(_mm256_set1_epi64x((int64_t)count), _mm256_setr_epi64x(0, 1, 2, 3));
    return (words)_mm256_maskload_epi64(address, wanted);
}

TARGET static inline reals lesser(reals a, reals b)
{
    return _mm256_min_pd(a, b);
}

TARGET static inline reals greater(reals a, reals b)
{
    return _mm256_max_pd(a, b);
}

TARGET static inline reals multiply_add(reals a, reals b, reals c)
{
    return _mm256_fmadd_pd(a, b, c);
}

TARGET static inline unsigned equal_bits(reals a, reals b)
{
    return (unsigned)_mm256_movemask_pd((reals)(a == b));
}

TARGET static inline unsigned at_least_bits(reals a, reals b)
{
    return (unsigned)_mm256_movemask_pd((reals)(a >= b));
}

TARGET static inline unsigned zero_bits(words x)
{
    return (unsigned)_mm256_movemask_pd((reals)(x == 0));
}

TARGET static inline reals swap_lanes(reals x, int distance)
{
    return distance == 2 ? _mm256_permute2f128_pd(x, x, 1) : _mm256_permute_pd(x, 5);
}

#include "sample/kernel/kernel_loops.h"
#endif
