/* Double-double arithmetic (T. J. Dekker, 1971): a number of about 104 bits, kept as the sum of two
 * doubles. It needs no fused multiply-add. Callers stay clear of overflow and underflow. */
#pragma once
#include <math.h>

typedef struct {
    double high; /* the sum, rounded */
    double low;
} tc_dd;

static inline tc_dd tc_dd_of(double value)
{
    return (tc_dd){value, 0};
}

static inline tc_dd tc_dd_negate(tc_dd a)
{
    return (tc_dd){-a.high, -a.low};
}

/* Exact if |large| >= |small|. */
static inline tc_dd tc_dd_normalize(double large, double small)
{
    const double sum = large + small;
    return (tc_dd){sum, small - (sum - large)};
}

/* Exact. */
static inline tc_dd tc_dd_sum(double a, double b)
{
    const double sum = a + b, from_b = sum - a;
    return (tc_dd){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* Into halves of 26 bits, whose products are exact. */
static inline tc_dd tc_dd_split(double value)
{
    const double spread = value * (0x1p27 + 1), high = spread - (spread - value);
    return (tc_dd){high, value - high};
}

/* Exact. */
static inline tc_dd tc_dd_product(double a, double b)
{
    const tc_dd x = tc_dd_split(a), y = tc_dd_split(b);
    const double product = a * b;
    return (tc_dd){product,
                   x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

static inline tc_dd tc_dd_add(tc_dd a, tc_dd b)
{
    const tc_dd sum = tc_dd_sum(a.high, b.high);
    return tc_dd_normalize(sum.high, sum.low + (a.low + b.low));
}

static inline tc_dd tc_dd_subtract(tc_dd a, tc_dd b)
{
    return tc_dd_add(a, tc_dd_negate(b));
}

static inline tc_dd tc_dd_multiply(tc_dd a, tc_dd b)
{
    const tc_dd product = tc_dd_product(a.high, b.high);
    return tc_dd_normalize(product.high, product.low + (a.high * b.low + a.low * b.high));
}

static inline tc_dd tc_dd_divide(tc_dd a, tc_dd b)
{
    const double quotient = a.high / b.high;
    const tc_dd back = tc_dd_product(quotient, b.high);
    const double rest = a.high - back.high - back.low + a.low - quotient * b.low;
    return tc_dd_normalize(quotient, rest / b.high);
}

static inline tc_dd tc_dd_sqrt(tc_dd a)
{
    if (a.high == 0)
        return a;
    const double root = sqrt(a.high);
    const tc_dd back = tc_dd_product(root, root);
    return tc_dd_normalize(root, (a.high - back.high - back.low + a.low) / (2 * root));
}

/* x + q x/3 + q^2 x/5 + ..., which is atanh(x) for q = x^2 and atan(x) for q = -x^2. Slow; it is
 * for filling tables. */
static inline tc_dd tc_dd_odd_series(tc_dd x, tc_dd q)
{
    tc_dd sum = x;
    for (int n = 3; fabs(x.high) > 0x1p-100; n += 2) {
        x = tc_dd_multiply(x, q);
        sum = tc_dd_add(sum, tc_dd_divide(x, tc_dd_of(n)));
    }
    return sum;
}
