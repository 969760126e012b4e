#include "data/numeric/exact_sum.h"

#include <float.h>
#include <gmp.h>
#include <math.h>

#include "harness.h"

static double sum_of(const double *terms, size_t count)
{
    tc_exact_sum sum = {0};
    for (size_t i = 0; i < count; i++)
        tc_exact_sum_add(&sum, terms[i]);
    return tc_exact_sum_round(&sum);
}

#define SUM(...) sum_of((double[]){__VA_ARGS__}, TC_COUNT(((double[]){__VA_ARGS__})))

TEST(rounds_once_with_ties_to_even)
{
    REQUIRE(SUM(1e308, 1, -1e308) == 1);
    REQUIRE(SUM(DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX);
    REQUIRE(SUM(1, 0x1p-53) == 1);
    REQUIRE(SUM(1, 0x1p-53, 5e-324) == 1 + 0x1p-52);
    REQUIRE(SUM(-1, -0x1p-52, -0x1p-53) == -1 - 0x1p-51);
    REQUIRE(SUM(5e-324, 5e-324) == 1e-323);
    REQUIRE(SUM(-0.5, 0.5) == 0 && !signbit(SUM(-0.5, 0.5)));
}

TEST(follows_ieee_beyond_the_finite)
{
    REQUIRE(SUM(DBL_MAX, DBL_MAX) == INFINITY);
    REQUIRE(SUM(1, -INFINITY) == -INFINITY);
    REQUIRE(isnan(SUM(INFINITY, -INFINITY)));
    REQUIRE(isnan(SUM(1, NAN)));
}

static void distance(mpq_t out, const mpq_t truth, double value)
{
    mpq_set_d(out, value);
    mpq_sub(out, out, truth);
    mpq_abs(out, out);
}

static bool is_nearest(double value, const mpq_t truth)
{
    mpq_t own, below, above;
    mpq_inits(own, below, above, NULL);
    distance(own, truth, value);
    distance(below, truth, nextafter(value, -INFINITY));
    distance(above, truth, nextafter(value, INFINITY));
    const bool is_best = mpq_cmp(own, below) <= 0 && mpq_cmp(own, above) <= 0;
    mpq_clears(own, below, above, NULL);
    return is_best;
}

TEST(merged_sums_and_multiples_match_rationals)
{
    uint64_t seed = 1;
    mpq_t truth, term;
    mpq_inits(truth, term, NULL);
    for (int round = 0; round < 2000; round++) {
        tc_exact_sum sum = {0}, multiple = {0};
        const uint64_t spread = 1 + test_random_below(&seed, round % 2 ? 1900 : 60);
        mpq_set_si(truth, 0, 1);
        for (int i = 0; i < 20; i++) {
            const int exponent = (int)test_random_below(&seed, spread) - (round % 2 ? 1130 : 60);
            const double value = ldexp((double)(int64_t)test_random(&seed), exponent);
            tc_exact_sum_add(&sum, value);
            mpq_set_d(term, value);
            mpq_add(truth, truth, term);
        }
        REQUIRE(is_nearest(tc_exact_sum_round(&sum), truth));

        const int64_t factor = (int64_t)test_random(&seed);
        tc_exact_sum_add_multiple(&multiple, &sum, (__int128_t)factor * (INT64_C(1) << 40));
        mpq_set_si(term, factor, 1);
        mpq_mul(truth, truth, term);
        mpq_mul_2exp(truth, truth, 40);
        REQUIRE(is_nearest(tc_exact_sum_round(&multiple), truth));
        REQUIRE(tc_exact_sum_compare_sizes(&multiple, &sum) == (mpq_sgn(truth) != 0));
    }
    mpq_clears(truth, term, NULL);
}

TEST(carries_before_a_digit_overflows)
{
    tc_exact_sum sum = {0};
    tc_exact_sum_add(&sum, -0.1);
    for (int doubling = 1; doubling <= 64; doubling++) {
        /* Stands for adding every term so far once more. */
        for (uint32_t at = sum.low; at < sum.high; at++)
            sum.digits[at] *= 2;
        sum.load *= 2;
        tc_exact_sum_add(&sum, 1);
        tc_exact_sum_add(&sum, -1);
        REQUIRE(tc_exact_sum_round(&sum) == ldexp(-0.1, doubling));
    }
}
