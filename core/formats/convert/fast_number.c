/* Division by a power of ten as a multiplication, after Lemire's "Number Parsing at a Gigabyte per
 * Second", for the few powers that decimals without an exponent need. */
#include "formats/convert/fast_number.h"

/* 5^scale lies in (2^(bits - 1), 2^bits], so 2^(63 + bits) / 5^scale fills exactly 64 bits. */
#define BITS(power) (64 - __builtin_clzll((power)*UINT64_C(2) - 1) - 1)
#define ENTRY(power)                                                              \
    {                                                                             \
        (uint64_t)(((__uint128_t)1 << (63 + BITS(power))) / (power)), BITS(power) \
    }
#define FOUR_FROM(power) ENTRY(power), ENTRY((power)*5), ENTRY((power)*25), ENTRY((power)*125)

static const struct {
    uint64_t reciprocal; /* rounded down */
    int bits;
} fifths[] = {
    FOUR_FROM(UINT64_C(1)),
    FOUR_FROM(UINT64_C(625)),
    FOUR_FROM(UINT64_C(390625)),
    FOUR_FROM(UINT64_C(244140625)),
    FOUR_FROM(UINT64_C(152587890625)),
    FOUR_FROM(UINT64_C(95367431640625)),
};

bool tc_scale_decimal(uint64_t digits, size_t scale, double *out)
{
    if (digits == 0 || scale >= TC_COUNT(fifths)) {
        *out = 0;
        return digits == 0;
    }
    const int zeros = __builtin_clzll(digits);
    uint64_t product = (uint64_t)((__uint128_t)(digits << zeros) * fifths[scale].reciprocal >> 64);
    const int short_by = (int)(~product >> 63);
    product <<= short_by;

    /* The true product is less than 4 above this one. 53 bits stay, and 11 are rounded off. */
    const uint64_t half = 1 << 10, rest = product & (2 * half - 1);
    if (rest + 4 > half && rest <= half)
        return false;
    const int exponent = 1023 + 64 - zeros - short_by - fifths[scale].bits - (int)scale;
    /* The mantissa's leading one, and any carry from rounding, add to the exponent. */
    const uint64_t bits = ((uint64_t)(exponent - 1) << 52) + (product >> 11) + (rest > half);
    memcpy(out, &bits, sizeof bits);
    return true;
}
