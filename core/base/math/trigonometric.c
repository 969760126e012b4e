/* The trigonometric functions of base/math/elementary.h, and their inverses. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/math/double_double.h"
#include "base/math/elementary.h"

#define STEPS 64
/* Below it, the sine, the tangent and their inverses round to their argument. */
#define TINY 0x1p-30

typedef struct {
    tc_dd sine, cosine;
} rotation;

static const tc_dd half_pi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
/* 2/pi, with the binary point after the first word. */
static const uint64_t two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

/* Both at i / STEPS. */
static rotation rotations[STEPS + 1];
static tc_dd arctangents[STEPS + 1];

static void fill_tables(void)
{
    rotation step = {tc_dd_of(0), tc_dd_of(1)};
    rotations[0] = step;
    tc_dd term = tc_dd_of(1);
    for (int n = 1; fabs(term.high) > 0x1p-110; n++) {
        term = tc_dd_divide(term, tc_dd_of(n % 2 ? n * STEPS : -n * STEPS));
        tc_dd *sum = n % 2 ? &step.sine : &step.cosine;
        *sum = tc_dd_add(*sum, term);
    }
    for (int i = 0; i < STEPS; i++) {
        const rotation last = rotations[i];
        rotations[i + 1].sine = tc_dd_add(tc_dd_multiply(last.sine, step.cosine),
                                          tc_dd_multiply(last.cosine, step.sine));
        rotations[i + 1].cosine = tc_dd_subtract(tc_dd_multiply(last.cosine, step.cosine),
                                                 tc_dd_multiply(last.sine, step.sine));
        /* atan a - atan b = atan((a - b) / (1 + a b)) */
        const tc_dd u = tc_dd_divide(tc_dd_of(STEPS), tc_dd_of(STEPS * STEPS + i * (i + 1)));
        arctangents[i + 1] =
            tc_dd_add(arctangents[i], tc_dd_odd_series(u, tc_dd_negate(tc_dd_multiply(u, u))));
    }
}

static void need_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

static uint64_t two_over_pi_from(int bit)
{
    const uint64_t *word = &two_over_pi[bit / 64];
    return (uint64_t)((((__uint128_t)word[0] << 64 | word[1]) << bit % 64) >> 64);
}

/* Payne and Hanek's reduction: x = quarters pi/2 + *rest, give or take whole turns, with *rest
 * within pi/4 of 0. x is an integer times a power of two, so only 192 bits of 2/pi matter: earlier
 * ones add whole turns, and later ones too little. x is finite and not negative. */
static unsigned reduce(double x, tc_dd *rest)
{
    *rest = tc_dd_of(x);
    if (x <= M_PI_4)
        return 0;
    int exponent;
    const uint64_t digits = (uint64_t)(int64_t)(frexp(x, &exponent) * 0x1p53);
    /* Times 2^(exponent - 53), this bit is worth two quarters. */
    const int first = exponent - 53 + 62;
    const __uint128_t low = (__uint128_t)digits * two_over_pi_from(first + 128);
    const __uint128_t turn =
        digits * ((__uint128_t)two_over_pi_from(first) << 64 | two_over_pi_from(first + 64)) +
        (low >> 64);
    /* Read with a sign, the fraction counts from the nearest quarter. */
    const __int128_t fraction = (__int128_t)(turn << 2 | (uint64_t)low >> 62);
    const int64_t mask = (INT64_C(1) << 43) - 1;
    const tc_dd leading = tc_dd_sum((double)(int64_t)(fraction >> 86) * 0x1p-42,
                                    (double)((int64_t)(fraction >> 43) & mask) * 0x1p-85);
    const double trailing = (double)((int64_t)fraction & mask) * 0x1p-128;
    *rest = tc_dd_multiply(tc_dd_add(leading, tc_dd_of(trailing)), half_pi);
    return (unsigned)(turn >> 126) + (fraction < 0);
}

/* An angle as quarter turns, a table's entry, and a small angle d. */
typedef struct {
    unsigned quarters;
    rotation tabled;
    tc_dd d;
    double sine_tail, cosine_tail; /* sin d - d, and cos d - 1 */
} angle;

static angle take_apart(double x)
{
    need_tables();
    tc_dd rest;
    angle out = {.quarters = reduce(fabs(x), &rest)};
    if (x < 0) {
        out.quarters = -out.quarters;
        rest = tc_dd_negate(rest);
    }
    const double step = rint(rest.high * STEPS);
    out.tabled = rotations[(int)fabs(step)];
    if (step < 0)
        out.tabled.sine = tc_dd_negate(out.tabled.sine);
    out.d = tc_dd_sum(rest.high - step / STEPS, rest.low);
    const double d = out.d.high, q = d * d;
    out.sine_tail = d * q * (-1. / 6 + q * (1. / 120 - q / 5040));
    out.cosine_tail = q * (-1. / 2 + q * (1. / 24 - q / 720)) - d * out.d.low;
    return out;
}

/* The sine of the angle and so many more quarter turns: one more gives the cosine. */
static tc_dd sine_of(const angle *x, unsigned more_quarters)
{
    const unsigned quarters = x->quarters + more_quarters;
    const tc_dd value = quarters & 1 ? x->tabled.cosine : x->tabled.sine;
    const tc_dd slope = quarters & 1 ? tc_dd_negate(x->tabled.sine) : x->tabled.cosine;
    const tc_dd linear = tc_dd_add(value, tc_dd_multiply(slope, x->d));
    const tc_dd sum = tc_dd_normalize(
        linear.high, linear.low + (value.high * x->cosine_tail + slope.high * x->sine_tail));
    return quarters & 2 ? tc_dd_negate(sum) : sum;
}

double tc_sin(double x)
{
    if (!isfinite(x))
        return NAN;
    const angle parts = take_apart(x);
    return fabs(x) < TINY ? x : sine_of(&parts, 0).high;
}

double tc_cos(double x)
{
    if (!isfinite(x))
        return NAN;
    const angle parts = take_apart(x);
    return sine_of(&parts, 1).high;
}

void tc_sincos(double x, double *sine, double *cosine)
{
    *sine = *cosine = NAN;
    if (!isfinite(x))
        return;
    const angle parts = take_apart(x);
    *sine = fabs(x) < TINY ? x : sine_of(&parts, 0).high;
    *cosine = sine_of(&parts, 1).high;
}

double tc_tan(double x)
{
    if (!isfinite(x))
        return NAN;
    const angle parts = take_apart(x);
    return fabs(x) < TINY ? x : tc_dd_divide(sine_of(&parts, 0), sine_of(&parts, 1)).high;
}

/* For t from 0 to 1. */
static tc_dd arctangent_of(tc_dd t)
{
    need_tables();
    const int step = (int)rint(t.high * STEPS);
    const tc_dd c = tc_dd_of((double)step / STEPS);
    const tc_dd u =
        tc_dd_divide(tc_dd_subtract(t, c), tc_dd_add(tc_dd_of(1), tc_dd_multiply(t, c)));
    const double q = u.high * u.high;
    const double tail = u.high * q * (-1. / 3 + q * (1. / 5 + q * (-1. / 7 + q / 9)));
    return tc_dd_add(arctangents[step], tc_dd_normalize(u.high, u.low - q * u.low + tail));
}

/* The direction of (x, y), or of (-x, y) if `is_left`. Neither is negative, nor both 0. */
static double direction(tc_dd y, tc_dd x, bool is_left)
{
    const bool is_steep = y.high > x.high;
    tc_dd turned = arctangent_of(is_steep ? tc_dd_divide(x, y) : tc_dd_divide(y, x));
    if (is_steep)
        turned = tc_dd_subtract(half_pi, turned);
    return is_left ? tc_dd_subtract(tc_dd_add(half_pi, half_pi), turned).high : turned.high;
}

/* sqrt(1 - x^2) */
static tc_dd other_leg(double x)
{
    return tc_dd_sqrt(tc_dd_multiply(tc_dd_sum(1, -x), tc_dd_sum(1, x)));
}

double tc_asin(double x)
{
    if (!(fabs(x) <= 1))
        return NAN;
    return fabs(x) < TINY ? x : copysign(direction(tc_dd_of(fabs(x)), other_leg(x), false), x);
}

double tc_acos(double x)
{
    return fabs(x) <= 1 ? direction(other_leg(x), tc_dd_of(fabs(x)), x < 0) : NAN;
}

double tc_atan(double x)
{
    return tc_atan2(x, 1);
}

double tc_atan2(double y, double x)
{
    if (isnan(x) || isnan(y))
        return NAN;
    double up = fabs(y), across = fabs(x);
    if (isinf(up) || isinf(across)) {
        up = isinf(up) ? 1 : 0;
        across = isinf(across) ? 1 : 0;
    } else if (up == 0) {
        across = 1;
    }
    if (!signbit(x) && up < across * (TINY * TINY))
        return copysign(up / across, y);
    const double size = up + across;
    const double scale = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
    return copysign(direction(tc_dd_of(up * scale), tc_dd_of(across * scale), signbit(x)), y);
}
