/* to_char: writes a time by a template. */
#include <stdlib.h>

#include "functions/time/moment.h"
#include "functions/time/template.h"

#define JULIAN_DAY_OF_1970 2440588

/* Sets the number that each pattern stands for. */
static void split(tc_moment moment, int64_t fields[TC_PATTERN_COUNT])
{
    const int64_t days = tc_floor_div(moment.seconds, TC_SECONDS_PER_DAY),
                  clock = tc_floor_mod(moment.seconds, TC_SECONDS_PER_DAY);
    const tc_date date = tc_date_from_days(days);
    const int64_t day_of_year = days - tc_date_to_days((tc_date){date.year, 1, 1});
    /* An ISO week belongs to the year of its Thursday. */
    const int64_t since_monday = tc_floor_mod(days + 3, 7), thursday = days - since_monday + 3;
    const int32_t iso_year = tc_date_from_days(thursday).year;
    const int64_t iso_week = (thursday - tc_date_to_days((tc_date){iso_year, 1, 1})) / 7;

    fields[TC_PATTERN_YEAR] = date.year;
    fields[TC_PATTERN_CENTURY] = (date.year + 99) / 100;
    fields[TC_PATTERN_QUARTER] = (date.month + 2) / 3;
    fields[TC_PATTERN_MONTH] = date.month;
    fields[TC_PATTERN_WEEK] = day_of_year / 7 + 1;
    fields[TC_PATTERN_WEEK_OF_MONTH] = (date.day + 6) / 7;
    fields[TC_PATTERN_DAY] = date.day;
    fields[TC_PATTERN_DAY_OF_YEAR] = day_of_year + 1;
    fields[TC_PATTERN_DAY_OF_WEEK] = (since_monday + 1) % 7 + 1;
    fields[TC_PATTERN_JULIAN_DAY] = days + JULIAN_DAY_OF_1970;
    fields[TC_PATTERN_ISO_YEAR] = iso_year;
    fields[TC_PATTERN_ISO_WEEK] = iso_week + 1;
    fields[TC_PATTERN_ISO_DAY_OF_WEEK] = since_monday + 1;
    fields[TC_PATTERN_ISO_DAY_OF_YEAR] = iso_week * 7 + since_monday + 1;
    fields[TC_PATTERN_HOUR] = clock / 3600;
    fields[TC_PATTERN_HOUR_OF_12] = (clock / 3600 + 11) % 12 + 1;
    fields[TC_PATTERN_MINUTE] = clock / 60 % 60;
    fields[TC_PATTERN_SECOND] = clock % 60;
    fields[TC_PATTERN_SECOND_OF_DAY] = clock;
    fields[TC_PATTERN_FRACTION] = moment.nanos;
    fields[TC_PATTERN_OFFSET_HOURS] = abs(moment.offset) / 3600;
    fields[TC_PATTERN_OFFSET_MINUTES] = abs(moment.offset) / 60 % 60;
}

/* In the letter case of the pattern, and cut or padded to `width`. */
static void put_word(const tc_pattern *pattern, const char *word, size_t width, tc_buffer *out)
{
    const size_t length = TC_MIN(strlen(word), width);
    for (size_t i = 0; i < (pattern->is_unpadded ? length : width); i++) {
        const char model = pattern->text.bytes[i == 0 ? 0 : pattern->text.length - 1];
        const bool is_upper =
            i < length && word[i] >= 'a' && pattern->text.bytes[0] < 'a' && model < 'a';
        tc_buffer_append(out, &(char){(char)(i >= length ? ' ' : word[i] - (is_upper ? ' ' : 0))},
                         1);
    }
}

static void put_number(const tc_pattern *pattern, int64_t value, tc_buffer *out)
{
    static const int32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000};
    const tc_pattern_kind kind = pattern->kind;
    if (kind == TC_PATTERN_FRACTION)
        value /= TC_NANOS_PER_SECOND / powers[pattern->width];
    if ((kind == TC_PATTERN_YEAR || kind == TC_PATTERN_ISO_YEAR) && pattern->width < 4)
        value %= powers[pattern->width];
    const bool is_padded =
        !pattern->is_unpadded || kind == TC_PATTERN_FRACTION || kind == TC_PATTERN_OFFSET_MINUTES;
    tc_buffer_printf(out, "%0*lld", is_padded ? pattern->width : 1, (long long)value);
    if (!pattern->ordinal || kind == TC_PATTERN_OFFSET_MINUTES)
        return;
    const int64_t last = value % 100 / 10 == 1 || value % 10 > 3 ? 0 : value % 10;
    tc_buffer_append(out, &(pattern->ordinal == 'T' ? "THSTNDRD" : "thstndrd")[2 * last], 2);
}

static tc_status put_pattern(const tc_call *call, const tc_pattern *pattern, tc_moment moment,
                             const int64_t *fields, tc_buffer *out, tc_error *err)
{
    static const char *const halves[2][2] = {{"am", "pm"}, {"a.m.", "p.m."}};
    const size_t width = (size_t)pattern->width;
    const bool is_offset = pattern->kind == TC_PATTERN_OFFSET;
    switch (pattern->kind) {
    case TC_PATTERN_TEXT:
        tc_buffer_append(out, pattern->text.bytes, 1);
        break;
    case TC_PATTERN_UNSUPPORTED:
        return tc_fail_pattern(call, pattern, err);
    case TC_PATTERN_MONTH_NAME:
        put_word(pattern, tc_month_names[fields[TC_PATTERN_MONTH] - 1], width, out);
        break;
    case TC_PATTERN_DAY_NAME:
        put_word(pattern, tc_weekday_names[fields[TC_PATTERN_ISO_DAY_OF_WEEK] - 1], width, out);
        break;
    case TC_PATTERN_MERIDIEM:
        put_word(pattern, halves[width > 2][fields[TC_PATTERN_HOUR] >= 12], width, out);
        break;
    case TC_PATTERN_ZONE:
        if (moment.has_offset && strcmp(tc_zone_name(call->context->zone), "UTC") != 0)
            return tc_fail_pattern(call, pattern, err);
        put_word(pattern, "utc", moment.has_offset ? strlen("utc") : 0, out);
        break;
    case TC_PATTERN_OFFSET:
    case TC_PATTERN_OFFSET_HOURS:
        tc_buffer_printf(out, "%c%0*d", moment.offset < 0 ? '-' : '+',
                         is_offset && pattern->is_unpadded ? 1 : 2,
                         (int)fields[TC_PATTERN_OFFSET_HOURS]);
        if (is_offset && moment.offset % 3600 != 0)
            tc_buffer_printf(out, ":%02d", (int)fields[TC_PATTERN_OFFSET_MINUTES]);
        break;
    default:
        put_number(pattern, fields[pattern->kind], out);
    }
    return TC_OK;
}

static tc_status write_row(const tc_call *call, size_t row, tc_buffer *out, tc_error *err)
{
    const tc_moment moment = tc_moment_argument(call, 0, row);
    const tc_string_view text = tc_text_argument(call, 1, row);
    int64_t fields[TC_PATTERN_COUNT] = {0};
    split(moment, fields);
    if (fields[TC_PATTERN_YEAR] < 1)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "a time before the year 1 is not supported in to_char");
    tc_template template = {tc_scanner_of(text.bytes, text.length), false};
    for (tc_pattern pattern; tc_template_next(&template, &pattern);)
        TC_TRY(put_pattern(call, &pattern, moment, fields, out, err));
    call->skip[row] = text.length == 0;
    return tc_type_keep(TC_TYPE(STRING), out, call->strings, tc_cell_result(call, row), err);
}

static tc_status to_char(const tc_call *call, tc_error *err)
{
    tc_buffer text = {.memory = call->strings->memory};
    tc_status status = TC_OK;
    for (size_t row = 0; row < call->rows && status == TC_OK; row++) {
        tc_buffer_clear(&text);
        status = call->skip[row] ? TC_OK : write_row(call, row, &text, err);
    }
    tc_buffer_release(&text);
    return status;
}

#define TO_CHAR(type)                                                             \
    {                                                                             \
        "to_char", TC_TYPE_STRING, {TC_TYPE_##type, TC_TYPE_STRING}, TC_CAN_FAIL, \
            .kernel = to_char                                                     \
    }

const tc_function tc_to_char_functions[] = {
    TO_CHAR(TIMESTAMPTZ),
    TO_CHAR(TIMESTAMP),
    TO_CHAR(TIMESTAMP_NS),
    {0},
};
