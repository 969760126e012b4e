#include "coordinator/cli/autodetect/time_notation.h"

#include <math.h>

#include "data/rows.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "formats/convert/lenient_time.h"

/* 1970 to 2050, in days since the end of 1899. Modified Julian dates of this age lie above. */
#define FIRST_DAY_NUMBER 25569
#define LAST_DAY_NUMBER 55000

#define CLOCKS_ARE "times of day, put on 1970-01-01"

enum {
    DAYS,
    HOURS,
    MINUTES,
    SECONDS,
    WHOLE_DAY_NUMBERS,
    DAY_NUMBERS,
    MONTHS,
    MINUTES_AND_SECONDS,
    /* Each of these also reads the times of day of the one before. */
    CLOCKS,
    LENIENT_CLOCKS,
    DOTTED_CLOCKS,
    NONE
};

static const tc_time_notation notations[] = {
    [DAYS] = {"dates written as YYYYMMDD", "date_from_digits(#)", TC_TYPE_DATE, false},
    [HOURS] = {"times written as YYYYMMDDhh", "timestamp_from_digits(#)", TC_TYPE_TIMESTAMP, false},
    [MINUTES] = {"times written as YYYYMMDDhhmm", "timestamp_from_digits(#)", TC_TYPE_TIMESTAMP,
                 false},
    [SECONDS] = {"times written as YYYYMMDDhhmmss", "timestamp_from_digits(#)", TC_TYPE_TIMESTAMP,
                 false},
    [WHOLE_DAY_NUMBERS] = {"a spreadsheet's day numbers", "date_from_spreadsheet(#)", TC_TYPE_DATE,
                           false},
    [DAY_NUMBERS] = {"a spreadsheet's day numbers", "timestamp_from_spreadsheet(#)",
                     TC_TYPE_TIMESTAMP, false},
    [MONTHS] = {"months, each as its first day", "CAST(# || '-01' AS DATE)", TC_TYPE_DATE, false},
    [MINUTES_AND_SECONDS] = {"minutes and seconds, put on 1970-01-01", "CAST(# AS INTERVAL)",
                             TC_TYPE_TIMESTAMP, true},
    [CLOCKS] = {CLOCKS_ARE, "CAST(# AS INTERVAL)", TC_TYPE_TIMESTAMP, true},
    [LENIENT_CLOCKS] = {CLOCKS_ARE, "CAST(CAST(# AS TIME) AS INTERVAL)", TC_TYPE_TIMESTAMP, true},
    [DOTTED_CLOCKS] =
        {CLOCKS_ARE,
         "CAST(CAST(regexp_replace(#, '^(\\d+)\\.(\\d+)\\.', '\\1:\\2:') AS TIME) AS INTERVAL)",
         TC_TYPE_TIMESTAMP, true},
};

static bool is_date(int64_t digits)
{
    const tc_date date = {(int32_t)(digits / 10000), (int32_t)(digits / 100 % 100),
                          (int32_t)(digits % 100)};
    return date.year >= 1700 && date.year < 2200 && tc_date_exists(date);
}

static int notation_of_number(long double value, bool is_whole, bool may_count_days)
{
    if (may_count_days && value >= FIRST_DAY_NUMBER && value <= LAST_DAY_NUMBER)
        return is_whole ? WHOLE_DAY_NUMBERS : DAY_NUMBERS;
    if (!is_whole || value < 0 || value >= 1e14L)
        return NONE;
    int64_t digits = (int64_t)value;
    int found = DAYS;
    for (; digits >= 100000000; digits /= 100, found++)
        if (digits % 100 >= (digits < 10000000000 ? 24 : 60))
            return NONE;
    return is_date(digits) ? found : NONE;
}

/* Whether the text begins like the shape, in which 9 is any digit. */
static bool begins_as(const char *text, size_t length, const char *shape)
{
    for (size_t i = 0; shape[i]; i++)
        if (i == length || (shape[i] == '9' ? text[i] < '0' || text[i] > '9' : text[i] != shape[i]))
            return false;
    return true;
}

/* Hours may go beyond 24 in the plainest form, for the time since a start. 12:30.5 is no time of
 * day: it has minutes and seconds. */
static int notation_of_text(const tc_string *string, long double *position)
{
    const char *text = tc_string_bytes(string);
    const size_t length = tc_string_length(string);
    if (length == 7 && begins_as(text, length, "9999-99")) {
        tc_scanner in = tc_scanner_of(text, length);
        const int month = (text[5] - '0') * 10 + (text[6] - '0');
        *position = tc_scanner_take_number(&in, 4).value * 12 + month;
        return month >= 1 && month <= 12 ? MONTHS : NONE;
    }
    const size_t tens = begins_as(text, length, "99");
    const bool is_plain =
        begins_as(text + tens, length - tens, length - tens == 4 ? "9:99" : "9:99:99") &&
        begins_as(text + length - 1, 1, "9");
    const bool lacks_hours = begins_as(text + tens, length - tens, "9:99.9");
    tc_lenient_time time;
    if (!lacks_hours && tc_lenient_clock_parse((tc_cell){text, length, false}, &time) &&
        !time.clock.has_offset) {
        *position = time.clock.seconds + time.clock.nanos / 1e9L;
        if (text[tens + 1] == '.')
            return DOTTED_CLOCKS;
        return is_plain && (length <= tens + 7 || text[tens + 7] == '.') ? CLOCKS : LENIENT_CLOCKS;
    }
    tc_interval interval;
    if (!(is_plain || lacks_hours) || !tc_interval_parse(text, length, &interval))
        return NONE;
    *position = (long double)tc_interval_nanos(&interval) / TC_NANOS_PER_SECOND;
    return lacks_hours ? MINUTES_AND_SECONDS : CLOCKS;
}

bool tc_time_notation_lacks_hours(const tc_time_notation *notation)
{
    return notation == &notations[MINUTES_AND_SECONDS];
}

long double tc_time_notation_position(const tc_vector *values, size_t row)
{
    long double position;
    if (tc_vector_is_null(values, row))
        return NAN;
    if (values->type.id != TC_TYPE_STRING)
        return tc_number_at(values, row);
    return notation_of_text(tc_vector_at(values, row), &position) == NONE ? NAN : position;
}

const tc_time_notation *tc_time_notation_find(const tc_vector *values, size_t rows,
                                              bool may_count_days)
{
    const tc_family family = tc_type_of(values->type)->family;
    if (family != TC_FAMILY_STRING && !tc_type_is_number(values->type))
        return NULL;
    int common = NONE;
    for (size_t row = 0; row < rows; row++) {
        if (tc_vector_is_null(values, row))
            continue;
        long double position;
        const int found = family == TC_FAMILY_STRING
                              ? notation_of_text(tc_vector_at(values, row), &position)
                              : notation_of_number(tc_number_at(values, row),
                                                   family == TC_FAMILY_INTEGER, may_count_days);
        const bool are_clocks = found >= CLOCKS && common >= CLOCKS;
        if (found == NONE || (common != NONE && found != common && !are_clocks))
            return NULL;
        common = common == NONE ? found : TC_MAX(common, found);
    }
    return common != NONE ? &notations[common] : NULL;
}

void tc_time_notation_add_sql(const tc_time_notation *notation, const char *column, tc_buffer *sql)
{
    for (const char *c = notation->sql; *c; c++) {
        if (*c == '#')
            tc_buffer_add_quoted(sql, column, strlen(column), '"');
        else
            tc_buffer_append(sql, c, 1);
    }
}
