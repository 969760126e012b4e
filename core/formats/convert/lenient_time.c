#include "formats/convert/lenient_time.h"

#include <stdlib.h>

/* As in POSIX, 69 is 1969 and 68 is 2068. */
#define FIRST_SHORT_YEAR 69
#define LONGEST_CLOCK 40
#define ALL_ORDERS ((1U << TC_ORDER_UNKNOWN) - 1)

/* A part of a date. A month's name has no digits. */
typedef tc_scanned_number part;

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/* A name, or three letters or more of it. Returns its number from 1, or 0. */
static int32_t take_name(tc_scanner *in, const char *const *names, size_t count)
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

static bool take_part(tc_scanner *in, part *out)
{
    *out = tc_scanner_take_number(in, 4);
    if (out->digits == 0)
        out->value = take_name(in, tc_month_names, TC_COUNT(tc_month_names));
    else if (out->digits <= 2 && is_letter(tc_scanner_peek(in)))
        (void)(tc_scanner_take_word(in, "st") || tc_scanner_take_word(in, "nd") ||
               tc_scanner_take_word(in, "rd") || tc_scanner_take_word(in, "th"));
    return out->digits > 0 || out->value > 0;
}

/* What lies between two parts of a date, as one character; 0 if nothing does. */
static char take_divider(tc_scanner *in)
{
    const char mark = tc_scanner_peek(in);
    const bool is_mark = tc_scanner_take(in, '-') || tc_scanner_take(in, '/') ||
                         tc_scanner_take(in, '.') || tc_scanner_take(in, ',');
    if (tc_scanner_take_spaces(in))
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
           day.digits <= 2 && out->year >= 1 && tc_date_exists(*out);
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
    out->has_short_year = parts[2].digits <= 2;
    out->may_be_clock = divider == '.' && parts[0].value < 24 && parts[1].digits == 2 &&
                        parts[2].digits == 2 && parts[2].value < 60;
    out->may_lead_with_year = divider == '-' && (out->orders & 1U << TC_ORDER_YMD);
    out->needs_order = parts[0].value != parts[1].value || out->may_lead_with_year ||
                       !(out->orders & 1U << TC_ORDER_DMY);
    return out->orders != 0;
}

/* 20260131, which is a date only before a time of day. */
static bool take_compact_date(tc_scanner *in, part year, tc_lenient_time *out)
{
    const part month = tc_scanner_take_number(in, 2), day = tc_scanner_take_number(in, 2);
    return day.digits == 2 && (tc_scanner_peek(in) == 'T' || tc_scanner_peek(in) == ' ') &&
           set_date(year, month, day, out);
}

/* What follows the year in 2026年1月31日. */
static bool take_asian_date(tc_scanner *in, part year, tc_lenient_time *out)
{
    const part month = tc_scanner_take_number(in, 2);
    if (month.digits == 0 || !tc_scanner_take_word(in, "月"))
        return false;
    const part day = tc_scanner_take_number(in, 2);
    return tc_scanner_take_word(in, "日") && set_date(year, month, day, out);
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

static bool take_date(tc_scanner *in, tc_lenient_time *out)
{
    if (take_name(in, tc_weekday_names, TC_COUNT(tc_weekday_names)) && !take_divider(in))
        return false;
    part parts[3];
    if (!take_part(in, &parts[0]))
        return false;
    if (parts[0].digits == 4 && tc_scanner_at_digit(in))
        return take_compact_date(in, parts[0], out);
    if (parts[0].digits == 4 && tc_scanner_take_word(in, "年"))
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

/* Takes a zone's abbreviation off the end of the text. CST, IST, PST, BST and others are not here,
 * because each names several zones. */
static bool take_zone_name(tc_scanner *in, int32_t *offset)
{
    static const struct {
        const char *name;
        int32_t minutes;
    } zones[] = {
        {"WET", 0},     {"WEST", 60},  {"CET", 60},   {"CEST", 120}, {"MEZ", 60},   {"MESZ", 120},
        {"EET", 120},   {"EEST", 180}, {"SAST", 120}, {"EAT", 180},  {"PKT", 300},  {"WIB", 420},
        {"HKT", 480},   {"SGT", 480},  {"AWST", 480}, {"JST", 540},  {"KST", 540},  {"ACST", 570},
        {"ACDT", 630},  {"AEST", 600}, {"AEDT", 660}, {"NZST", 720}, {"NZDT", 780}, {"BRT", -180},
        {"EDT", -240},  {"EST", -300}, {"MDT", -360}, {"MST", -420}, {"PDT", -420}, {"AKDT", -480},
        {"AKST", -540}, {"HST", -600},
    };
    const char *name = in->end;
    while (name > in->at && is_letter(name[-1]))
        name--;
    const size_t length = (size_t)(in->end - name);
    for (size_t i = 0; length >= 3 && name > in->at && i < TC_COUNT(zones); i++) {
        if (strlen(zones[i].name) == length && !memcmp(zones[i].name, name, length)) {
            *offset = zones[i].minutes * 60;
            in->end = name - (name[-1] == ' ');
            return true;
        }
    }
    return false;
}

/* 18.00.00, which is read as if it had colons. */
static bool take_dotted_clock(const tc_scanner *in, tc_lenient_time *out)
{
    char text[LONGEST_CLOCK];
    const size_t length = (size_t)(in->end - in->at);
    const size_t dot = length > 1 && in->at[1] == '.' ? 1 : 2;
    if (length < dot + 6 || length > sizeof text || in->at[dot] != '.' || in->at[dot + 3] != '.')
        return false;
    memcpy(text, in->at, length);
    text[dot] = text[dot + 3] = ':';
    tc_scanner respelled = tc_scanner_of(text, length);
    return tc_time_of_day_parse(&respelled, false, &out->clock, &out->form);
}

/* No zone is 16 hours from UTC, so a cell such as 09:00-17:00 is a range and not a time. */
static bool take_clock(const tc_scanner *from, bool may_be_compact, tc_lenient_time *out)
{
    tc_scanner in = *from;
    int32_t offset = 0;
    const bool names_zone = tc_scanner_at_digit(&in) && take_zone_name(&in, &offset);
    if (!take_dotted_clock(&in, out) &&
        !tc_time_of_day_parse(&in, may_be_compact, &out->clock, &out->form))
        return false;
    if (names_zone && !out->clock.has_offset) {
        out->clock.has_offset = true;
        out->clock.offset = offset;
    }
    return abs(out->clock.offset) < 16 * 3600;
}

/* C's form, with the year last: Sat Jan 31 14:30:00 2026. */
static bool parse_ctime(tc_cell cell, tc_lenient_time *out)
{
    const size_t year_digits = 4;
    if (cell.length <= year_digits || cell.text[cell.length - year_digits - 1] != ' ')
        return false;
    const char *end = cell.text + cell.length;
    tc_scanner in = {cell.text, cell.text, end - year_digits - 1},
               tail = {cell.text, end - year_digits, end};
    const part year = tc_scanner_take_number(&tail, year_digits);
    part month, day;
    *out = (tc_lenient_time){0};
    const bool fits = year.digits == year_digits &&
                      take_name(&in, tc_weekday_names, TC_COUNT(tc_weekday_names)) &&
                      tc_scanner_take_spaces(&in) && take_part(&in, &month) && month.digits == 0 &&
                      tc_scanner_take_spaces(&in) && take_part(&in, &day) &&
                      tc_scanner_take_spaces(&in) && set_date(year, month, day, out) &&
                      take_clock(&in, false, out);
    out->form.clock_at = 0;
    return fits;
}

static bool parse_date_first(tc_cell cell, tc_lenient_time *out)
{
    tc_scanner in = tc_scanner_of(cell.text, cell.length);
    *out = (tc_lenient_time){0};
    if (!take_date(&in, out))
        return false;
    if (in.at == in.end)
        return true;
    if (tc_scanner_take_word(&in, "t"))
        return take_clock(&in, true, out);
    const bool has_mark =
        tc_scanner_take(&in, ',') || tc_scanner_take(&in, ':') || tc_scanner_take(&in, '_');
    const bool has_spaces = tc_scanner_take_spaces(&in);
    if (has_spaces && (tc_scanner_take_word(&in, "at") || tc_scanner_take(&in, '@')))
        tc_scanner_take_spaces(&in);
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
    tc_scanner in = tc_scanner_of(cell.text, cell.length);
    *out = (tc_lenient_time){0};
    /* Without a date, 3:2 is more likely a ratio. */
    return take_clock(&in, false, out) &&
           (out->form.has_seconds ||
            out->form.suffix_at + out->form.has_short_hour >= strlen("hh:mm"));
}
