#include "formats/convert/simd/cell_run.h"

#ifdef __x86_64__
#include "formats/convert/simd/lanes_avx2.h"

TC_TARGET_AVX2 uint64_t tc_run_strings_avx2(const tc_cell_run *run)
{
    const tc_cell_run own = *run; /* which the stores cannot touch */
    uint64_t converted = 0;
    /* A last byte is loaded from a cell's end, which must not lie at the start of the text. */
    for (size_t at = own.marks[0] < 4 ? 4 : 0; at + TC_LANES <= own.count; at += TC_LANES) {
        const tc_lane_cells cells = tc_lanes_find(&own, at);
        tc_lanes text[2];
        tc_lanes_load_two(cells.starts, 0, text);
        const tc_lanes head = text[0] & ~tc_lanes_bytes_from(cells.lengths);
        const tc_lanes tail = tc_lanes_down(head, 32) |
                              tc_lanes_up(text[1] & ~tc_lanes_bytes_from(cells.lengths - 8), 32);
        const tc_lanes first = cells.lengths | tc_lanes_up(head, 32);
        const tc_lanes second =
            _mm256_blendv_epi8(tail, cells.offsets + tc_lanes_of((uintptr_t)own.text),
                               cells.lengths > TC_STRING_INLINE);
        const tc_lanes even = _mm256_unpacklo_epi64(first, second),
                       odd = _mm256_unpackhi_epi64(first, second);
        tc_lanes_store(own.out, 2 * at, _mm256_permute2x128_si256(even, odd, 0x20));
        tc_lanes_store(own.out, 2 * at + TC_LANES, _mm256_permute2x128_si256(even, odd, 0x31));
        /* Blanks and quotes are no higher than '"'. */
        const tc_lanes is_bare = (cells.lengths > 0) & ((head & 0xff) > '"') &
                                 ((tc_lanes_load(cells.ends, -1) & 0xff) > '"');
        converted |= tc_lanes_set(is_bare) << at;
    }
    return converted;
}

TC_TARGET_AVX2 size_t tc_run_trim_avx2(const tc_cell_run *run, uint32_t *out)
{
    const tc_cell_run own = *run;
    size_t at = 0;
    for (; own.marks[0] >= 4 && at + TC_LANES <= own.count; at += TC_LANES) {
        const tc_lane_cells cells = tc_lanes_find(&own, at);
        const tc_lanes head = tc_lanes_load(cells.starts, 0), tail = tc_lanes_load(cells.ends, -2);
        /* A comparison that holds is -1. */
        const tc_lanes space = ((head & 0xff) == ' ') & (cells.lengths > 0);
        const tc_lanes cr = ((tail & 0xff00) == '\r' << 8) & (cells.lengths + space > 0);
        const tc_lanes first = _mm256_srlv_epi64(head, space & 8),
                       last = _mm256_srlv_epi64(tail, ~cr & 8);
        const tc_lanes quotes =
            ((first & 0xff) == '"') & ((last & 0xff) == '"') & (cells.lengths + space + cr > 1);
        const tc_lanes end = cells.offsets + cells.lengths + cr + quotes;
        tc_lanes_store(out, at, (cells.offsets - 1 - space - quotes) | tc_lanes_up(end, 32));
    }
    return at;
}
#endif
