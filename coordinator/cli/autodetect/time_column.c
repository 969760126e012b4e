#include "coordinator/cli/autodetect/time_column.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "data/numeric/number.h"
#include "data/rows.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"

/* From 1979 to 2103. No two units' ranges overlap. */
#define EARLIEST_EPOCH 3e17L
#define LATEST_EPOCH 4.2e18L

static const struct {
    const char *name, *spellings;
    int64_t nanos;
} units[] = {
    {"seconds", " s sec secs second seconds ", TC_NANOS_PER_SECOND},
    {"milliseconds", " ms msec milli millis milliseconds ", 1000000},
    {"microseconds", " us µs μs usec micros microseconds ", 1000},
    {"nanoseconds", " ns nsec nanos nanoseconds ", 1},
    {"minutes", " min mins minutes ", 60 * TC_NANOS_PER_SECOND},
    {"hours", " h hr hrs hours ", 3600 * TC_NANOS_PER_SECOND},
};
#define EPOCH_UNITS 4 /* the first ones */

static const char time_words[] = " t ts time timestamp stamp datetime date epoch unix unixtime utc "
                                 "elapsed uptime zeit temps tiempo tempo 时间 時間 время ";
static const char date_words[] = " date datetime timestamp datum fecha 日期 日付 дата ";

typedef struct {
    bool mentions_time; /* as "event_time" does */
    bool is_only_time;  /* as "Time (ms)" is */
    bool mentions_date;
    int64_t unit;
} name_reading;

static void read_word(const char *word, name_reading *reading)
{
    const bool is_date = strstr(date_words, word);
    bool is_known = is_date || strstr(time_words, word);
    reading->mentions_date |= is_date;
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        if (strstr(units[i].spellings, word)) {
            reading->unit = units[i].nanos;
            is_known = true;
        }
    }
    reading->mentions_time |= is_known;
    reading->is_only_time &= is_known;
}

static bool is_letter(char byte)
{
    return (byte & 0x80) || isalpha((unsigned char)byte);
}

/* Words end at what is not a letter, and where camelCase has a hump. */
static name_reading read_name(const char *name)
{
    name_reading reading = {.is_only_time = true};
    char word[32] = " ";
    size_t length = 1;
    for (const char *c = name; *c; c++) {
        if (!is_letter(*c))
            continue;
        if (length + 2 < sizeof word)
            word[length++] = (char)(*c & 0x80 ? *c : tolower(*c));
        if (!is_letter(c[1]) || (islower((unsigned char)*c) && isupper((unsigned char)c[1]))) {
            memcpy(word + length, " ", 2);
            read_word(word, &reading);
            length = 1;
        }
    }
    reading.is_only_time &= reading.mentions_time;
    return reading;
}

typedef struct {
    long double low, high;
    size_t count, rises, falls;
} profile;

static profile profile_of(const tc_vector *column, size_t rows)
{
    profile found = {INFINITY, -INFINITY, 0, 0, 0};
    long double previous = NAN;
    for (size_t row = 0; row < rows; row++) {
        if (tc_vector_is_null(column, row))
            continue;
        const long double value = tc_number_at(column, row);
        found.low = fminl(found.low, value);
        found.high = fmaxl(found.high, value);
        found.count++;
        found.rises += value > previous;
        found.falls += value < previous;
        previous = value;
    }
    return found;
}

/* It may start again now and then, for another series. */
static bool runs_one_way(profile values)
{
    return TC_MAX(values.rises, values.falls) > 10 * TC_MIN(values.rises, values.falls);
}

/* The finest power of ten that leaves far larger values than those seen room in 64 bits, and
 * that does not reach into a double's rounding. */
static int64_t scale_for(profile values, bool is_epoch)
{
    const long double largest = fmaxl(fabsl(values.low), fabsl(values.high));
    int64_t scale = INT64_C(1000000000000000);
    while (scale > 1 && largest * scale > (is_epoch ? 4.5e15L : 1e15L))
        scale /= 10;
    return scale;
}

static tc_time_column interpret(const tc_row_sample *sample, uint32_t column)
{
    const tc_field *field = &sample->schema.fields[column];
    const tc_vector *cells = &sample->rows.batch.columns[column];
    const size_t rows = sample->rows.batch.rows;
    const name_reading name = read_name(field->name);
    tc_time_column time = {column, field, .type = field->type, .has_no_rows = rows == 0,
                           .scale = 1};
    if (!name.unit || !tc_type_is_number(field->type))
        time.notation = tc_time_notation_find(cells, rows, name.mentions_date);
    if (time.notation)
        time.type = (tc_type){.id = time.notation->gives};
    if (!tc_type_is_number(time.type))
        return time;
    const profile values = profile_of(cells, rows);
    time.unit = name.unit;
    time.might_count_days = !name.unit && tc_time_notation_find(cells, rows, true);
    for (size_t i = 0; i < EPOCH_UNITS && values.count; i++) {
        if ((!time.unit || time.unit == units[i].nanos) &&
            values.low * units[i].nanos >= EARLIEST_EPOCH &&
            values.high * units[i].nanos <= LATEST_EPOCH) {
            time.unit = units[i].nanos;
            time.is_epoch = true;
        }
    }
    if (tc_type_of(time.field->type)->family == TC_FAMILY_FLOAT) {
        time.unit = time.unit ? time.unit : TC_NANOS_PER_SECOND;
        time.scale = scale_for(values, time.is_epoch);
    }
    return time;
}

/* From the weakest evidence to the strongest. */
typedef enum {
    NO_EVIDENCE,
    FIRST_AND_STEADY,
    NAME_HINTS_AND_STEADY,
    NAMED_BUT_TEXT, /* refused, rather than passed over for a weaker guess */
    EPOCH_AND_STEADY,
    NAMED,
    NAMED_EPOCH,
    TIMES_WITH_NULLS,
    DATES,
    TIMESTAMPS,
} evidence;

static evidence evidence_for(const tc_row_sample *sample, uint32_t column)
{
    const tc_field *field = &sample->schema.fields[column];
    const name_reading name = read_name(field->name);
    const bool is_time = tc_type_of(field->type)->family == TC_FAMILY_TIME;
    const tc_time_column time = interpret(sample, column);
    if (time.notation && !tc_type_is_number(field->type))
        return name.is_only_time ? NAMED : EPOCH_AND_STEADY;
    if (!is_time && !tc_type_is_number(field->type))
        return name.is_only_time && !name.unit ? NAMED_BUT_TEXT : NO_EVIDENCE;

    const size_t rows = sample->rows.batch.rows;
    const profile values = profile_of(&sample->rows.batch.columns[column], rows);
    if (is_time && values.count < rows)
        return TIMES_WITH_NULLS;
    if (is_time)
        return field->type.id == TC_TYPE_DATE ? DATES : TIMESTAMPS;
    const bool is_epoch = time.is_epoch || time.notation, is_steady = runs_one_way(values);
    if (is_epoch && name.mentions_time)
        return NAMED_EPOCH;
    if (name.is_only_time && (is_steady || column == 0 || strlen(field->name) > 3))
        return NAMED;
    if (!is_steady)
        return NO_EVIDENCE;
    if (is_epoch)
        return EPOCH_AND_STEADY;
    return name.mentions_time ? NAME_HINTS_AND_STEADY : (column ? NO_EVIDENCE : FIRST_AND_STEADY);
}

static tc_status guess(const tc_row_sample *sample, uint32_t *column, tc_error *err)
{
    evidence best = NO_EVIDENCE;
    for (uint32_t i = 0; i < sample->schema.count; i++) {
        const evidence found = evidence_for(sample, i);
        if (found > best) {
            best = found;
            *column = i;
        }
    }
    if (best != NO_EVIDENCE)
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA, "no column looks like a time");
    tc_row_sample_list_columns(sample, err);
    tc_error_hint(err, "name one that holds dates, timestamps or numbers with --time");
    tc_row_sample_hint_shape(sample, err);
    return TC_ERR_DATA;
}

static tc_status refuse_type(const tc_row_sample *sample, uint32_t column, tc_error *err)
{
    const tc_field *field = &sample->schema.fields[column];
    const tc_vector *values = &sample->rows.batch.columns[column];
    size_t row = 0;
    while (row < sample->rows.batch.rows && tc_vector_is_null(values, row))
        row++;
    if (row == sample->rows.batch.rows)
        return tc_fail(err, TC_ERR_DATA, "the time column \"%s\" is empty", field->name);
    const tc_value example = tc_value_at(values, row);
    tc_buffer text = {.memory = sample->arena.memory};
    tc_value_print(&example, NULL, &text);
    tc_error_set(err, TC_ERR_DATA, "the time column \"%s\" holds %s values such as '%.60s'",
                 field->name, tc_type_name(field->type), text.data ? text.data : "");
    tc_error_hint(err, "it must hold dates, timestamps or numbers; --time chooses another column");
    if (tc_row_sample_holds_clocks(sample, column))
        tc_error_hint(err, "times of day need a column of dates, unless they are on the 24-hour "
                           "clock and in order within one day; --time chooses another column");
    tc_row_sample_hint_shape(sample, err);
    tc_buffer_release(&text);
    return TC_ERR_DATA;
}

tc_status tc_time_column_find(const tc_row_sample *sample, const char *name, tc_time_column *out,
                              tc_error *err)
{
    uint32_t column = 0;
    TC_TRY(name ? tc_schema_find(&sample->schema, name, &column, err)
                : guess(sample, &column, err));
    *out = interpret(sample, column);
    if (!tc_type_is_number(out->type) && tc_type_of(out->type)->family != TC_FAMILY_TIME)
        return refuse_type(sample, column, err);
    return TC_OK;
}

void tc_time_column_describe(const tc_time_column *time, tc_buffer *out)
{
    const char *meaning =
        tc_type_is_number(time->type) ? "plain numbers" : tc_type_name(time->type);
    if (time->notation)
        meaning = time->notation->description;
    for (size_t i = 0; i < TC_COUNT(units); i++)
        meaning = units[i].nanos == time->unit ? units[i].name : meaning;
    tc_buffer_printf(out, "%s%s", meaning, time->is_epoch ? " since 1970" : "");
}

void tc_time_column_add_value(const tc_time_column *time, tc_buffer *out)
{
    const char *name = time->field->name;
    if (time->notation)
        tc_time_notation_add_sql(time->notation, name, out);
    else
        tc_buffer_add_quoted(out, name, strlen(name), '"');
}

static void add_double(double value, tc_buffer *out)
{
    char text[TC_PRINT_MAX];
    tc_buffer_append(out, text, tc_print_double(value, text));
}

static bool add_number(const char *text, tc_buffer *out)
{
    int64_t whole;
    double fraction;
    if (tc_parse_int64(text, strlen(text), &whole))
        tc_buffer_printf(out, "%" PRId64, whole);
    else if (tc_parse_double(text, strlen(text), &fraction) && isfinite(fraction))
        add_double(fraction, out);
    else
        return false;
    return true;
}

static bool add_epoch(const tc_time_column *time, const tc_moment *moment, const tc_zone *zone,
                      tc_buffer *out)
{
    int64_t micros;
    if (!tc_moment_store(moment, TC_TYPE(TIMESTAMPTZ), zone, &micros))
        return false;
    const long double count = ((long double)micros * 1000 + moment->nanos % 1000) / time->unit;
    if (time->scale == 1 && fabsl(count) < 9e18L)
        tc_buffer_printf(out, "%.0Lf", ceill(count));
    else
        add_double((double)count, out);
    return true;
}

static bool add_timestamp(tc_type type, const tc_moment *moment, const tc_zone *zone,
                          tc_buffer *out)
{
    tc_value value = {.type = type.id == TC_TYPE_DATE ? TC_TYPE(TIMESTAMP) : type};
    if (!tc_moment_store(moment, value.type, zone, &value.as))
        return false;
    tc_buffer_printf(out, "%s '", tc_type_name(value.type));
    tc_value_print(&value, zone, out);
    tc_buffer_add(out, "'");
    return true;
}

tc_status tc_time_column_bound(const tc_time_column *time, const char *flag, const char *text,
                               const tc_zone *zone, tc_buffer *out, tc_error *err)
{
    const bool is_number = tc_type_is_number(time->type);
    if (is_number && add_number(text, out))
        return TC_OK;
    if (is_number && !time->is_epoch && !time->has_no_rows)
        return tc_fail(err, TC_ERR_USAGE, "%s takes a number, as \"%s\" holds, not '%s'", flag,
                       time->field->name, text);
    tc_moment moment;
    const bool is_time = tc_moment_parse(text, strlen(text), &moment);
    if (is_time && time->has_no_rows) {
        tc_buffer_add(out, "NULL");
        return TC_OK;
    }
    if (is_time && (is_number ? add_epoch(time, &moment, zone, out)
                              : add_timestamp(time->type, &moment, zone, out)))
        return TC_OK;
    return tc_fail(err, TC_ERR_USAGE,
                   "%s takes a time such as 2026-03-01 or '2026-03-01 14:30', not '%s'", flag,
                   text);
}

static tc_status add_gap_count(long double count, const char *text, tc_buffer *out, tc_error *err)
{
    count = count > 9e18L ? 9e18L : count;
    if (!(count >= 0.5L) || fabsl(count - roundl(count)) > count * 1e-12L)
        return tc_fail(
            err, TC_ERR_USAGE,
            "--gap must be a positive, whole number of the time column's units, not '%s'", text);
    tc_buffer_printf(out, "%.0Lf", count);
    return TC_OK;
}

tc_status tc_time_column_gap(const tc_time_column *time, const char *text, tc_buffer *out,
                             tc_error *err)
{
    const bool is_number = tc_type_is_number(time->type);
    double count;
    tc_interval interval;
    const bool is_bare = tc_parse_double(text, strlen(text), &count);
    if (is_bare && is_number)
        return add_gap_count((long double)count * time->scale, text, out, err);
    if (is_bare || !tc_interval_parse(text, strlen(text), &interval) || interval.months ||
        tc_interval_nanos(&interval) <= 0)
        return tc_fail(err, TC_ERR_USAGE,
                       "--gap takes a positive duration such as 30s, 10m or 2d, not '%s'", text);
    if (is_number && !time->unit)
        return tc_fail(err, TC_ERR_USAGE, "--gap takes a number, as \"%s\" holds, not '%s'",
                       time->field->name, text);
    if (is_number)
        return add_gap_count((long double)tc_interval_nanos(&interval) * time->scale / time->unit,
                             text, out, err);
    tc_buffer_add(out, "INTERVAL ");
    tc_buffer_add_quoted(out, text, strlen(text), '\'');
    return TC_OK;
}
