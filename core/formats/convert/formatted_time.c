#include "formats/convert/formatted_time.h"

#include <time.h>

#define LONGEST_CELL 200

/* The first conversion that has one of these letters, or NULL. */
static const char *find_conversion(const char *format, const char *letters)
{
    for (const char *at = format; (at = strchr(at, '%'));) {
        const char *letter = at + 1 + strspn(at + 1, "_-0^#EO");
        if (!*letter)
            break;
        if (strchr(letters, *letter))
            return at;
        at = letter + 1;
    }
    return NULL;
}

bool tc_time_format_has_date(const char *format)
{
    return find_conversion(format, "YymbBhdejDFxcs");
}

/* strptime has no %f, so it is cut out of the format, and its digits out of the text. Both halves
 * must then go through one call, since %I and %p may lie on either side. */
static bool cut_fraction(char *format, char *text, tc_lenient_time *out)
{
    const char *found = find_conversion(format, "f");
    if (!found)
        return true;
    char *conversion = format + (found - format);
    const char *rest = strchr(conversion, 'f') + 1;
    *conversion = '\0';
    char *digits = strptime(text, format, &(struct tm){0});
    const size_t count = digits ? strspn(digits, "0123456789") : 0;
    if (count == 0)
        return false;
    for (size_t i = 0; i < 9; i++)
        out->clock.nanos = out->clock.nanos * 10 + (i < count ? digits[i] - '0' : 0);
    out->form.has_nanos = count > 6;
    memmove(conversion, rest, strlen(rest) + 1);
    memmove(digits, digits + count, strlen(digits + count) + 1);
    return true;
}

static bool take_rest(const char *rest, tc_lenient_time *out)
{
    if (out->clock.has_clock || *rest != ' ')
        return !*rest;
    return tc_lenient_clock_parse((tc_cell){rest + 1, strlen(rest + 1), false}, out);
}

bool tc_formatted_time_parse(const char *format, tc_cell cell, tc_lenient_time *out)
{
    char text[LONGEST_CELL + 1], plain[TC_MAX_TIME_FORMAT_BYTES + 1];
    if (cell.length > LONGEST_CELL || memchr(cell.text, 0, cell.length))
        return false;
    memcpy(text, cell.text, cell.length);
    text[cell.length] = '\0';
    memcpy(plain, format, strlen(format) + 1);
    *out = (tc_lenient_time){0};
    struct tm fields = {.tm_year = 70, .tm_mday = 1};
    const char *rest = cut_fraction(plain, text, out) ? strptime(text, plain, &fields) : NULL;
    if (!rest || fields.tm_year <= -1900 || fields.tm_year >= 10000 - 1900)
        return false;
    out->clock.seconds = fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec;
    out->clock.has_clock = find_conversion(format, "HIklMSTRrXcs");
    out->clock.has_offset = find_conversion(format, "zs");
    out->clock.offset = out->clock.has_offset ? (int32_t)fields.tm_gmtoff : 0;
    const tc_date date = {fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};
    if (!tc_date_exists(date) || !take_rest(rest, out))
        return false;
    for (size_t order = 0; order < TC_ORDER_UNKNOWN; order++)
        out->dates[order] = date;
    out->orders = (1U << TC_ORDER_UNKNOWN) - 1;
    out->form.clock_at = 0;
    return true;
}
