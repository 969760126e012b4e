/* The words of swar.h, four at a time: each 64-bit lane works on another cell. */
#pragma once
#include <immintrin.h>

#include "base/isa.h"
#include "formats/convert/simd/cell_run.h"

#define TC_LANES 4
#define TC_LANE_INLINE TC_TARGET_AVX2 TC_INLINE

/* C's operators act on each signed lane. A comparison gives all ones or zero. */
typedef __m256i tc_lanes;

typedef struct {
    const char *starts[TC_LANES], *ends[TC_LANES];
    tc_lanes offsets, lengths;
} tc_lane_cells;

TC_LANE_INLINE tc_lanes tc_lanes_of(uint64_t word)
{
    return _mm256_set1_epi64x((long long)word);
}

/* One word from each place. Broadcasts are plain loads, and leave the shuffle units free. */
TC_LANE_INLINE tc_lanes tc_lanes_load(const char *const places[TC_LANES], ptrdiff_t offset)
{
    const tc_lanes low = _mm256_blend_epi32(tc_lanes_of(tc_load_word(places[0] + offset)),
                                            tc_lanes_of(tc_load_word(places[1] + offset)), 0x0c);
    const tc_lanes high = _mm256_blend_epi32(tc_lanes_of(tc_load_word(places[2] + offset)),
                                             tc_lanes_of(tc_load_word(places[3] + offset)), 0xc0);
    return _mm256_blend_epi32(low, high, 0xf0);
}

/* Two neighbouring words from each place. */
TC_LANE_INLINE void tc_lanes_load_two(const char *const places[TC_LANES], ptrdiff_t offset,
                                      tc_lanes out[2])
{
    const tc_lanes even =
        _mm256_loadu2_m128i((const void *)(places[2] + offset), (const void *)(places[0] + offset));
    const tc_lanes odd =
        _mm256_loadu2_m128i((const void *)(places[3] + offset), (const void *)(places[1] + offset));
    out[0] = _mm256_unpacklo_epi64(even, odd);
    out[1] = _mm256_unpackhi_epi64(even, odd);
}

TC_LANE_INLINE tc_lanes tc_lanes_down(tc_lanes lanes, int bits)
{
    return _mm256_srli_epi64(lanes, bits);
}

TC_LANE_INLINE tc_lanes tc_lanes_up(tc_lanes lanes, int bits)
{
    return _mm256_slli_epi64(lanes, bits);
}

TC_LANE_INLINE tc_lane_cells tc_lanes_find(const tc_cell_run *run, size_t first)
{
    tc_lane_cells cells;
    const char *places[TC_LANES];
    for (size_t i = 0; i < TC_LANES; i++) {
        const uint32_t *marks = run->marks + (first + i) * run->stride;
        places[i] = (const char *)marks;
        cells.starts[i] = run->text + marks[0] + 1;
        cells.ends[i] = run->text + marks[1];
    }
    const tc_lanes pairs = tc_lanes_load(places, 0);
    cells.offsets = (pairs & UINT32_MAX) + 1;
    cells.lengths = tc_lanes_down(pairs, 32) - cells.offsets;
    return cells;
}

/* Keeps all but the first `count` bytes: all for a count below 0, and none from 8. */
TC_LANE_INLINE tc_lanes tc_lanes_bytes_from(tc_lanes count)
{
    const tc_lanes bits = _mm256_max_epi32(tc_lanes_up(count, 3), tc_lanes_of(0));
    return _mm256_sllv_epi64(tc_lanes_of(UINT64_MAX), bits);
}

/* Not zero where a byte is above its limit. */
TC_LANE_INLINE tc_lanes tc_lanes_excess(tc_lanes bytes, uint64_t limits)
{
    return _mm256_subs_epu8(bytes, tc_lanes_of(limits));
}

/* Of the low 32 bits. */
TC_LANE_INLINE tc_lanes tc_lanes_times(tc_lanes lanes, uint32_t factor)
{
    return _mm256_mul_epu32(lanes, tc_lanes_of(factor));
}

TC_LANE_INLINE tc_lanes tc_lanes_digits_value(tc_lanes digits)
{
    const tc_lanes pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    const tc_lanes fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    return tc_lanes_times(fours, 10000) + tc_lanes_down(fours, 32);
}

/* A bit for each lane whose comparison holds. */
TC_LANE_INLINE uint64_t tc_lanes_set(tc_lanes holds)
{
    return (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(holds));
}

TC_LANE_INLINE void tc_lanes_store(void *out, size_t first_word, tc_lanes lanes)
{
    _mm256_storeu_si256((void *)((char *)out + 8 * first_word), lanes);
}
