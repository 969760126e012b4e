/* The exponentials, logarithms, powers and roots of base/math/elementary.h. */
#include <pthread.h>
#include <stdbool.h>

#include "base/math/double_double.h"
#include "base/math/elementary.h"

#define EXP_STEPS 64
#define LOG_STEPS 128
/* Logarithms are tabled from 3/4 to 3/2, so that nothing cancels near 1. */
#define FIRST_LOG_STEP (LOG_STEPS * 3 / 4)
/* Beyond it, e^x is infinite or 0. */
#define EXP_LIMIT 750
#define MOST_MULTIPLIED_POWER 64

static const tc_dd ln_2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

static tc_dd powers_of_two[EXP_STEPS];       /* 2^(i / EXP_STEPS) */
static tc_dd logarithms[FIRST_LOG_STEP + 1]; /* ln((FIRST_LOG_STEP + i) / LOG_STEPS) */

static void fill_tables(void)
{
    tc_dd step = tc_dd_of(2);
    for (int root = 1; root < EXP_STEPS; root *= 2)
        step = tc_dd_sqrt(step);
    powers_of_two[0] = tc_dd_of(1);
    for (int i = 1; i < EXP_STEPS; i++)
        powers_of_two[i] = tc_dd_multiply(powers_of_two[i - 1], step);
    for (int i = 0; i <= FIRST_LOG_STEP; i++) {
        const int at = FIRST_LOG_STEP + i;
        const tc_dd s = tc_dd_divide(tc_dd_of(at - LOG_STEPS), tc_dd_of(at + LOG_STEPS));
        const tc_dd half = tc_dd_odd_series(s, tc_dd_multiply(s, s));
        logarithms[i] = tc_dd_add(half, half);
    }
}

static void need_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

/* e^x = 2^(k / EXP_STEPS) e^r */
static double exp_of(tc_dd x)
{
    if (fabs(x.high) > EXP_LIMIT)
        return x.high > 0 ? INFINITY : 0;
    need_tables();
    const int k = (int)rint(x.high * (EXP_STEPS / M_LN2)), step = k & (EXP_STEPS - 1);
    const tc_dd rest = tc_dd_subtract(x, tc_dd_multiply(ln_2, tc_dd_of((double)k / EXP_STEPS)));
    const double r = rest.high;
    const double tail =
        r * r *
        (1. / 2 + r * (1. / 6 + r * (1. / 24 + r * (1. / 120 + r * (1. / 720 + r / 5040)))));
    const tc_dd growth = tc_dd_normalize(r, rest.low + r * rest.low + tail);
    const tc_dd power = powers_of_two[step];
    return ldexp(tc_dd_add(power, tc_dd_multiply(power, growth)).high, (k - step) / EXP_STEPS);
}

/* ln(2^e m) = e ln 2 + ln c + 2 atanh((m - c) / (m + c)), for a positive, finite argument. */
static tc_dd log_of(double x)
{
    need_tables();
    int e;
    double m = frexp(x, &e);
    if (m < 0.75) {
        m *= 2;
        e--;
    }
    const int step = (int)(m * LOG_STEPS + 0.5);
    const double c = (double)step / LOG_STEPS;
    const tc_dd s = tc_dd_divide(tc_dd_of(m - c), tc_dd_sum(m, c));
    const double q = s.high * s.high;
    const double tail = s.high * q * (1. / 3 + q * (1. / 5 + q * (1. / 7 + q / 9)));
    const tc_dd tabled =
        tc_dd_add(tc_dd_multiply(ln_2, tc_dd_of(e)), logarithms[step - FIRST_LOG_STEP]);
    return tc_dd_add(tabled, tc_dd_normalize(2 * s.high, 2 * (s.low + q * s.low + tail)));
}

static bool has_finite_log(double x)
{
    return x > 0 && x < INFINITY;
}

double tc_exp(double x)
{
    return isnan(x) ? x : exp_of(tc_dd_of(x));
}

double tc_log(double x)
{
    if (has_finite_log(x))
        return log_of(x).high;
    return x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

double tc_log10(double x)
{
    static const tc_dd log10_e = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
    return has_finite_log(x) ? tc_dd_multiply(log_of(x), log10_e).high : tc_log(x);
}

/* Small whole powers often lie just halfway between two doubles. Multiplying finds those exactly.
 */
static double multiply_out(double base, int exponent)
{
    int scale;
    tc_dd factor = tc_dd_of(frexp(base, &scale)), product = tc_dd_of(1);
    for (int left = exponent; left > 0; left /= 2) {
        if (left % 2)
            product = tc_dd_multiply(product, factor);
        factor = tc_dd_multiply(factor, factor);
    }
    return ldexp(product.high, scale * exponent);
}

/* The base is not negative, the exponent is not 0, and neither is NaN. */
static double unsigned_power(double base, double exponent)
{
    if (base == 1)
        return 1;
    /* With such an exponent even the neighbours of 1 leave the range. */
    if (!has_finite_log(base) || fabs(exponent) > 0x1p64)
        return (base > 1) == (exponent > 0) ? INFINITY : 0;
    if (exponent == 2)
        return base * base;
    if (exponent == 0.5)
        return sqrt(base);
    if (exponent > 0 && exponent <= MOST_MULTIPLIED_POWER && exponent == rint(exponent))
        return multiply_out(base, (int)exponent);
    return exp_of(tc_dd_multiply(log_of(base), tc_dd_of(exponent)));
}

double tc_pow(double base, double exponent)
{
    if (exponent == 0 || base == 1)
        return 1;
    const bool is_whole = exponent == rint(exponent);
    if (isnan(base) || isnan(exponent) || (has_finite_log(-base) && !is_whole))
        return NAN;
    const double size = unsigned_power(fabs(base), exponent);
    return signbit(base) && is_whole && exponent / 2 != rint(exponent / 2) ? -size : size;
}

double tc_cbrt(double x)
{
    if (!has_finite_log(fabs(x)))
        return x;
    return copysign(exp_of(tc_dd_divide(log_of(fabs(x)), tc_dd_of(3))), x);
}

double tc_hypot(double x, double y)
{
    if (!isfinite(x) || !isfinite(y))
        return isinf(x) || isinf(y) ? INFINITY : NAN;
    const double size = fabs(x) + fabs(y);
    const double scale = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
    x *= scale;
    y *= scale;
    return tc_dd_sqrt(tc_dd_add(tc_dd_product(x, x), tc_dd_product(y, y))).high / scale;
}
