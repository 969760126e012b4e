/* Numbers of up to 24 characters. Each is loaded as one to three words that end where it does. */
#include "formats/convert/simd/cell_run.h"

#ifdef __x86_64__
#include "formats/convert/simd/lanes_avx2.h"

#define MOST_WORDS 3

typedef struct {
    tc_lanes is_plain, is_negative, has_leading_zero;
    tc_lanes eights[MOST_WORDS]; /* the value of each eight digits, the last first */
    tc_lanes scale;              /* the digits after the mark */
} numbers;

/* Cuts the last mark out by moving all before it up one byte. Another mark stays, as a flaw. */
TC_LANE_INLINE tc_lanes cut_mark(tc_lanes *digits, int words, char mark, tc_lanes *has_mark)
{
    tc_lanes after = tc_lanes_of(0);
    *has_mark = tc_lanes_of(0);
    for (int i = 0; i < words; i++) {
        const tc_lanes marks = _mm256_cmpeq_epi8(digits[i], _mm256_set1_epi8((char)(mark ^ '0'))) &
                               ~*has_mark & tc_lanes_of(TC_BYTES(0x80));
        *has_mark |= ~(marks == 0);
        const tc_lanes moves = (marks ^ _mm256_sub_epi64(marks, tc_lanes_of(1))) & *has_mark;
        tc_lanes moved = tc_lanes_up(digits[i], 8);
        if (i + 1 < words)
            moved |= tc_lanes_down(digits[i + 1], 56);
        digits[i] = _mm256_blendv_epi8(digits[i], moved, moves);
        after += ~moves & tc_lanes_of(TC_BYTES(1));
    }
    return _mm256_sad_epu8(after, tc_lanes_of(0)) & *has_mark;
}

/* `mark` is 0 for integers. */
TC_LANE_INLINE numbers read_numbers(const tc_lane_cells *cells, int words, char mark)
{
    numbers out;
    const tc_lanes head = tc_lanes_load(cells->starts, 0);
    out.is_negative = (head & 0xff) == '-';
    const tc_lanes length = cells->lengths + out.is_negative;
    out.has_leading_zero =
        ((_mm256_srlv_epi64(head, out.is_negative & 8) & 0xff) == '0') & (length > 1);
    out.is_plain = (length > 0) & (cells->lengths < 8 * words + 1);

    tc_lanes digits[MOST_WORDS], flaws = tc_lanes_of(0);
    for (int i = 0; i < words; i++)
        digits[i] =
            (tc_lanes_load(cells->ends, -8 * (ptrdiff_t)(i + 1)) ^ tc_lanes_of(TC_BYTES('0'))) &
            tc_lanes_bytes_from(8 * (i + 1) - length);
    if (mark) {
        tc_lanes has_mark;
        out.scale = cut_mark(digits, words, mark, &has_mark);
        flaws = has_mark & (out.scale == 0);
    }
    for (int i = 0; i < words; i++) {
        flaws |= tc_lanes_excess(digits[i], TC_BYTES(9));
        out.eights[i] = tc_lanes_digits_value(digits[i]);
    }
    out.is_plain &= flaws == 0;
    if (words == MOST_WORDS) /* below 2^63 */
        out.is_plain &= out.eights[2] < 922;
    return out;
}

TC_LANE_INLINE tc_lanes whole_value(const numbers *in, int words)
{
    if (words == 1)
        return in->eights[0];
    const tc_lanes low = tc_lanes_times(in->eights[1], 100000000) + in->eights[0];
    if (words == 2)
        return low;
    /* 10^16 is 5^7 * 5^9 * 2^16. */
    const tc_lanes high = tc_lanes_times(tc_lanes_times(in->eights[2], 78125), 1953125);
    return _mm256_add_epi64(tc_lanes_up(high, 16), low);
}

/* For values below 2^52, which fit the mantissa of 2^52 as they are. */
TC_LANE_INLINE __m256d as_doubles(tc_lanes values)
{
    const __m256d unit = _mm256_set1_pd(0x1p52);
    return _mm256_castsi256_pd(values | _mm256_castpd_si256(unit)) - unit;
}

/* Exact up to 10^22. The low halves of the first eight powers, as doubles, are zero. */
TC_LANE_INLINE __m256d power_of_ten(tc_lanes scale, int words)
{
    const tc_lanes high_halves = _mm256_setr_epi32(0x3ff00000, 0x40240000, 0x40590000, 0x408f4000,
                                                   0x40c38800, 0x40f86a00, 0x412e8480, 0x416312d0);
    __m256d power =
        _mm256_castsi256_pd(tc_lanes_up(_mm256_permutevar8x32_epi32(high_halves, scale), 32));
    for (int i = 1; i < words; i++)
        power = _mm256_blendv_pd(power, power * 1e8, _mm256_castsi256_pd(scale > 8 * i - 1));
    return power;
}

/* Divides 64 bits, held as a sum of two doubles, and corrects the quotient by its remainder. The
 * correction is off by less than 2^-50 of itself, so the rounding is right where a slightly
 * smaller and a slightly larger one agree on it. */
TC_LANE_INLINE __m256d divide_long(tc_lanes digits, __m256d power, tc_lanes *is_plain)
{
    const __m256d top = as_doubles(tc_lanes_down(digits, 32)) * 0x1p32;
    const __m256d bottom = as_doubles(digits & UINT32_MAX);
    const __m256d rounded = top + bottom, lost = (top - rounded) + bottom;
    const __m256d quotient = rounded / power;
    const __m256d correction = (_mm256_fnmadd_pd(quotient, power, rounded) + lost) / power;
    const __m256d result = _mm256_fmadd_pd(correction, _mm256_set1_pd(1 - 0x1p-40), quotient);
    *is_plain &= result == _mm256_fmadd_pd(correction, _mm256_set1_pd(1 + 0x1p-40), quotient);
    return result;
}

TC_LANE_INLINE tc_lanes double_bits(numbers *in, int words)
{
    const __m256d power = power_of_ten(in->scale, words);
    __m256d value = as_doubles(in->eights[0]);
    if (words == MOST_WORDS) {
        in->is_plain &= in->scale < 23;
        value = divide_long(whole_value(in, words), power, &in->is_plain);
    } else {
        /* One rounding: with a mark there are at most 15 digits, and without it the power is 1. */
        if (words == 2)
            value += as_doubles(in->eights[1]) * 1e8;
        value /= power;
    }
    return _mm256_castpd_si256(value) | tc_lanes_up(in->is_negative, 63);
}

/* Goes on from cell *at until one needs more words. */
TC_LANE_INLINE uint64_t run_words(const tc_cell_run *run, size_t *at, int words, char mark)
{
    uint64_t converted = 0;
    for (; *at + TC_LANES <= run->count; *at += TC_LANES) {
        const tc_lane_cells cells = tc_lanes_find(run, *at);
        if (words < MOST_WORDS && tc_lanes_set(cells.lengths > 8 * words))
            break;
        numbers found = read_numbers(&cells, words, mark);
        if (mark) {
            tc_lanes_store(run->out, *at, double_bits(&found, words));
        } else {
            found.is_plain &= ~found.has_leading_zero;
            tc_lanes_store(run->out, *at,
                           _mm256_sub_epi64(whole_value(&found, words) ^ found.is_negative,
                                            found.is_negative));
        }
        converted |= tc_lanes_set(found.is_plain) << *at;
    }
    return converted;
}

TC_LANE_INLINE uint64_t run_numbers(tc_cell_run run, char mark)
{
    /* The loads must not begin before the text. */
    size_t at = 0;
    while (at < run.count && run.marks[at * run.stride] < 8 * (MOST_WORDS + 1))
        at++;
    uint64_t converted = run_words(&run, &at, 1, mark);
    converted |= run_words(&run, &at, 2, mark);
    return converted | run_words(&run, &at, 3, mark);
}

TC_TARGET_AVX2 uint64_t tc_run_doubles_avx2(const tc_cell_run *run, char decimal)
{
    return run_numbers(*run, decimal == ',' ? ',' : '.');
}

TC_TARGET_AVX2 uint64_t tc_run_integers_avx2(const tc_cell_run *run)
{
    return run_numbers(*run, 0);
}
#endif
