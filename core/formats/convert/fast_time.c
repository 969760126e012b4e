#include "formats/convert/fast_time.h"

#define ISO_DATE_BYTES 10

static bool read_iso_date(const char *text, tc_date *out)
{
    const uint64_t digits = tc_load_word(text) ^ tc_load_word("0000-00-");
    const uint64_t day = tc_load_digits(text + 8, 2);
    if (tc_non_digits(digits) | tc_non_digits(day) | (digits & UINT64_C(0xff0000ff00000000)))
        return false;
    const uint64_t pairs = digits * 10 + (digits >> 8);
    *out =
        (tc_date){(int32_t)((pairs & 0xff) * 100 + (pairs >> 16 & 0xff)),
                  (int32_t)(pairs >> 40 & 0xff), (int32_t)((day >> 48 & 0xff) * 10 + (day >> 56))};
    return out->year >= TC_SHAPE_FIRST_YEAR && out->year <= TC_SHAPE_LAST_YEAR &&
           tc_date_exists(*out);
}

static void keep_date(tc_time_shape *shape, const char *text)
{
    for (size_t i = 0; i < TC_SHAPE_DATE_WORDS; i++)
        shape->date[i] = tc_load_word(text + 8 * i) & shape->date_masks[i];
}

void tc_time_shape_learn(tc_time_shape *shape, tc_cell cell, const tc_lenient_time *time,
                         int64_t seconds, bool has_nanos)
{
    const bool has_clock = time->clock.has_clock;
    const size_t date_length = has_clock ? time->form.clock_at : cell.length;
    const size_t suffix_length = has_clock ? cell.length - time->form.suffix_at : 0;
    const int64_t midnight = seconds - time->clock.seconds;
    const int64_t seconds_per_year = 365 * TC_SECONDS_PER_DAY;
    *shape = (tc_time_shape){0};
    if (date_length == 0 || date_length > sizeof shape->date || suffix_length > 8 ||
        midnight < (TC_SHAPE_FIRST_YEAR - 1970) * seconds_per_year ||
        midnight > (TC_SHAPE_LAST_YEAR - 1970) * seconds_per_year)
        return;
    tc_date date;
    shape->date_length = date_length;
    for (size_t i = 0; 8 * i < date_length; i++)
        shape->date_masks[i] = tc_first_bytes(date_length - 8 * i);
    keep_date(shape, cell.text);
    shape->midnight = midnight;
    shape->offset = time->clock.offset;
    shape->is_iso =
        date_length == ISO_DATE_BYTES + (size_t)has_clock && read_iso_date(cell.text, &date);
    shape->clock_length = !has_clock ? 0 : time->form.has_seconds ? 8 : 5;
    shape->clock_at = date_length - time->form.has_short_hour;
    shape->clock_mask =
        tc_first_bytes(shape->clock_length) & ~tc_first_bytes(time->form.has_short_hour);
    shape->hours = time->form.hours;
    shape->suffix_length = suffix_length;
    shape->suffix_mask = tc_first_bytes(suffix_length);
    shape->suffix = tc_load_word(cell.text + cell.length - suffix_length) & shape->suffix_mask;
    shape->most_fraction = shape->tick_digits = has_nanos ? 9 : 6;
}

bool tc_time_shape_move(tc_time_shape *shape, const char *text)
{
    tc_date date;
    const uint64_t after_date = shape->date_masks[1] & ~tc_first_bytes(ISO_DATE_BYTES - 8);
    if (!shape->is_iso || (tc_load_word(text + 8) ^ shape->date[1]) & after_date ||
        !read_iso_date(text, &date))
        return false;
    keep_date(shape, text);
    shape->midnight = tc_date_to_days(date) * TC_SECONDS_PER_DAY - shape->offset;
    return true;
}
