/* The fast path for times. It learns a shape from one time that the general parser has read, and
 * reads others of that shape: the same date (or any, in ISO's form), then hh:mm, perhaps seconds
 * and a fraction, and the same suffix. */
#pragma once
#include "formats/convert/lenient_time.h"
#include "formats/convert/swar.h"

#define TC_SHAPE_DATE_WORDS 3
/* Years in which every time fits every timestamp type. */
#define TC_SHAPE_FIRST_YEAR 1700
#define TC_SHAPE_LAST_YEAR 2250

/* All zero matches nothing. */
typedef struct {
    size_t date_length; /* with what follows it before the clock */
    uint64_t date[TC_SHAPE_DATE_WORDS], date_masks[TC_SHAPE_DATE_WORDS];
    int64_t midnight; /* in seconds, less the offset */
    int32_t offset;
    bool is_iso;
    /* An hour of one digit begins a byte early, and the mask leaves that byte out. */
    size_t clock_at, clock_length; /* 0, 5 or 8 */
    uint64_t clock_mask;
    tc_hours hours;
    size_t suffix_length;
    uint64_t suffix, suffix_mask;
    size_t least_fraction, most_fraction; /* digits */
    size_t tick_digits;                   /* 6 or 9 */
} tc_time_shape;

/* `seconds` is the time's value, less its fraction, in the column that it was read for. */
void tc_time_shape_learn(tc_time_shape *shape, tc_cell cell, const tc_lenient_time *time,
                         int64_t seconds, bool has_nanos);
/* Takes the date of a cell that differs from the shape only in that. */
bool tc_time_shape_move(tc_time_shape *shape, const char *text);

TC_INLINE bool tc_fast_clock(const tc_time_shape *shape, const char *text, uint64_t *seconds)
{
    const uint64_t colons = UINT64_C(0x0000ff0000ff0000);
    const uint64_t digits = (tc_load_word(text) ^ tc_load_word("00:00:00")) & shape->clock_mask;
    const uint64_t pairs = digits * 10 + (digits >> 8);
    uint64_t hour = pairs & 0xff;
    const uint64_t minute = pairs >> 24 & 0xff, second = pairs >> 48 & 0xff;
    if (tc_non_digits(digits) | (digits & colons) | (hour > 23) | (minute > 59) | (second > 59))
        return false;
    if (shape->hours != TC_HOURS_24) {
        if (hour > 12)
            return false;
        hour = hour % 12 + (shape->hours == TC_HOURS_PM ? 12 : 0);
    }
    *seconds = hour * 3600 + minute * 60 + second;
    return true;
}

/* False says nothing about the cell. `length` may have wrapped below zero. */
TC_INLINE bool tc_fast_time(tc_time_shape *shape, const char *text, size_t length, int64_t *ticks)
{
    const size_t fixed = shape->clock_at + shape->clock_length;
    const size_t extra = length - fixed - shape->suffix_length; /* the fraction with its point */
    const size_t fraction_digits = extra - (extra > 1);
    if (shape->date_length == 0 || fraction_digits > shape->most_fraction ||
        fraction_digits < shape->least_fraction || extra == 1 ||
        (tc_load_word(text + fixed + extra) & shape->suffix_mask) != shape->suffix)
        return false;
    uint64_t differences = 0, seconds, fraction = 0;
    for (size_t i = 0; i < TC_SHAPE_DATE_WORDS; i++)
        differences |= (tc_load_word(text + 8 * i) & shape->date_masks[i]) ^ shape->date[i];
    if ((differences && !tc_time_shape_move(shape, text)) ||
        !tc_fast_clock(shape, text + shape->clock_at, &seconds))
        return false;
    if (extra > 0 && (shape->clock_length < 8 || text[fixed] != '.' ||
                      !tc_read_digits(text + fixed + 1, fraction_digits, &fraction)))
        return false;

    *ticks =
        (int64_t)(((uint64_t)shape->midnight + seconds) * tc_powers_of_ten[shape->tick_digits] +
                  fraction * tc_powers_of_ten[shape->tick_digits - fraction_digits]);
    return true;
}
