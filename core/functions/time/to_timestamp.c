/* to_timestamp and to_date: read a time by a template. They take the spellings that PostgreSQL
 * takes, except that text which is left over or does not fit is an error. */
#include "base/text/ascii.h"
#include "functions/time/moment.h"
#include "functions/time/template.h"

#define MOST_DIGITS 9

typedef struct {
    tc_scanner in;
    int32_t fields[TC_PATTERN_COUNT];
    bool is_given[TC_PATTERN_COUNT];
    bool is_west;
} parser;

static bool set(parser *self, tc_pattern_kind kind, int32_t value)
{
    const bool conflicts = self->is_given[kind] && self->fields[kind] != value;
    self->is_given[kind] = true;
    self->fields[kind] = value;
    return !conflicts;
}

static void skip_spaces(tc_scanner *in)
{
    while (tc_ascii_is_space(tc_scanner_peek(in)))
        in->at++;
}

static bool is_separator(char byte)
{
    return byte > 0 && !(byte >= '0' && byte <= '9') &&
           !((byte | ' ') >= 'a' && (byte | ' ') <= 'z');
}

/* Any separator stands for any other, or for none. A sign is left to an offset that follows. */
static bool take_text(tc_scanner *in, char wanted, tc_pattern_kind next)
{
    const char byte = tc_scanner_peek(in);
    if (!is_separator(wanted)) {
        in->at++;
        return (byte | ' ') == (wanted | ' ');
    }
    const bool is_sign = (byte == '-' || byte == '+') &&
                         (next == TC_PATTERN_OFFSET || next == TC_PATTERN_OFFSET_HOURS);
    in->at += is_separator(byte) && !is_sign;
    return true;
}

/* The index of the name that comes next, whole or cut to `width`; -1 if there is none. */
static int32_t take_name(tc_scanner *in, const char *const *names, int32_t count, int width)
{
    for (int32_t i = 0; i < count; i++) {
        const size_t length = TC_MIN(strlen(names[i]), (size_t)width);
        if ((size_t)(in->end - in->at) >= length && strncasecmp(in->at, names[i], length) == 0) {
            in->at += length;
            return i;
        }
    }
    return -1;
}

/* A number that another follows at once has exactly its pattern's width. */
static bool take_number(parser *self, const tc_pattern *pattern, bool is_fixed)
{
    const size_t width = (size_t)pattern->width;
    tc_scanned_number number = tc_scanner_take_number(&self->in, is_fixed ? width : MOST_DIGITS);
    if (number.digits < (is_fixed ? width : 1))
        return false;
    if (pattern->kind == TC_PATTERN_FRACTION) {
        if (number.digits > width)
            return false;
        for (; number.digits < MOST_DIGITS; number.digits++)
            number.value *= 10;
    }
    if (pattern->kind == TC_PATTERN_YEAR && width == 2 && number.digits < 4)
        number.value += number.value < 70 ? 2000 : 1900;
    for (int i = 0; pattern->ordinal && i < 2; i++)
        self->in.at += self->in.at < self->in.end && !is_separator(*self->in.at) &&
                       !tc_scanner_at_digit(&self->in);
    return (pattern->kind != TC_PATTERN_YEAR || width != 2 || number.digits != 3) &&
           set(self, pattern->kind, number.value);
}

static bool take_offset(parser *self, const tc_pattern *pattern)
{
    self->is_west = tc_scanner_take(&self->in, '-');
    if (!self->is_west)
        tc_scanner_take(&self->in, '+');
    const tc_scanned_number hours = tc_scanner_take_number(&self->in, 2);
    if (hours.digits == 0 || !set(self, TC_PATTERN_OFFSET_HOURS, hours.value))
        return false;
    if (pattern->kind != TC_PATTERN_OFFSET || !tc_scanner_take(&self->in, ':'))
        return true;
    return take_number(self, &(tc_pattern){TC_PATTERN_OFFSET_MINUTES, .width = 2}, true);
}

static bool take_pattern(parser *self, const tc_pattern *pattern, const tc_pattern *next)
{
    static const char *const halves[2][2] = {{"am", "pm"}, {"a.m.", "p.m."}};
    tc_scanner *in = &self->in;
    int32_t index;
    switch (pattern->kind) {
    case TC_PATTERN_MONTH_NAME:
        index = take_name(in, tc_month_names, 12, pattern->width);
        return index >= 0 && set(self, TC_PATTERN_MONTH, index + 1);
    case TC_PATTERN_DAY_NAME:
        return take_name(in, tc_weekday_names, 7, pattern->width) >= 0;
    case TC_PATTERN_MERIDIEM:
        index = take_name(in, halves[pattern->width > 2], 2, pattern->width);
        return index >= 0 && set(self, TC_PATTERN_MERIDIEM, index);
    case TC_PATTERN_OFFSET:
    case TC_PATTERN_OFFSET_HOURS:
        return take_offset(self, pattern);
    default:
        return take_number(self, pattern,
                           !pattern->is_unpadded && !pattern->ordinal &&
                               next->kind >= TC_PATTERN_OFFSET_MINUTES);
    }
}

static bool can_be_read(const tc_pattern *pattern)
{
    return pattern->kind != TC_PATTERN_UNSUPPORTED && pattern->kind != TC_PATTERN_ZONE &&
           pattern->kind <= TC_PATTERN_FRACTION &&
           (pattern->kind != TC_PATTERN_YEAR || pattern->width % 2 == 0);
}

static tc_status fail_reading(const tc_call *call, size_t row, tc_sqlstate sqlstate,
                              const char *why, tc_error *err)
{
    const tc_string_view text = tc_text_argument(call, 0, row),
                         template = tc_text_argument(call, 1, row);
    return tc_fail_as(err, TC_ERR_DATA, sqlstate, "cannot read '%.*s' as '%.*s': %s",
                      tc_string_view_shown(text), text.bytes, tc_string_view_shown(template),
                      template.bytes, why);
}

/* The patterns after the end of the text keep their defaults. */
static tc_status read_fields(const tc_call *call, size_t row, parser *self, tc_error *err)
{
    const tc_string_view text = tc_text_argument(call, 1, row);
    tc_template template = {tc_scanner_of(text.bytes, text.length), false};
    tc_pattern next;
    bool fits = true;
    skip_spaces(&self->in);
    for (bool has_more = tc_template_next(&template, &next); has_more && fits;) {
        const tc_pattern pattern = next;
        has_more = tc_template_next(&template, &next);
        if (!can_be_read(&pattern))
            return tc_fail_pattern(call, &pattern, err);
        if (self->in.at == self->in.end)
            continue;
        if (pattern.kind == TC_PATTERN_TEXT) {
            fits = take_text(&self->in, pattern.text.bytes[0], next.kind);
        } else {
            skip_spaces(&self->in);
            fits = take_pattern(self, &pattern, &next);
            skip_spaces(&self->in);
        }
    }
    skip_spaces(&self->in);
    return fits && self->in.at == self->in.end
               ? TC_OK
               : fail_reading(call, row, TC_SQLSTATE_INVALID_DATETIME_FORMAT,
                              fits ? "text is left over" : "it does not fit the template", err);
}

static bool find_day(const parser *self, int64_t *days)
{
    const int32_t *fields = self->fields;
    const bool *is_given = self->is_given;
    const tc_date date = {fields[TC_PATTERN_YEAR],
                          is_given[TC_PATTERN_MONTH] ? fields[TC_PATTERN_MONTH] : 1,
                          is_given[TC_PATTERN_DAY] ? fields[TC_PATTERN_DAY] : 1};
    if (!tc_date_exists(date))
        return false;
    *days = tc_date_to_days(date);
    if (!is_given[TC_PATTERN_DAY_OF_YEAR])
        return true;
    *days = tc_date_to_days((tc_date){date.year, 1, 1}) + fields[TC_PATTERN_DAY_OF_YEAR] - 1;
    const tc_date found = tc_date_from_days(*days);
    return found.year == date.year && (!is_given[TC_PATTERN_MONTH] || found.month == date.month) &&
           (!is_given[TC_PATTERN_DAY] || found.day == date.day);
}

static bool find_hour(parser *self, int64_t *hour)
{
    const int32_t *fields = self->fields;
    const bool has_short_hour = self->is_given[TC_PATTERN_HOUR_OF_12];
    if (has_short_hour && !set(self, TC_PATTERN_HOUR, fields[TC_PATTERN_HOUR_OF_12]))
        return false;
    *hour = fields[TC_PATTERN_HOUR];
    if (!has_short_hour && !self->is_given[TC_PATTERN_MERIDIEM])
        return *hour < 24;
    const bool fits = *hour >= 1 && *hour <= 12;
    *hour = *hour % 12 + (fields[TC_PATTERN_MERIDIEM] ? 12 : 0);
    return fits;
}

TC_ROWWISE(read_time)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    parser self = {.in = tc_scanner_of(text.bytes, text.length)};
    TC_TRY(read_fields(call, row, &self, err));
    const int32_t *fields = self.fields;
    int64_t days, hour;
    if (!self.is_given[TC_PATTERN_YEAR])
        return fail_reading(call, row, TC_SQLSTATE_INVALID_DATETIME_FORMAT, "it has no year", err);
    if (!find_day(&self, &days) || !find_hour(&self, &hour) || fields[TC_PATTERN_MINUTE] > 59 ||
        fields[TC_PATTERN_SECOND] > 59 || fields[TC_PATTERN_OFFSET_HOURS] > 15 ||
        fields[TC_PATTERN_OFFSET_MINUTES] > 59)
        return fail_reading(call, row, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                            "a field is out of range", err);
    const int32_t offset =
        fields[TC_PATTERN_OFFSET_HOURS] * 3600 + fields[TC_PATTERN_OFFSET_MINUTES] * 60;
    const tc_moment moment = {.seconds = days * TC_SECONDS_PER_DAY + hour * 3600 +
                                         (int64_t)fields[TC_PATTERN_MINUTE] * 60 +
                                         fields[TC_PATTERN_SECOND],
                              .nanos = fields[TC_PATTERN_FRACTION],
                              .offset = self.is_west ? -offset : offset,
                              .has_clock = true,
                              .has_offset = self.is_given[TC_PATTERN_OFFSET_HOURS] ||
                                            self.is_given[TC_PATTERN_OFFSET_MINUTES]};
    return tc_moment_result(call, row, moment, err);
}

#define TEXT TC_TYPE_STRING

const tc_function tc_to_timestamp_functions[] = {
    {"to_timestamp", TC_TYPE_TIMESTAMPTZ, {TEXT, TEXT}, TC_CAN_FAIL, .kernel = read_time},
    {"to_date", TC_TYPE_DATE, {TEXT, TEXT}, TC_CAN_FAIL, .kernel = read_time},
    {0},
};
