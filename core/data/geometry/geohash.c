#include "data/geometry/geohash.h"

#include <ctype.h>

#define LETTER_BITS 5

static double middle(tc_box cell, size_t bit)
{
    return bit % 2 ? (cell.low.y + cell.high.y) / 2 : (cell.low.x + cell.high.x) / 2;
}

static double coordinate(tc_position point, size_t bit)
{
    return bit % 2 ? point.y : point.x;
}

static tc_box halve(tc_box cell, size_t bit, bool is_upper)
{
    tc_position *corner = is_upper ? &cell.low : &cell.high;
    *(bit % 2 ? &corner->y : &corner->x) = middle(cell, bit);
    return cell;
}

void tc_geohash_write(tc_position point, size_t length, char *out)
{
    tc_box cell = TC_WHOLE_EARTH;
    unsigned letter = 0;
    for (size_t bit = 0; bit < length * LETTER_BITS; bit++) {
        const bool is_upper = coordinate(point, bit) >= middle(cell, bit);
        cell = halve(cell, bit, is_upper);
        letter = (letter << 1 | is_upper) & 31;
        out[bit / LETTER_BITS] = TC_GEOHASH_LETTERS[letter];
    }
}

size_t tc_geohash_length_for(tc_box box)
{
    if (box.low.x == box.high.x && box.low.y == box.high.y)
        return TC_LONGEST_GEOHASH;
    tc_box cell = TC_WHOLE_EARTH;
    size_t bit = 0;
    for (; bit / LETTER_BITS < TC_LONGEST_GEOHASH; bit++) {
        const bool is_upper = coordinate(box.low, bit) > middle(cell, bit);
        if (!is_upper && coordinate(box.high, bit) >= middle(cell, bit))
            break;
        cell = halve(cell, bit, is_upper);
    }
    return bit / LETTER_BITS;
}

tc_box tc_geohash_narrow(tc_box cell, size_t index, unsigned letter)
{
    for (unsigned i = 0; i < LETTER_BITS; i++)
        cell = halve(cell, index * LETTER_BITS + i, letter >> (LETTER_BITS - 1 - i) & 1);
    return cell;
}

bool tc_geohash_cell(const char *text, size_t length, tc_box *out)
{
    static const char letters[] = TC_GEOHASH_LETTERS;
    *out = TC_WHOLE_EARTH;
    for (size_t i = 0; i < length; i++) {
        const char *letter = memchr(letters, tolower((unsigned char)text[i]), sizeof letters - 1);
        if (!letter)
            return false;
        *out = tc_geohash_narrow(*out, i, (unsigned)(letter - letters));
    }
    return true;
}
