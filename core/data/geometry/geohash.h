/* Geohashes. Each letter halves a cell five times, by longitude and latitude in turn. A point on
 * a border belongs to the cell to its east or north. Points here are on the Earth. */
#pragma once
#include "data/geometry/geometry.h"

#define TC_GEOHASH_LETTERS "0123456789bcdefghjkmnpqrstuvwxyz"
#define TC_LONGEST_GEOHASH 20
#define TC_WHOLE_EARTH ((tc_box){{-180, -90}, {180, 90}})

void tc_geohash_write(tc_position point, size_t length, char *out);
/* The length of the longest one whose cell holds the box inside its borders. */
size_t tc_geohash_length_for(tc_box box);
/* The part of a cell that the letter at `index` names, given as its place in the alphabet. */
tc_box tc_geohash_narrow(tc_box cell, size_t index, unsigned letter);
/* False if the text holds anything but those letters, in either case. */
bool tc_geohash_cell(const char *text, size_t length, tc_box *out);

/* Which of 2^30 equal parts of -reach to reach holds the value, in the even bits. */
static inline uint64_t tc_geohash_axis(double value, double reach)
{
    const double parts = 0x1p30, step = 2 * reach / parts;
    /* The borders are exact doubles, so comparing with the nearest one decides exactly. */
    const int32_t border = (int32_t)((value + reach) * (1 / step) + 0.5);
    const int32_t part = border - (value < border * step - reach);
    uint64_t bits = (uint32_t)TC_MIN(part, (1 << 30) - 1);
    bits = (bits | bits << 16) & UINT64_C(0x0000ffff0000ffff);
    bits = (bits | bits << 8) & UINT64_C(0x00ff00ff00ff00ff);
    bits = (bits | bits << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    bits = (bits | bits << 2) & UINT64_C(0x3333333333333333);
    return (bits | bits << 1) & UINT64_C(0x5555555555555555);
}

/* A geohash of 1 to TC_STRING_INLINE letters as a number, and that number as its letters. */
static inline uint64_t tc_geohash_number(tc_position point, size_t length)
{
    return (tc_geohash_axis(point.x, 180) << 1 | tc_geohash_axis(point.y, 90)) >> (60 - 5 * length);
}

static inline void tc_geohash_spell(uint64_t number, size_t length, tc_string *out)
{
    *out = (tc_string){.words = {length, 0}};
#pragma GCC unroll 12
    for (size_t i = 0; i < TC_STRING_INLINE && i < length; i++, number >>= 5)
        out->small.bytes[length - 1 - i] = TC_GEOHASH_LETTERS[number & 31];
}
