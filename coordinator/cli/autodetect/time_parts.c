#include "coordinator/cli/autodetect/time_parts.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "coordinator/cli/autodetect/column_name.h"
#include "data/numeric/number.h"
#include "data/rows.h"
#include "data/time/calendar.h"

#define DAY TC_SECONDS_PER_DAY

static const struct {
    const char *names;
    const char *short_names; /* which mean this part only right after the part above it */
    long double low, high;
    int64_t seconds;
} kinds[TC_PART_CLOCK] = {
    [TC_PART_YEAR] = {" year yr yy yyyy jahr año ano année annee anno ", "", 0, 2200, DAY * 372},
    [TC_PART_MONTH] = {" month mon mo monat mes mês mois mese ", " m mm mn ", 1, 12, DAY * 31},
    [TC_PART_DAY] = {" day dy dd dayofmonth tag día dia jour giorno ", " d da ", 1, 31, DAY},
    [TC_PART_DAY_OF_YEAR] = {" doy dayofyear yday jday julianday ", " day ", 1, 366, DAY},
    [TC_PART_HOUR] = {" hour hr hh hhmm hhmmss hourminute hourofday stunde hora heure ora ", " h ",
                      0, 24, 3600},
    [TC_PART_MINUTE] = {" minute minuto ", " m mm mn mi min minutes ", 0, 60, 60},
    [TC_PART_SECOND] = {" second sekunde segundo ", " s ss sec seconds ", 0, 61, 1},
};

/* Not "ms" or "us": beside the seconds, such a column is as often a measured delay. */
static const struct {
    const char *names;
    int32_t nanos;
} fractions[] = {
    {" nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds ", 1},
    {" usec usecs micros microsec microsecs microsecond microseconds ", 1000},
};

/* Only its letters count, up to a bracket: "#YY", "mm_2" and "Hour (UTC)" are such names. */
static bool is_among(const char *name, const char *names)
{
    char word[24] = " ";
    size_t length = 1;
    for (const char *c = name; *c && *c != '(' && length + 2 < sizeof word; c++)
        if ((*c & 0x80) || isalpha((unsigned char)*c))
            word[length++] = (char)(*c & 0x80 ? *c : tolower(*c));
    word[length] = ' ';
    return length > 1 && strstr(names, word);
}

bool tc_time_part_names_clock(const char *name)
{
    return is_among(name, kinds[TC_PART_HOUR].names) ||
           is_among(name, kinds[TC_PART_MINUTE].names) ||
           is_among(name, kinds[TC_PART_SECOND].names);
}

/* Numbers with leading zeros are text. */
static long double number_at(const tc_vector *values, size_t row)
{
    if (tc_vector_is_null(values, row))
        return NAN;
    if (values->type.id != TC_TYPE_STRING)
        return tc_type_is_number(values->type) ? tc_number_at(values, row) : INFINITY;
    const tc_string *text = tc_vector_at(values, row);
    int64_t whole;
    return tc_parse_int64(tc_string_bytes(text), tc_string_length(text), &whole)
               ? (long double)whole
               : INFINITY;
}

/* Of a column of text: an English name, or three letters or more of it, perhaps with a full stop.
 */
static long double month_at(const tc_vector *values, size_t row)
{
    if (tc_vector_is_null(values, row))
        return NAN;
    const tc_string *string = tc_vector_at(values, row);
    const char *text = tc_string_bytes(string);
    size_t length = tc_string_length(string);
    length -= length > 0 && text[length - 1] == '.';
    for (size_t i = 0; length >= 3 && i < TC_COUNT(tc_month_names); i++)
        if (!strncasecmp(text, tc_month_names[i], length))
            return (long double)i + 1;
    return INFINITY;
}

static bool holds_month_names(const tc_vector *values, size_t rows)
{
    size_t names = 0;
    for (size_t row = 0; values->type.id == TC_TYPE_STRING && row < rows; row++)
        names += isfinite(month_at(values, row)) ? 1 : 0;
    return 2 * names > rows;
}

/* What an hour is in a column of whole numbers up to `high`, if they are times of day written as
 * 930 or 93000; else 1. */
static int32_t find_hour_unit(const tc_vector *values, size_t rows, long double high)
{
    bool has_seconds = high > 2400;
    for (size_t row = 0; row < rows; row++) {
        const long double value = number_at(values, row);
        if (fmodl(value, 100) >= 60 || fmodl(value, 10000) >= 6000)
            return 1;
        has_seconds |= values->type.id == TC_TYPE_STRING && !isnan(value) &&
                       tc_string_length(tc_vector_at(values, row)) == strlen("000930");
    }
    return has_seconds ? 10000 : high >= 100 ? 100 : 1;
}

static bool take_column(const tc_row_sample *sample, tc_time_part part, uint32_t column,
                        tc_time_parts *parts)
{
    long double low = INFINITY, high = -INFINITY;
    bool is_whole = true;
    const tc_vector *values = &sample->rows.batch.columns[column];
    const bool is_named =
        part == TC_PART_MONTH && holds_month_names(values, sample->rows.batch.rows);
    for (size_t row = 0; row < sample->rows.batch.rows; row++) {
        const long double value = is_named ? month_at(values, row) : number_at(values, row);
        if (is_named && isinf(value)) /* the query reports it */
            continue;
        low = fminl(low, value);
        high = fmaxl(high, value);
        is_whole &= !(value > floorl(value));
    }
    const int32_t unit = part == TC_PART_HOUR && is_whole
                             ? find_hour_unit(values, sample->rows.batch.rows, high)
                             : 1;
    if (low > high || low < kinds[part].low || high > kinds[part].high * unit ||
        (part < TC_PART_HOUR && !is_whole) || (part == TC_PART_YEAR && high >= 100 && low < 1000))
        return false;
    parts->names_months |= is_named;
    parts->has_short_year |= part == TC_PART_YEAR && high < 100;
    if (part == TC_PART_HOUR)
        parts->hour_unit = unit;
    parts->has[part] = true;
    parts->columns[part] = column;
    return true;
}

static bool find_part(const tc_row_sample *sample, tc_time_part part, tc_time_part above,
                      tc_time_parts *parts)
{
    for (uint32_t i = 0; i < sample->schema.count; i++) {
        const char *name = sample->schema.fields[i].name;
        const bool follows = parts->has[above] && parts->columns[above] + 1 == i;
        if ((is_among(name, kinds[part].names) ||
             (follows && is_among(name, kinds[part].short_names))) &&
            take_column(sample, part, i, parts))
            return true;
    }
    return false;
}

bool tc_time_parts_find_date(const tc_row_sample *sample, tc_time_parts *parts)
{
    const bool has_year = find_part(sample, TC_PART_YEAR, TC_PART_YEAR, parts);
    const bool has_month = find_part(sample, TC_PART_MONTH, TC_PART_YEAR, parts);
    if (has_month && find_part(sample, TC_PART_DAY, TC_PART_MONTH, parts))
        return true;
    if (!has_year)
        return false;
    parts->has[TC_PART_MONTH] =
        !find_part(sample, TC_PART_DAY_OF_YEAR, TC_PART_YEAR, parts) && has_month;
    return has_month || parts->has[TC_PART_DAY_OF_YEAR];
}

bool tc_time_parts_find_hour(const tc_row_sample *sample, tc_time_parts *parts)
{
    if (!find_part(sample, TC_PART_HOUR, TC_PART_DAY, parts))
        return false;
    if (parts->hour_unit == 100)
        find_part(sample, TC_PART_SECOND, TC_PART_HOUR, parts);
    else if (parts->hour_unit == 1 && find_part(sample, TC_PART_MINUTE, TC_PART_HOUR, parts))
        find_part(sample, TC_PART_SECOND, TC_PART_MINUTE, parts);
    return true;
}

bool tc_time_parts_take_digits(const tc_row_sample *sample, uint32_t column, tc_time_parts *parts)
{
    tc_time_parts found = *parts;
    if (!take_column(sample, TC_PART_HOUR, column, &found) || found.hour_unit == 1)
        return false;
    *parts = found;
    return true;
}

bool tc_time_parts_take_clock(const tc_row_sample *sample, uint32_t column, tc_time_parts *parts)
{
    const tc_vector *values = &sample->rows.batch.columns[column];
    const size_t rows = sample->rows.batch.rows;
    const tc_time_notation *notation = tc_time_notation_find(values, rows, false);
    if (!notation || !notation->is_clock || tc_time_notation_lacks_hours(notation))
        return false;
    for (size_t row = 0; row < rows; row++)
        if (tc_time_notation_position(values, row) > DAY)
            return false;
    parts->has[TC_PART_CLOCK] = true;
    parts->columns[TC_PART_CLOCK] = column;
    parts->clock = notation;
    return true;
}

static bool holds_counts_below(const tc_batch *rows, uint32_t column, long double limit)
{
    bool has_values = false;
    for (size_t row = 0; row < rows->rows; row++) {
        const long double value = number_at(&rows->columns[column], row);
        if (value < 0 || value >= limit || value > floorl(value))
            return false;
        has_values |= !isnan(value);
    }
    return has_values;
}

bool tc_time_parts_take_seconds(const tc_row_sample *sample, uint32_t column, tc_time_parts *parts)
{
    /* The two names may begin alike, as tv_sec and tv_usec do. */
    const char *name = sample->schema.fields[column].name, *word = NULL;
    for (const char *at = name; (at = strcasestr(at, "sec")); at++)
        word = at;
    if (!word || !is_among(word, " sec secs second seconds ") ||
        !holds_counts_below(&sample->rows.batch, column, (long double)UINT32_MAX))
        return false;
    const size_t stem = (size_t)(word - name);
    for (uint32_t i = 0; i < sample->schema.count; i++) {
        const char *other = sample->schema.fields[i].name;
        for (size_t k = 0; !strncasecmp(name, other, stem) && k < TC_COUNT(fractions); k++) {
            if (!is_among(other + stem, fractions[k].names) ||
                !holds_counts_below(&sample->rows.batch, i, 1e9L / fractions[k].nanos))
                continue;
            parts->has[TC_PART_SECOND] = parts->has[TC_PART_FRACTION] = true;
            parts->columns[TC_PART_SECOND] = column;
            parts->columns[TC_PART_FRACTION] = i;
            parts->fraction_unit = fractions[k].nanos;
            return true;
        }
    }
    return false;
}

bool tc_time_parts_have_date(const tc_time_parts *parts)
{
    return parts->has[TC_PART_YEAR] || parts->has[TC_PART_FRACTION];
}

bool tc_time_parts_have_clock(const tc_time_parts *parts)
{
    return parts->has[TC_PART_HOUR] || parts->has[TC_PART_CLOCK];
}

long double tc_time_parts_position(const tc_time_parts *parts, const tc_batch *rows, size_t row)
{
    long double position = 0;
    for (tc_time_part part = 0; part < TC_PART_CLOCK; part++) {
        if (!parts->has[part])
            continue;
        const tc_vector *values = &rows->columns[parts->columns[part]];
        long double value = part == TC_PART_MONTH && parts->names_months ? month_at(values, row)
                                                                         : number_at(values, row);
        if (part == TC_PART_YEAR && parts->has_short_year)
            value += value < 69 ? 100 : 0;
        if (part == TC_PART_HOUR && parts->hour_unit == 10000)
            value = floorl(value / 100) + fmodl(value, 100) / 60;
        if (part == TC_PART_HOUR && parts->hour_unit > 1)
            value = floorl(value / 100) + fmodl(value, 100) / 60;
        position += part == TC_PART_FRACTION ? value * parts->fraction_unit / 1e9L
                                             : value * kinds[part].seconds;
    }
    if (parts->has[TC_PART_CLOCK])
        position += tc_time_notation_position(&rows->columns[parts->columns[TC_PART_CLOCK]], row);
    return position;
}

/* Appends `form`, with the part's number for each #. */
static void add_part(const tc_time_parts *parts, tc_time_part part, const char *form,
                     const tc_schema *schema, tc_buffer *sql)
{
    const bool is_whole = part < TC_PART_HOUR || (part == TC_PART_HOUR && parts->hour_unit > 1);
    for (const char *c = form; parts->has[part] && *c; c++) {
        if (*c != '#') {
            tc_buffer_append(sql, c, 1);
            continue;
        }
        tc_buffer_add(sql, "CAST(");
        tc_column_name_add(schema->fields[parts->columns[part]].name, sql);
        if (part == TC_PART_MONTH && parts->names_months)
            tc_buffer_add(sql, " AS TEXT)");
        else
            tc_buffer_add(sql, is_whole ? " AS INTEGER)" : " AS DOUBLE)");
    }
}

void tc_time_parts_add_date(const tc_time_parts *parts, const tc_schema *schema, tc_buffer *sql)
{
    if (parts->has[TC_PART_FRACTION]) {
        tc_buffer_add(sql, "TIMESTAMP_NS '1970-01-01'");
        return;
    }
    /* Any other word gives month 0, which make_date refuses. */
    const char *named_month = ", CAST((strpos(' jan feb mar apr may jun jul aug sep oct nov dec ', "
                              "' ' || lower(left(#, 3)) || ' ') + 3) / 4 AS INTEGER)";
    tc_buffer_add(sql, "make_date(");
    add_part(parts, TC_PART_YEAR, parts->has_short_year ? "(# + 31) % 100 + 1969" : "#", schema,
             sql);
    add_part(parts, TC_PART_MONTH, parts->names_months ? named_month : ", #", schema, sql);
    add_part(parts, TC_PART_DAY, ", #)", schema, sql);
    add_part(parts, TC_PART_DAY_OF_YEAR, ", 1, 1) + (# - 1)", schema, sql);
    if (parts->has[TC_PART_MONTH] && !parts->has[TC_PART_DAY])
        tc_buffer_add(sql, ", 1)");
}

void tc_time_parts_add_clock(const tc_time_parts *parts, const tc_schema *schema, tc_buffer *sql)
{
    add_part(parts, TC_PART_HOUR,
             parts->hour_unit == 10000
                 ? " + (# / 10000 * 3600 + # / 100 % 100 * 60 + # % 100) * INTERVAL '1 second'"
             : parts->hour_unit == 100 ? " + (# / 100 * 60 + # % 100) * INTERVAL '1 minute'"
                                       : " + # * INTERVAL '1 hour'",
             schema, sql);
    add_part(parts, TC_PART_MINUTE, " + # * INTERVAL '1 minute'", schema, sql);
    add_part(parts, TC_PART_SECOND, " + # * INTERVAL '1 second'", schema, sql);
    add_part(parts, TC_PART_FRACTION,
             parts->fraction_unit == 1 ? " + # * INTERVAL '1 nanosecond'"
                                       : " + # * INTERVAL '1 microsecond'",
             schema, sql);
    if (parts->has[TC_PART_CLOCK]) {
        tc_buffer_add(sql, " + ");
        tc_time_notation_add_sql(parts->clock, schema->fields[parts->columns[TC_PART_CLOCK]].name,
                                 sql);
    }
}
