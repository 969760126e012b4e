/* Type inference. Each cell is classified by its form alone (integer, number with a decimal comma,
 * date, word and so on), and a column's profile counts the cells of each kind
 * (formats/infer/profile.h). This file turns the profiles into a converter for each column: its
 * type, decimal mark and date order. Counts add up in any order, so threads, workers and shards all
 * infer the same.
 *
 * A large table is first profiled from a few sampled blocks, and its types are a guess. A scan that
 * meets a cell against the guess fails with TC_RETRY_TYPES; the session then profiles every cell
 * and runs the statement again. A column whose values are at least half numbers, or half times, is
 * read as such, and a stray word in it is an error rather than a reason to make it text. */
#include "formats/infer/type_inference.h"

#include "base/text/names.h"
#include "formats/infer/date_order.h"
#include "formats/json/geojson.h"

#define POINT_KINDS (TC_KIND(POINT) | TC_KIND(POINT_WHOLE))
#define PLAIN_KINDS (TC_KIND(INTEGER) | TC_KIND(DIGITS) | TC_KIND(FLOAT))
#define EITHER_KINDS (TC_KIND(EITHER_POINT) | TC_KIND(EITHER_COMMA))

static bool is_mostly(const tc_column_profile *profile, unsigned kinds)
{
    const uint64_t count = tc_column_profile_sum(profile, kinds);
    return count > 0 && 2 * count >= tc_column_profile_values(profile);
}

/* The decimal mark that a column's own cells show, or 0. Away from semicolons 1.234.567 alone
 * shows none: it may be an address or a version. */
static char shown_decimal(const tc_column_profile *profile, char separator)
{
    const uint64_t points = tc_column_profile_sum(profile, POINT_KINDS);
    uint64_t commas = profile->counts[TC_CELL_COMMA];
    if (commas > 0 || separator == ';')
        commas += profile->counts[TC_CELL_COMMA_WHOLE];
    if (points + commas == 0)
        return 0;
    /* Between commas, a few cells such as "1,5" among many such as 1.234 are the strays. */
    const uint64_t doubtful = separator == ',' ? profile->counts[TC_CELL_EITHER_POINT] : 0;
    return commas > points + doubtful ? ',' : '.';
}

/* The mark that all the columns of numbers agree on, or 0. */
static char common_decimal(const tc_inference_input *evidence)
{
    bool has_points = false, has_commas = false;
    for (size_t i = 0; i < evidence->width; i++) {
        if (!is_mostly(&evidence->profile[i], TC_NUMBER_KINDS))
            continue;
        const char mark = shown_decimal(&evidence->profile[i], evidence->separator);
        has_points |= mark == '.';
        has_commas |= mark == ',';
    }
    if (has_points == has_commas)
        return 0;
    return has_points ? '.' : ',';
}

static char choose_decimal(const tc_inference_input *evidence, const tc_column_profile *profile,
                           char common)
{
    if (evidence->options->decimal)
        return evidence->options->decimal;
    const char own = shown_decimal(profile, evidence->separator);
    if (own)
        return own;
    if (evidence->separator == ',' && common == ',' && !profile->counts[TC_CELL_EITHER_COMMA])
        return 0;
    return common;
}

/* Whether 1.250 may be a whole number, when nothing shows the decimal mark. A program that drops
 * the zeros from 85.000 would not write 1.250, and 950 is far closer to 1,234 than to 1.234. */
static bool may_part_thousands(const tc_column_profile *profile, char separator)
{
    const uint64_t *counts = profile->counts;
    return separator == ';' || (counts[TC_PROFILE_HUNDREDS] && counts[TC_PROFILE_SMALL_EITHER]) ||
           (counts[TC_PROFILE_NONZERO] && counts[TC_PROFILE_ROUND_EITHER]);
}

static unsigned number_kinds(char decimal, bool may_be_grouped)
{
    if (decimal == ',')
        return PLAIN_KINDS | EITHER_KINDS | TC_KIND(COMMA) | TC_KIND(COMMA_WHOLE);
    if (decimal == '.')
        return PLAIN_KINDS | EITHER_KINDS | POINT_KINDS;
    return PLAIN_KINDS | POINT_KINDS | (may_be_grouped ? 0 : TC_KIND(EITHER_POINT));
}

static unsigned whole_kinds(char decimal)
{
    if (decimal == ',')
        return TC_KIND(INTEGER) | TC_KIND(EITHER_POINT) | TC_KIND(COMMA_WHOLE);
    return TC_KIND(INTEGER) | TC_KIND(POINT_WHOLE) | (decimal ? TC_KIND(EITHER_COMMA) : 0);
}

/* From the counts of the cells that have each. */
static tc_type time_type(uint64_t clocks, uint64_t offsets, uint64_t nanos)
{
    if (nanos > 0)
        return TC_TYPE(TIMESTAMP_NS);
    if (offsets > 0)
        return TC_TYPE(TIMESTAMPTZ);
    return clocks > 0 ? TC_TYPE(TIMESTAMP) : TC_TYPE(DATE);
}

/* Of times of day such as 18.10.05, some are dates as well. */
static bool holds_clocks(const tc_column_profile *profile)
{
    const uint64_t *counts = profile->counts, clocks = counts[TC_CELL_CLOCK];
    const uint64_t doubtful = counts[TC_PROFILE_MAY_BE_CLOCK];
    return is_mostly(profile, TC_KIND(CLOCK)) ||
           (clocks > 0 && doubtful == counts[TC_CELL_TIME] && 3 * clocks >= doubtful &&
            is_mostly(profile, TC_KIND(CLOCK) | TC_KIND(TIME)));
}

static void infer_type(const tc_column_profile *profile, tc_converter *converter)
{
    const unsigned numbers = converter->kinds | EITHER_KINDS,
                   whole = whole_kinds(converter->decimal);
    const uint64_t values = tc_column_profile_values(profile);
    /* Where no cell has a fraction, 1E5 is a code if 007 is one. */
    const bool may_be_codes = profile->counts[TC_PROFILE_EXPONENT] > 0 &&
                              tc_column_profile_sum(profile, numbers & ~whole & ~PLAIN_KINDS) == 0;
    const bool has_numbers = is_mostly(profile, numbers | POINT_KINDS | TC_KIND(COMMA));
    /* "unknown" is a missing value only among numbers. */
    const uint64_t cells = values + (has_numbers ? 0 : profile->counts[TC_PROFILE_UNKNOWN]);
    converter->type = TC_TYPE(STRING);
    if (cells == 0) {
        converter->type = TC_TYPE(DOUBLE);
        converter->kinds = 0;
    } else if (2 * profile->counts[TC_CELL_TIME] >= cells && !holds_clocks(profile)) {
        converter->type =
            time_type(profile->counts[TC_PROFILE_CLOCK], profile->counts[TC_PROFILE_OFFSET],
                      profile->counts[TC_PROFILE_NANOS]);
        converter->kinds = TC_KIND(TIME);
    } else if (profile->counts[TC_CELL_BOOLEAN] == cells) {
        converter->type = TC_TYPE(BOOLEAN);
        converter->kinds = TC_KIND(BOOLEAN);
    } else if (!has_numbers) {
        converter->text_cause = holds_clocks(profile) ? TC_TEXT_CLOCKS : TC_TEXT_WORDS;
    } else if (may_be_codes && profile->counts[TC_CELL_DIGITS] == 0) {
        converter->type = TC_TYPE(DOUBLE);
        converter->kinds = whole | TC_KIND(FLOAT); /* any other cell may change the guess */
    } else if (!may_be_codes &&
               tc_column_profile_sum(profile, numbers & ~whole & ~TC_KIND(DIGITS)) > 0) {
        converter->type = TC_TYPE(DOUBLE);
    } else if (profile->counts[TC_CELL_DIGITS] > 0) {
        converter->text_cause = TC_TEXT_IDS;
    } else {
        converter->type = TC_TYPE(INT64);
        converter->kinds = whole;
    }
}

static bool wants_text(const tc_read_options *options, const char *name)
{
    for (size_t i = 0; i < options->text_columns.count; i++)
        if (tc_names_match(options->text_columns.items[i], name))
            return true;
    return options->all_text;
}

/* By its name, since 01:30 beside a date may as well be a duration or the sunrise. */
static bool is_time_of_day(const char *name)
{
    static const char *const names[] = {"time",    "clock", "hour",    "utc",       "zeit",
                                        "uhrzeit", "heure", "hora",    "ora",       "tijd",
                                        "tid",     "czas",  "godzina", "время",     "时间",
                                        "時間",    "時刻",  "시간",    "timestamp", "local"};
    char word[16] = "";
    name += strspn(name, "<[(#_ ");
    memcpy(word, name, TC_MIN(strcspn(name, " _-([.,>])"), sizeof word - 1));
    for (size_t i = 0; i < TC_COUNT(names); i++)
        if (tc_names_match(word, names[i]))
            return true;
    return false;
}

/* Gives a column of dates the time of day from the column beside it. */
static void join_clock(const tc_inference_input *evidence, tc_converter *converters, size_t date,
                       size_t clock)
{
    if (clock >= evidence->width || converters[date].type.id != TC_TYPE_DATE ||
        (evidence->has_header && !is_time_of_day(evidence->fields[clock].name)) ||
        (clock < date && clock > 0 && converters[clock - 1].clock == clock))
        return;
    const uint64_t *counts = evidence->profile[clock].counts;
    /* Under such a name, 18.10.05 is no date. */
    if (evidence->has_header && !evidence->is_declared &&
        converters[clock].type.id == TC_TYPE_DATE &&
        counts[TC_PROFILE_MAY_BE_CLOCK] == counts[TC_CELL_TIME] && !converters[clock].time_format)
        converters[clock] =
            (tc_converter){TC_TYPE(STRING), .clock = TC_NO_CELL, .text_cause = TC_TEXT_CLOCKS};
    if (converters[clock].text_cause != TC_TEXT_CLOCKS)
        return;
    converters[date].type =
        time_type(1, counts[TC_PROFILE_CLOCK_OFFSET], counts[TC_PROFILE_CLOCK_NANOS]);
    converters[date].clock = (uint32_t)clock;
}

static bool fits_time_format(const tc_column_profile *profile)
{
    const uint64_t count = profile->counts[TC_PROFILE_FORMATTED];
    return count > 0 && 2 * count >= tc_column_profile_values(profile);
}

/* Readings may fit a format such as %Y%j by chance, so of the columns of numbers only the first
 * takes it, and none if another column does. Returns the width for none. */
static size_t find_formatted_numbers(const tc_inference_input *evidence)
{
    size_t found = evidence->width;
    for (size_t i = evidence->width; i-- > 0;) {
        if (!fits_time_format(&evidence->profile[i]))
            continue;
        if (!is_mostly(&evidence->profile[i], TC_NUMBER_KINDS))
            return evidence->width;
        found = i;
    }
    return found;
}

static void take_time_format(const char *format, const tc_column_profile *profile,
                             tc_converter *converter)
{
    converter->time_format = format;
    converter->kinds = TC_KIND(TIME);
    converter->type = time_type(profile->counts[TC_PROFILE_FORMATTED_CLOCK],
                                profile->counts[TC_PROFILE_FORMATTED_OFFSET],
                                profile->counts[TC_PROFILE_FORMATTED_NANOS]);
}

/* In a file without a header: a column between one of labels and an empty one, which like the
 * labels has cells in only some rows. */
static bool holds_settings(const tc_inference_input *evidence, size_t column)
{
    if (evidence->has_header || column == 0 || column + 2 >= evidence->width)
        return false;
    const tc_column_profile *profile = &evidence->profile[column], *labels = profile - 1;
    return tc_column_profile_values(profile + 1) == 0 && is_mostly(labels, TC_KIND(WORD)) &&
           labels->counts[TC_CELL_EMPTY] > 0 &&
           profile->counts[TC_CELL_EMPTY] >= labels->counts[TC_CELL_EMPTY];
}

static bool is_time(const tc_converter *converter)
{
    return tc_type_of(converter->type)->family == TC_FAMILY_TIME;
}

static tc_converter decide(const tc_inference_input *evidence, size_t column, char common,
                           size_t formatted_numbers)
{
    const tc_read_options *options = evidence->options;
    const tc_column_profile *profile = &evidence->profile[column];
    tc_converter converter = {.type = evidence->fields[column].type,
                              .decimal = choose_decimal(evidence, profile, common),
                              .order = options->date_order,
                              .order_is_given = options->date_order != TC_ORDER_UNKNOWN,
                              .clock = TC_NO_CELL};
    converter.kinds =
        number_kinds(converter.decimal, may_part_thousands(profile, evidence->separator));
    converter.may_be_grouped = !converter.decimal && profile->counts[TC_CELL_EITHER_POINT] > 0 &&
                               !profile->counts[TC_PROFILE_NONZERO];
    if (converter.order == TC_ORDER_UNKNOWN)
        converter.order = tc_date_order_choose(profile, evidence->saw_every_cell);
    converter.is_declared = evidence->is_declared;
    if (evidence->is_declared)
        converter.time_format = is_time(&converter) ? options->time_format : NULL;
    else if (wants_text(options, evidence->fields[column].name))
        converter.type = TC_TYPE(STRING);
    else if (evidence->has_features && !strcmp(evidence->fields[column].name, TC_GEOMETRY_COLUMN))
        converter.type = TC_TYPE(GEOMETRY);
    else if (fits_time_format(profile) &&
             (column == formatted_numbers || !is_mostly(profile, TC_NUMBER_KINDS)))
        take_time_format(options->time_format, profile, &converter);
    else if (holds_settings(evidence, column))
        converter =
            (tc_converter){TC_TYPE(STRING), .clock = TC_NO_CELL, .text_cause = TC_TEXT_SETTINGS};
    else
        infer_type(profile, &converter);
    return converter;
}

void tc_infer_converters(const tc_inference_input *evidence, tc_converter *out)
{
    const char common = common_decimal(evidence);
    const size_t formatted_numbers = find_formatted_numbers(evidence);
    for (size_t i = 0; i < evidence->width; i++)
        out[i] = decide(evidence, i, common, formatted_numbers);
    for (size_t i = 0; i < evidence->width; i++) {
        join_clock(evidence, out, i, i + 1);
        join_clock(evidence, out, i, i - 1);
    }
    for (size_t i = 0; i < evidence->width; i++)
        evidence->fields[i].type = out[i].type;
}

bool tc_converter_is_ambiguous(const tc_converter *converter, const tc_column_profile *profile)
{
    if (is_time(converter))
        return !(converter->time_format && fits_time_format(profile)) &&
               converter->order == TC_ORDER_UNKNOWN && profile->counts[TC_PROFILE_NEEDS_ORDER] > 0;
    return tc_type_is_number(converter->type) && !converter->decimal &&
           tc_column_profile_sum(profile, EITHER_KINDS & ~converter->kinds) > 0;
}

static const char *const order_names[] = {"day first", "month first", "year first"};

void tc_converter_describe(const tc_converter *converter, const tc_column_profile *profile,
                           const tc_schema *schema, tc_buffer *out)
{
    const bool is_number = tc_type_is_number(converter->type);
    const unsigned grouped = whole_kinds(converter->decimal) & ~TC_KIND(INTEGER);
    const unsigned marked = EITHER_KINDS | TC_KIND(COMMA);
    const char *note = "";
    if (tc_column_profile_values(profile) == 0 && converter->kinds == 0)
        note = "no values";
    else if (tc_converter_is_ambiguous(converter, profile))
        note = is_number ? "ambiguous: needs decimal" : "ambiguous: needs date_order";
    else if (converter->text_cause == TC_TEXT_IDS)
        note = "leading zeros, or too long for INT64";
    else if (converter->text_cause == TC_TEXT_SETTINGS)
        note = "settings beside the rows";
    else if (converter->time_format && fits_time_format(profile))
        note = "by time_format";
    else if (is_time(converter) && profile->counts[TC_PROFILE_NEEDS_ORDER] > 0)
        note = order_names[converter->order];
    else if (is_number && converter->decimal == ',' &&
             tc_column_profile_sum(profile, marked & ~grouped) > 0)
        note = "decimal comma";
    else if (is_number && tc_column_profile_sum(profile, grouped) > 0)
        note = "thousands separators";
    tc_buffer_add(out, note);
    if (converter->clock != TC_NO_CELL)
        tc_buffer_printf(out, "%swith the time of day from \"%s\"", note[0] ? ", " : "",
                         schema->fields[converter->clock].name);
}

void tc_converter_announce(const tc_converter *converter, const tc_column_profile *profile,
                           const char *name, const tc_schema *schema, const tc_context *context)
{
    const uint64_t numbers = tc_column_profile_sum(profile, TC_NUMBER_KINDS | TC_KIND(TIME));
    const uint64_t *fits = &profile->counts[TC_PROFILE_FITS_ORDER];
    if (converter->clock != TC_NO_CELL)
        tc_context_notice(
            context, "column \"%s\" takes its time of day from \"%s\", and is NULL where that is",
            name, schema->fields[converter->clock].name);
    if (converter->text_cause == TC_TEXT_IDS)
        tc_context_notice(context,
                          "column \"%s\" is read as text: its numbers have leading zeros or are "
                          "too long for INT64; CAST gives their values",
                          name);
    else if (converter->text_cause == TC_TEXT_WORDS && numbers > 0 &&
             10 * numbers >= tc_column_profile_values(profile))
        tc_context_notice(context,
                          "column \"%s\" is read as text: it has numbers or times, but more words; "
                          "name words that mean NULL with na => '...' or --na",
                          name);
    else if (!is_time(converter) || converter->time_format || converter->order_is_given ||
             converter->order == TC_ORDER_UNKNOWN)
        return;
    else if (converter->order != tc_date_order_by_fit(profile))
        tc_context_notice(context,
                          "the dates in column \"%s\" are read %s, since only then does time run "
                          "evenly; date_order or --date-order says otherwise",
                          name, order_names[converter->order]);
    else if (converter->order < TC_ORDER_YMD && fits[TC_ORDER_YMD] == fits[converter->order])
        tc_context_notice(context,
                          "the dates in column \"%s\" are read %s; if they begin with the year, "
                          "give date_order => 'ymd' or --date-order ymd",
                          name, order_names[converter->order]);
}
