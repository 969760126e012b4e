#include "formats/convert/lenient_time.h"

#include <strings.h>

#include "formats/convert/swar.h"

/* As in POSIX, 69 is 1969 and 68 is 2068. */
#define FIRST_SHORT_YEAR 69
#define ALL_ORDERS ((1U << TC_ORDER_UNKNOWN) - 1)

const char *const tc_month_names[12] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
const char *const tc_weekday_names[7] = {"monday", "tuesday",  "wednesday", "thursday",
                                         "friday", "saturday", "sunday"};

typedef struct {
    const char *start, *at, *end;
} reader;

typedef struct {
    int32_t value;
    size_t digits; /* 0 for a month's name */
} part;

static char peek(const reader *in)
{
    if (in->at == in->end)
        return 0;
    return *in->at;
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool take(reader *in, char byte)
{
    const bool found = peek(in) == byte;
    in->at += found;
    return found;
}

static bool take_word(reader *in, const char *word)
{
    const size_t length = strlen(word);
    if ((peek(in) | 0x20) != word[0] || (size_t)(in->end - in->at) < length ||
        strncasecmp(in->at, word, length) != 0)
        return false;
    in->at += length;
    return true;
}

static bool take_spaces(reader *in)
{
    const char *start = in->at;
    /* Newer systems put a narrow no-break space before AM and PM. */
    while (take(in, ' ') || take_word(in, "\xe2\x80\xaf"))
        continue;
    return in->at > start;
}

static part take_number(reader *in, size_t most_digits)
{
    part number = {0, 0};
    for (; number.digits < most_digits && is_digit(peek(in)); number.digits++)
        number.value = number.value * 10 + (*in->at++ - '0');
    return number;
}

static bool take_pair(reader *in, int32_t *out)
{
    const part number = take_number(in, 2);
    *out = number.value;
    return number.digits == 2;
}

/* A name, or three letters or more of it. Returns its number from 1, or 0. */
static int32_t take_name(reader *in, const char *const *names, size_t count)
{
    size_t length = 0;
    while (in->at + length < in->end && is_letter(in->at[length]))
        length++;
    for (size_t i = 0; length >= 3 && i < count; i++) {
        if ((*in->at | 0x20) == names[i][0] && !strncasecmp(in->at, names[i], length)) {
            in->at += length;
            return (int32_t)i + 1;
        }
    }
    return 0;
}

static bool take_part(reader *in, part *out)
{
    *out = take_number(in, 4);
    if (out->digits == 0)
        out->value = take_name(in, tc_month_names, TC_COUNT(tc_month_names));
    else if (out->digits <= 2 && is_letter(peek(in)))
        (void)(take_word(in, "st") || take_word(in, "nd") || take_word(in, "rd") ||
               take_word(in, "th"));
    return out->digits > 0 || out->value > 0;
}

/* What lies between two parts of a date, as one character; 0 if nothing does. */
static char take_divider(reader *in)
{
    const char mark = peek(in);
    const bool is_mark = take(in, '-') || take(in, '/') || take(in, '.') || take(in, ',');
    if (take_spaces(in))
        return mark == '.' ? '.' : ' ';
    if (!is_mark)
        return 0;
    return mark;
}

static bool make_date(part year, part month, part day, tc_date *out)
{
    *out = (tc_date){year.value, month.value, day.value};
    if (year.digits == 2)
        out->year += year.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    return (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits >= 1 &&
           day.digits <= 2 && out->year >= 1 && out->month >= 1 && out->month <= 12 &&
           out->day >= 1 && out->day <= tc_days_in_month(out->year, out->month);
}

static bool set_date(part year, part month, part day, tc_lenient_time *out)
{
    const bool is_date = make_date(year, month, day, &out->dates[0]);
    out->dates[1] = out->dates[2] = out->dates[0];
    out->orders = ALL_ORDERS;
    return is_date;
}

static bool set_dates(const part *parts, char divider, tc_lenient_time *out)
{
    static const uint8_t places[TC_ORDER_UNKNOWN][3] = {{2, 1, 0}, {2, 0, 1}, {0, 1, 2}};
    if (divider == '.' && parts[2].digits == 2 && parts[0].digits + parts[1].digits < 4)
        return false; /* 1.2.10 is a version */
    for (unsigned order = 0; order < TC_ORDER_UNKNOWN; order++) {
        const uint8_t *at = places[order];
        if (make_date(parts[at[0]], parts[at[1]], parts[at[2]], &out->dates[order]))
            out->orders |= 1U << order;
    }
    out->may_lead_with_year = divider == '-' && (out->orders & 1U << TC_ORDER_YMD);
    out->needs_order = parts[0].value != parts[1].value || out->may_lead_with_year ||
                       !(out->orders & 1U << TC_ORDER_DMY);
    return out->orders != 0;
}

/* 20260131, which is a date only before a time of day. */
static bool take_compact_date(reader *in, part year, tc_lenient_time *out)
{
    const part month = take_number(in, 2), day = take_number(in, 2);
    return day.digits == 2 && (peek(in) == 'T' || peek(in) == ' ') &&
           set_date(year, month, day, out);
}

/* What follows the year in 2026年1月31日. */
static bool take_asian_date(reader *in, part year, tc_lenient_time *out)
{
    const part month = take_number(in, 2);
    if (month.digits == 0 || !take_word(in, "月"))
        return false;
    const part day = take_number(in, 2);
    return take_word(in, "日") && set_date(year, month, day, out);
}

/* 26-Jan-01 begins with the day, unless the order is known to be the other. */
static bool set_named_date(const part *parts, tc_lenient_time *out)
{
    tc_date other;
    if (!set_date(parts[2], parts[1], parts[0], out))
        return false;
    if (make_date(parts[0], parts[1], parts[2], &other))
        out->dates[TC_ORDER_YMD] = other;
    return true;
}

static bool take_date(reader *in, tc_lenient_time *out)
{
    if (take_name(in, tc_weekday_names, TC_COUNT(tc_weekday_names)) && !take_divider(in))
        return false;
    part parts[3];
    if (!take_part(in, &parts[0]))
        return false;
    if (parts[0].digits == 4 && is_digit(peek(in)))
        return take_compact_date(in, parts[0], out);
    if (parts[0].digits == 4 && take_word(in, "年"))
        return take_asian_date(in, parts[0], out);
    const char divider = take_divider(in);
    if (!divider || !take_part(in, &parts[1]))
        return false;
    const char second_divider = take_divider(in);
    if (!second_divider || !take_part(in, &parts[2]))
        return false;
    if (parts[0].digits == 0)
        return set_date(parts[2], parts[0], parts[1], out);
    if (parts[1].digits > 0 && (divider != second_divider || divider == ' ' || divider == ','))
        return false;
    if (parts[0].digits == 4)
        return set_date(parts[0], parts[1], parts[2], out);
    if (parts[1].digits == 0)
        return set_named_date(parts, out);
    return set_dates(parts, divider, out);
}

static bool take_fraction(reader *in, tc_lenient_time *out)
{
    const bool has_colon = take(in, ':'); /* before anything but milliseconds, it counts frames */
    if (!has_colon && !take(in, '.') && !take(in, ','))
        return true;
    const part fraction = take_number(in, 9);
    while (is_digit(peek(in)))
        in->at++;
    out->clock.nanos = fraction.value * (int32_t)tc_powers_of_ten[9 - fraction.digits];
    out->has_nanos = fraction.digits > 6;
    return has_colon ? fraction.digits == 3 : fraction.digits > 0;
}

static bool take_offset(reader *in, tc_moment *clock)
{
    take_spaces(in);
    clock->has_offset = take_word(in, "z") || take_word(in, "utc") || take_word(in, "gmt");
    const bool is_west = take(in, '-');
    if (!is_west && !take(in, '+'))
        return true;
    const part hours = take_number(in, 2);
    int32_t minutes = 0, seconds = 0;
    if ((take(in, ':') || is_digit(peek(in))) && !take_pair(in, &minutes))
        return false;
    if (take(in, ':') && !take_pair(in, &seconds))
        return false;
    (void)take_word(in, " utc"); /* as Go adds */
    clock->has_offset = true;
    clock->offset = (hours.value * 3600 + minutes * 60 + seconds) * (is_west ? -1 : 1);
    return hours.digits > 0 && hours.value <= 15 && minutes < 60 && seconds < 60;
}

static tc_hours take_half_of_day(reader *in)
{
    take_spaces(in);
    if (take_word(in, "am") || take_word(in, "a.m."))
        return TC_HOURS_AM;
    return take_word(in, "pm") || take_word(in, "p.m.") ? TC_HOURS_PM : TC_HOURS_24;
}

/* Takes the rest of the cell. With `may_be_compact`, 123000 is half past twelve. */
static bool take_clock(reader *in, bool may_be_compact, tc_lenient_time *out)
{
    const size_t start = (size_t)(in->at - in->start);
    part hour = take_number(in, 2);
    int32_t minute, second = 0;
    const bool has_colons = take(in, ':');
    if (hour.digits == 0 || !(has_colons || may_be_compact) || !take_pair(in, &minute))
        return false;
    out->has_seconds = has_colons ? take(in, ':') : is_digit(peek(in));
    if (out->has_seconds && !(take_pair(in, &second) && take_fraction(in, out)))
        return false;
    out->clock_at = has_colons ? start : 0;
    out->has_short_hour = hour.digits == 1;
    out->suffix_at = (size_t)(in->at - in->start);
    out->hours = take_half_of_day(in);
    if (out->hours != TC_HOURS_24) {
        if (hour.value > 12)
            return false;
        hour.value = hour.value % 12 + (out->hours == TC_HOURS_PM ? 12 : 0);
    }
    out->clock.has_clock = true;
    out->clock.seconds = hour.value * 3600 + minute * 60 + second;
    /* 24:00:00 and a leap second run over into what follows, as in PostgreSQL. */
    const bool is_in_day =
        hour.value < 24 || (out->clock.seconds == TC_SECONDS_PER_DAY && out->clock.nanos == 0);
    return is_in_day && minute < 60 && second <= 60 && take_offset(in, &out->clock) &&
           in->at == in->end;
}

/* C's form, with the year last: Sat Jan 31 14:30:00 2026. */
static bool parse_ctime(tc_cell cell, tc_lenient_time *out)
{
    const size_t year_digits = 4;
    if (cell.length <= year_digits || cell.text[cell.length - year_digits - 1] != ' ')
        return false;
    const char *end = cell.text + cell.length;
    reader in = {cell.text, cell.text, end - year_digits - 1},
           tail = {cell.text, end - year_digits, end};
    const part year = take_number(&tail, year_digits);
    part month, day;
    *out = (tc_lenient_time){0};
    const bool fits = year.digits == year_digits &&
                      take_name(&in, tc_weekday_names, TC_COUNT(tc_weekday_names)) &&
                      take_spaces(&in) && take_part(&in, &month) && month.digits == 0 &&
                      take_spaces(&in) && take_part(&in, &day) && take_spaces(&in) &&
                      set_date(year, month, day, out) && take_clock(&in, false, out);
    out->clock_at = 0;
    return fits;
}

static bool parse_date_first(tc_cell cell, tc_lenient_time *out)
{
    reader in = {cell.text, cell.text, cell.text + cell.length};
    *out = (tc_lenient_time){0};
    if (!take_date(&in, out))
        return false;
    if (in.at == in.end)
        return true;
    if (take_word(&in, "t"))
        return take_clock(&in, true, out);
    const bool has_mark = take(&in, ',') || take(&in, ':') || take(&in, '_');
    const bool has_spaces = take_spaces(&in);
    if (has_spaces && (take_word(&in, "at") || take(&in, '@')))
        take_spaces(&in);
    return (has_spaces || has_mark) && take_clock(&in, false, out);
}

bool tc_lenient_time_parse(tc_cell cell, tc_lenient_time *out)
{
    return parse_date_first(cell, out) || parse_ctime(cell, out);
}

bool tc_lenient_time_resolve(const tc_lenient_time *time, tc_date_order order, tc_moment *out)
{
    if (order == TC_ORDER_UNKNOWN && !time->needs_order)
        order = TC_ORDER_DMY;
    if (order == TC_ORDER_UNKNOWN || !(time->orders & 1U << order))
        return false;
    *out = time->clock;
    out->seconds += tc_date_to_days(time->dates[order]) * TC_SECONDS_PER_DAY;
    return true;
}

bool tc_lenient_clock_parse(tc_cell cell, tc_lenient_time *out)
{
    reader in = {cell.text, cell.text, cell.text + cell.length};
    *out = (tc_lenient_time){0};
    return take_clock(&in, false, out);
}
