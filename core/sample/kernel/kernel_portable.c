/* Two lanes, which the compiler maps to SSE2, to NEON or to plain instructions. */
#include <string.h>

#include "sample/kernel/kernel.h"

#define KERNEL tc_kernel_portable
#define TARGET
#define LANES 2

typedef double reals __attribute__((vector_size(16)));
typedef uint64_t words __attribute__((vector_size(16)));

static inline words load_some(const void *address, size_t count)
{
    uint64_t first = 0;
    if (count > 0)
        memcpy(&first, address, sizeof first);
    return (words){first, 0};
}

static inline reals lesser(reals a, reals b)
{
    reals x;
    for (int i = 0; i < LANES; i++)
        x[i] = a[i] < b[i] ? a[i] : b[i];
    return x;
}

static inline reals greater(reals a, reals b)
{
    reals x;
    for (int i = 0; i < LANES; i++)
        x[i] = a[i] > b[i] ? a[i] : b[i];
    return x;
}

static inline reals multiply_add(reals a, reals b, reals c)
{
    return a * b + c;
}

static inline unsigned equal_bits(reals a, reals b)
{
    return (unsigned)(a[0] == b[0]) | (unsigned)(a[1] == b[1]) << 1;
}

static inline unsigned at_least_bits(reals a, reals b)
{
    return (unsigned)(a[0] >= b[0]) | (unsigned)(a[1] >= b[1]) << 1;
}

static inline unsigned zero_bits(words x)
{
    return (unsigned)(x[0] == 0) | (unsigned)(x[1] == 0) << 1;
}

static inline reals swap_lanes(reals x, int distance)
{
    return (reals){x[distance], x[0]};
}

#include "sample/kernel/kernel_loops.h"
