/* Type inference. Each cell is classified by its form alone (integer, number with a decimal comma,
 * date, word and so on), and a column's profile counts the cells of each kind (formats/census.h).
 * This file turns the profiles into a converter for each column: its type, decimal mark and date
 * order. Counts add up in any order, so threads, workers and shards all infer the same.
 *
 * A large table is first profiled from a few sampled blocks, and its types are a guess. A scan that
 * meets a cell against the guess fails with TC_ERR_RETYPE; the session then profiles every cell and
 * runs the statement again. A column whose values are at least half numbers, or half times, is read
 * as such, and a stray word in it is an error rather than a reason to make it text. */
#include "formats/reading.h"

#include "base/names.h"
#include "formats/geojson.h"

#define POINT_KINDS (TC_KIND(POINT) | TC_KIND(POINT_WHOLE))
#define PLAIN_KINDS (TC_KIND(INTEGER) | TC_KIND(DIGITS) | TC_KIND(FLOAT))
#define MISSING_KINDS (TC_KIND(EMPTY) | TC_KIND(MARKER))
#define EITHER_KINDS (TC_KIND(EITHER_POINT) | TC_KIND(EITHER_COMMA))

static uint64_t count_values(const tc_census *census)
{
    return tc_census_sum(census, ~MISSING_KINDS);
}

static bool is_mostly(const tc_census *census, unsigned kinds)
{
    const uint64_t count = tc_census_sum(census, kinds);
    return count > 0 && 2 * count >= count_values(census);
}

/* The decimal mark that a column's own cells show, or 0. Away from semicolons 1.234.567 alone
 * shows none: it may be an address or a version. */
static char shown_decimal(const tc_census *census, char separator)
{
    const uint64_t points = tc_census_sum(census, POINT_KINDS);
    uint64_t commas = census->counts[TC_CELL_COMMA];
    if (commas > 0 || separator == ';')
        commas += census->counts[TC_CELL_COMMA_WHOLE];
    if (points + commas == 0)
        return 0;
    /* Between commas, a few cells such as "1,5" among many such as 1.234 are the strays. */
    const uint64_t doubtful = separator == ',' ? census->counts[TC_CELL_EITHER_POINT] : 0;
    return commas > points + doubtful ? ',' : '.';
}

/* The mark that all the columns of numbers agree on, or 0. */
static char common_decimal(const tc_evidence *evidence)
{
    bool has_points = false, has_commas = false;
    for (size_t i = 0; i < evidence->width; i++) {
        if (!is_mostly(&evidence->census[i], TC_NUMBER_KINDS))
            continue;
        const char mark = shown_decimal(&evidence->census[i], evidence->separator);
        has_points |= mark == '.';
        has_commas |= mark == ',';
    }
    if (has_points == has_commas)
        return 0;
    return has_points ? '.' : ',';
}

static char choose_decimal(const tc_evidence *evidence, const tc_census *census, char common)
{
    if (evidence->options->decimal)
        return evidence->options->decimal;
    const char own = shown_decimal(census, evidence->separator);
    if (own)
        return own;
    if (evidence->separator == ',' && common == ',' && !census->counts[TC_CELL_EITHER_COMMA])
        return 0;
    return common;
}

static unsigned number_kinds(char decimal, char separator)
{
    if (decimal == ',')
        return PLAIN_KINDS | EITHER_KINDS | TC_KIND(COMMA) | TC_KIND(COMMA_WHOLE);
    if (decimal == '.')
        return PLAIN_KINDS | EITHER_KINDS | POINT_KINDS;
    return PLAIN_KINDS | POINT_KINDS | (separator == ';' ? 0 : TC_KIND(EITHER_POINT));
}

static unsigned whole_kinds(char decimal)
{
    if (decimal == ',')
        return TC_KIND(INTEGER) | TC_KIND(EITHER_POINT) | TC_KIND(COMMA_WHOLE);
    return TC_KIND(INTEGER) | TC_KIND(POINT_WHOLE) | (decimal ? TC_KIND(EITHER_COMMA) : 0);
}

/* The order that fits the most dates. 15/01/26 is not taken to begin with the year, unless
 * nothing else fits as well; 15-01-26 may. */
static tc_date_order choose_order(const tc_census *census)
{
    const uint64_t *fits = &census->counts[TC_TALLY_FITS_ORDER];
    const uint64_t best = TC_MAX(fits[TC_ORDER_DMY], fits[TC_ORDER_MDY]);
    if (fits[TC_ORDER_YMD] > best)
        return TC_ORDER_YMD;
    if (fits[TC_ORDER_DMY] == fits[TC_ORDER_MDY] ||
        (fits[TC_ORDER_YMD] == best && census->counts[TC_TALLY_YEAR_MAY_LEAD] > 0))
        return TC_ORDER_UNKNOWN;
    return fits[TC_ORDER_DMY] == best ? TC_ORDER_DMY : TC_ORDER_MDY;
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

static void infer_type(const tc_census *census, tc_reading *reading)
{
    const unsigned numbers = reading->kinds | EITHER_KINDS, whole = whole_kinds(reading->decimal);
    const uint64_t values = count_values(census);
    reading->type = TC_TYPE(STRING);
    if (values == 0) {
        reading->type = TC_TYPE(DOUBLE);
        reading->kinds = 0;
    } else if (is_mostly(census, TC_KIND(TIME))) {
        reading->type = time_type(census->counts[TC_TALLY_CLOCK], census->counts[TC_TALLY_OFFSET],
                                  census->counts[TC_TALLY_NANOS]);
        reading->kinds = TC_KIND(TIME);
    } else if (census->counts[TC_CELL_BOOLEAN] == values) {
        reading->type = TC_TYPE(BOOLEAN);
        reading->kinds = TC_KIND(BOOLEAN);
    } else if (!is_mostly(census, numbers | POINT_KINDS | TC_KIND(COMMA))) {
        reading->text_cause = is_mostly(census, TC_KIND(CLOCK)) ? TC_TEXT_CLOCKS : TC_TEXT_WORDS;
    } else if (tc_census_sum(census, numbers & ~whole & ~TC_KIND(DIGITS)) > 0) {
        reading->type = TC_TYPE(DOUBLE);
    } else if (census->counts[TC_CELL_DIGITS] > 0) {
        reading->text_cause = TC_TEXT_IDS;
    } else {
        reading->type = TC_TYPE(INT64);
        reading->kinds = whole;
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
    memcpy(word, name, TC_MIN(strcspn(name, " _-([.,"), sizeof word - 1));
    for (size_t i = 0; i < TC_COUNT(names); i++)
        if (tc_names_match(word, names[i]))
            return true;
    return false;
}

/* Gives a column of dates the time of day from the column beside it. */
static void join_clock(const tc_evidence *evidence, tc_reading *readings, size_t date, size_t clock)
{
    if (clock >= evidence->width || readings[date].type.id != TC_TYPE_DATE ||
        readings[clock].text_cause != TC_TEXT_CLOCKS ||
        (evidence->has_header && !is_time_of_day(evidence->fields[clock].name)) ||
        (clock < date && clock > 0 && readings[clock - 1].clock == clock))
        return;
    const uint64_t *counts = evidence->census[clock].counts;
    readings[date].type = time_type(counts[TC_CELL_CLOCK], counts[TC_TALLY_CLOCK_OFFSET],
                                    counts[TC_TALLY_CLOCK_NANOS]);
    readings[date].clock = (uint32_t)clock;
}

static tc_reading decide(const tc_evidence *evidence, size_t column, char common)
{
    const tc_read_options *options = evidence->options;
    const tc_census *census = &evidence->census[column];
    tc_reading reading = {.type = evidence->fields[column].type,
                          .decimal = choose_decimal(evidence, census, common),
                          .order = options->date_order,
                          .clock = TC_NO_CELL};
    reading.kinds = number_kinds(reading.decimal, evidence->separator);
    if (reading.order == TC_ORDER_UNKNOWN)
        reading.order = choose_order(census);
    if (evidence->is_declared)
        reading.is_declared = true;
    else if (wants_text(options, evidence->fields[column].name))
        reading.type = TC_TYPE(STRING);
    else if (evidence->has_features && !strcmp(evidence->fields[column].name, TC_GEOMETRY_COLUMN))
        reading.type = TC_TYPE(GEOMETRY);
    else
        infer_type(census, &reading);
    return reading;
}

void tc_readings_decide(const tc_evidence *evidence, tc_reading *out)
{
    const char common = common_decimal(evidence);
    for (size_t i = 0; i < evidence->width; i++)
        out[i] = decide(evidence, i, common);
    for (size_t i = 0; i < evidence->width; i++) {
        join_clock(evidence, out, i, i + 1);
        join_clock(evidence, out, i, i - 1);
        evidence->fields[i].type = out[i].type;
    }
}

static bool is_time(const tc_reading *reading)
{
    return tc_type_of(reading->type)->family == TC_FAMILY_TIME;
}

bool tc_reading_is_ambiguous(const tc_reading *reading, const tc_census *census)
{
    if (is_time(reading))
        return reading->order == TC_ORDER_UNKNOWN && census->counts[TC_TALLY_NEEDS_ORDER] > 0;
    return tc_type_is_number(reading->type) && !reading->decimal &&
           tc_census_sum(census, EITHER_KINDS & ~reading->kinds) > 0;
}

static const char *const order_names[] = {"day first", "month first", "year first"};

void tc_reading_describe(const tc_reading *reading, const tc_census *census,
                         const tc_schema *schema, tc_text *out)
{
    const bool is_number = tc_type_is_number(reading->type);
    const unsigned grouped = whole_kinds(reading->decimal) & ~TC_KIND(INTEGER);
    const unsigned marked = EITHER_KINDS | TC_KIND(COMMA);
    const char *note = "";
    if (count_values(census) == 0 && reading->kinds == 0)
        note = "no values";
    else if (tc_reading_is_ambiguous(reading, census))
        note = is_number ? "ambiguous: needs decimal" : "ambiguous: needs date_order";
    else if (reading->text_cause == TC_TEXT_IDS)
        note = "leading zeros, or too long for INT64";
    else if (is_time(reading) && census->counts[TC_TALLY_NEEDS_ORDER] > 0)
        note = order_names[reading->order];
    else if (is_number && reading->decimal == ',' && tc_census_sum(census, marked & ~grouped) > 0)
        note = "decimal comma";
    else if (is_number && tc_census_sum(census, grouped) > 0)
        note = "thousands separators";
    tc_text_add(out, note);
    if (reading->clock != TC_NO_CELL)
        tc_text_printf(out, "%swith the time of day from \"%s\"", note[0] ? ", " : "",
                       schema->fields[reading->clock].name);
}

void tc_reading_announce(const tc_reading *reading, const tc_census *census, const char *name,
                         const tc_schema *schema, const tc_context *context)
{
    const uint64_t numbers = tc_census_sum(census, TC_NUMBER_KINDS | TC_KIND(TIME));
    const uint64_t *fits = &census->counts[TC_TALLY_FITS_ORDER];
    if (reading->clock != TC_NO_CELL)
        tc_context_notice(
            context, "column \"%s\" takes its time of day from \"%s\", and is NULL where that is",
            name, schema->fields[reading->clock].name);
    if (reading->text_cause == TC_TEXT_IDS)
        tc_context_notice(context,
                          "column \"%s\" is read as text: its numbers have leading zeros or are "
                          "too long for INT64; CAST gives their values",
                          name);
    else if (reading->text_cause == TC_TEXT_WORDS && numbers > 0 &&
             10 * numbers >= count_values(census))
        tc_context_notice(context,
                          "column \"%s\" is read as text: it has numbers or times, but more words; "
                          "name words that mean NULL with na => '...' or --na",
                          name);
    else if (is_time(reading) && reading->order < TC_ORDER_YMD &&
             reading->order == choose_order(census) && fits[TC_ORDER_YMD] == fits[reading->order])
        tc_context_notice(context,
                          "the dates in column \"%s\" are read %s; if they begin with the year, "
                          "give date_order => 'ymd' or --date-order ymd",
                          name, order_names[reading->order]);
}
