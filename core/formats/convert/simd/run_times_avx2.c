/* The times of fast_time.h that have a 24-hour clock and a date of at most two words. */
#include "formats/convert/simd/cell_run.h"

#ifdef __x86_64__
#include "formats/convert/simd/lanes_avx2.h"

/* The largest value of each byte of "hh:mm:ss", "yyyy-mm-" and ".ffffff", less its template. */
#define CLOCK_LIMITS UINT64_C(0x0905000905000902)
#define MONTH_LIMITS UINT64_C(0x0009010009090909)
#define FRACTION_LIMITS (TC_BYTES(9) << 8)
/* From 1 March of the year 0 to 1 January 1970, counting both. */
#define EPOCH_DAY 719469

/* Each of these adds to *flaws in the lanes that it cannot read. */

TC_LANE_INLINE tc_lanes clock_seconds(tc_lanes text, uint64_t mask, tc_lanes *flaws)
{
    const tc_lanes digits = (text ^ tc_lanes_of(tc_load_word("00:00:00"))) & tc_lanes_of(mask);
    /* The minutes' digits lie in different pairs of bytes, and count in tens of seconds. */
    const tc_lanes pairs = _mm256_maddubs_epi16(digits, tc_lanes_of(UINT64_C(0x010a00063c00010a)));
    const tc_lanes halves = _mm256_madd_epi16(pairs, tc_lanes_of(UINT64_C(0x0001000a000a0e10)));
    const tc_lanes seconds = (halves & UINT32_MAX) + tc_lanes_down(halves, 32);
    *flaws |= tc_lanes_excess(digits, CLOCK_LIMITS) | (seconds > TC_SECONDS_PER_DAY - 1);
    return seconds;
}

/* The days since 1970. Years count from March, so that a leap day ends one; that day is left. */
TC_LANE_INLINE tc_lanes iso_days(const tc_lanes text[2], tc_lanes *flaws)
{
    const tc_lanes digits = text[0] ^ tc_lanes_of(tc_load_word("0000-00-"));
    const tc_lanes day_digits = (text[1] ^ 0x3030) & 0xffff;
    const tc_lanes day = _mm256_maddubs_epi16(day_digits, tc_lanes_of(0x010a));
    const tc_lanes month = _mm256_maddubs_epi16(tc_lanes_down(digits, 40), tc_lanes_of(0x010a));
    tc_lanes year = _mm256_madd_epi16(_mm256_maddubs_epi16(digits, tc_lanes_of(0x010a010a)),
                                      tc_lanes_of(0x00010064));
    const __m128i lengths =
        _mm_setr_epi8(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0);
    const tc_lanes last_day = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(lengths), month);
    *flaws |= tc_lanes_excess(digits, MONTH_LIMITS) | tc_lanes_excess(day_digits, TC_BYTES(9)) |
              (month > 12) | (day == 0) | (day > last_day) | (year < TC_SHAPE_FIRST_YEAR) |
              (year > TC_SHAPE_LAST_YEAR);

    const tc_lanes is_early = month < 3;
    const tc_lanes months = month - 3 + (is_early & 12);
    year += is_early;
    const tc_lanes centuries = tc_lanes_down(tc_lanes_times(year, 5243), 19);
    return tc_lanes_down(tc_lanes_times(year, 1461), 2) - centuries + tc_lanes_down(centuries, 2) +
           tc_lanes_down(tc_lanes_times(months, 979) + 15, 5) + day - EPOCH_DAY;
}

/* The ticks of each date's midnight. */
TC_LANE_INLINE tc_lanes midnights(const tc_lane_cells *cells, const tc_time_shape *shape,
                                  uint32_t ticks_per_second, tc_lanes *flaws)
{
    tc_lanes text[2];
    tc_lanes_load_two(cells->starts, 0, text);
    const tc_lanes second_word =
        (text[1] & tc_lanes_of(shape->date_masks[1])) ^ tc_lanes_of(shape->date[1]);
    const tc_lanes differences =
        ((text[0] & tc_lanes_of(shape->date_masks[0])) ^ tc_lanes_of(shape->date[0])) | second_word;
    if (_mm256_testz_si256(differences, differences) || !shape->is_iso) {
        *flaws |= differences;
        return tc_lanes_of((uint64_t)shape->midnight * ticks_per_second);
    }
    *flaws |= tc_lanes_down(second_word, 16);
    /* Without its factors of two, a day's ticks fit 31 bits. */
    const int shift = ticks_per_second == TC_NANOS_PER_SECOND ? 16 : 13;
    const tc_lanes factor = tc_lanes_of((uint64_t)TC_SECONDS_PER_DAY * ticks_per_second >> shift);
    return _mm256_sub_epi64(tc_lanes_up(_mm256_mul_epi32(iso_days(text, flaws), factor), shift),
                            tc_lanes_of((uint64_t)shape->offset * ticks_per_second));
}

/* `length` includes the point. */
TC_LANE_INLINE tc_lanes fraction_ticks(const tc_lane_cells *cells, const tc_time_shape *shape,
                                       tc_lanes text, tc_lanes length, bool has_nanos,
                                       tc_lanes *flaws)
{
    const tc_lanes digits =
        (text ^ tc_lanes_of(tc_load_word(".0000000"))) & ~tc_lanes_bytes_from(length);
    const long long longest = shape->clock_length < 8 ? 0 : has_nanos ? 10 : 7;
    *flaws |= tc_lanes_excess(digits, FRACTION_LIMITS) | (length < 0) | (length == 1) |
              (length > longest);
    if (!has_nanos)
        return tc_lanes_digits_value(tc_lanes_up(digits, 8));
    const tc_lanes last = (tc_lanes_load(cells->starts, (ptrdiff_t)shape->clock_at + 16) ^
                           tc_lanes_of(TC_BYTES('0'))) &
                          ~tc_lanes_bytes_from(length - 8);
    *flaws |= tc_lanes_excess(last, TC_BYTES(9));
    return tc_lanes_times(tc_lanes_digits_value(digits), 100) +
           _mm256_maddubs_epi16(last, tc_lanes_of(0x010a));
}

TC_LANE_INLINE uint64_t run_times(tc_cell_run run, const tc_time_shape *shape, bool has_nanos)
{
    const uint32_t ticks_per_second = has_nanos ? TC_NANOS_PER_SECOND : 1000000;
    const size_t fixed = shape->clock_at + shape->clock_length + shape->suffix_length;
    uint64_t converted = 0;
    for (size_t at = 0; at + TC_LANES <= run.count; at += TC_LANES) {
        const tc_lane_cells cells = tc_lanes_find(&run, at);
        tc_lanes flaws = tc_lanes_of(0), clock[2];
        tc_lanes_load_two(cells.starts, (ptrdiff_t)shape->clock_at, clock);
        const tc_lanes in_day =
            tc_lanes_times(clock_seconds(clock[0], shape->clock_mask, &flaws), ticks_per_second) +
            fraction_ticks(&cells, shape, clock[1], cells.lengths - tc_lanes_of(fixed), has_nanos,
                           &flaws);
        if (shape->suffix_length > 0)
            flaws |= (tc_lanes_load(cells.ends, -(ptrdiff_t)shape->suffix_length) &
                      tc_lanes_of(shape->suffix_mask)) ^
                     tc_lanes_of(shape->suffix);
        tc_lanes_store(
            run.out, at,
            _mm256_add_epi64(midnights(&cells, shape, ticks_per_second, &flaws), in_day));
        converted |= tc_lanes_set(flaws == 0) << at;
    }
    return converted;
}

TC_TARGET_AVX2 uint64_t tc_run_times_avx2(const tc_cell_run *run, const tc_time_shape *shape)
{
    const tc_time_shape own = *shape; /* which the stores cannot touch */
    /* A suffix is loaded from a cell's end, which must not lie too near the start of the text. */
    if (own.date_length == 0 || own.date_length > 16 || own.hours != TC_HOURS_24 ||
        run->marks[0] < 16)
        return 0;
    return own.tick_digits == 9 ? run_times(*run, &own, true) : run_times(*run, &own, false);
}
#endif
