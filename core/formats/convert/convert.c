/* The general parsers, for the cells that the fast path leaves. */
#include "formats/convert/convert.h"

#include <math.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "data/numeric/decimal.h"
#include "data/time/time_zone.h"
#include "data/types/array.h"
#include "data/types/jsonb.h"
#include "formats/convert/fast_path.h"
#include "formats/convert/formatted_time.h"
#include "formats/convert/lenient_number.h"
#include "formats/infer/markers.h"

/* Room for a date and a time of day from two cells, and for loads beyond them. */
#define JOINED_BYTES 96
#define SCREENED_VALUES 32
/* The first run is short: it shows how the column is spelled, which the vectors need to know. */
#define FIRST_RUN_CELLS 4

typedef enum {
    CELL_FITS,
    CELL_IS_BAD,
    CELL_IS_AMBIGUOUS,
    CELL_LOSES_OFFSET,
} outcome;

static outcome read_number(const tc_converter *converter, tc_cell cell, void *out)
{
    const unsigned kind = 1U << tc_number_kind(cell);
    if (!(converter->kinds & kind))
        return !converter->decimal && kind & (TC_KIND(EITHER_POINT) | TC_KIND(EITHER_COMMA))
                   ? CELL_IS_AMBIGUOUS
                   : CELL_IS_BAD;
    char plain[TC_MAX_NUMBER_BYTES];
    const size_t length = tc_number_respell(cell, converter->decimal == ',' ? ',' : '.', plain);
    return tc_type_of(converter->type)->parse(converter->type, plain, length, NULL, out)
               ? CELL_FITS
               : CELL_IS_BAD;
}

static bool is_coarse_enough(tc_type type, const tc_lenient_time *time)
{
    return type.id == TC_TYPE_TIMESTAMP_NS ||
           (!time->form.has_nanos && (type.id == TC_TYPE_TIMESTAMPTZ || !time->clock.has_offset) &&
            (type.id != TC_TYPE_DATE || !time->clock.has_clock));
}

/* Whether the zone's clock shows this instant's time again later. */
static bool is_repeated(const tc_moment *moment, const tc_zone *zone)
{
    const int64_t instant = moment->seconds - moment->offset;
    const int32_t offset = tc_zone_offset_at(zone, instant);
    return tc_zone_offset_of_wall(zone, instant + offset) != offset;
}

static bool read_iso_time(const tc_conversion *job, tc_type type, tc_cell cell, void *out)
{
    tc_moment moment;
    if (!tc_moment_parse(cell.text, cell.length, &moment))
        return false;
    if (job->converter->ignores_offsets)
        tc_moment_ignore_offset(&moment, type);
    return tc_moment_store(&moment, type, job->zone, out);
}

static outcome read_time(const tc_conversion *job, tc_time_shape *shape, tc_cell cell, void *out)
{
    const tc_converter *converter = job->converter;
    const tc_type type = converter->type;
    const tc_zone *zone = job->zone;
    tc_lenient_time time;
    tc_moment moment;
    const char *format = converter->time_format;
    if (!(format && tc_formatted_time_parse(format, cell, &time)) &&
        ((format && !converter->is_declared) || !tc_lenient_time_parse(cell, &time)))
        return converter->is_declared && read_iso_time(job, type, cell, out) ? CELL_FITS
                                                                             : CELL_IS_BAD;
    if (!tc_lenient_time_resolve(&time, converter->order, &moment))
        return converter->order == TC_ORDER_UNKNOWN ? CELL_IS_AMBIGUOUS : CELL_IS_BAD;
    if (converter->ignores_offsets || (converter->is_declared && type.id == TC_TYPE_DATE)) {
        tc_moment_ignore_offset(&moment, type);
        tc_moment_ignore_offset(&time.clock, type);
    }
    if (!(converter->is_declared || is_coarse_enough(type, &time)) ||
        !tc_moment_store(&moment, type, zone, out))
        return CELL_IS_BAD;
    if (zone && moment.has_offset && type.id == TC_TYPE_TIMESTAMP_NS && !converter->is_declared &&
        is_repeated(&moment, zone))
        return CELL_LOSES_OFFSET;
    /* Where the session's zone plays a part, the next cell may have another offset. */
    if (!format && (!zone || moment.has_offset == (type.id == TC_TYPE_TIMESTAMPTZ)))
        tc_time_shape_learn(shape, cell, &time, moment.seconds - moment.offset,
                            type.id == TC_TYPE_TIMESTAMP_NS);
    return CELL_FITS;
}

static tc_cell cell_of(const tc_conversion *job, size_t row, size_t table_column)
{
    return tc_grid_cell(job->grid, row, job->grid->input->cells[table_column]);
}

static void *place_of(const tc_conversion *job, size_t row)
{
    return tc_vector_at(&job->out->batch.columns[job->out_column], row);
}

static bool has_marked_value(const tc_conversion *job, tc_cell cell)
{
    if (job->markers->number_count == 0)
        return false;
    const tc_cell_kind kind = tc_number_kind(cell);
    return kind != TC_CELL_WORD &&
           tc_markers_match_number(job->markers, cell, kind, job->converter->decimal,
                                   job->converter->type);
}

/* A date with its time of day, in `joined`; or the one of the two that is missing. */
static tc_cell join_clock(const tc_conversion *job, size_t row, tc_cell date, char *joined)
{
    if (job->grid->input->cells[job->converter->clock] == TC_NO_CELL)
        return (tc_cell){"", 0, false};
    const tc_cell clock = tc_cell_trim(cell_of(job, row, job->converter->clock));
    if (tc_cell_is_missing(date, job->markers) || has_marked_value(job, date))
        return date;
    if (tc_cell_is_missing(clock, job->markers) || has_marked_value(job, clock))
        return clock;
    const size_t date_length = TC_MIN(date.length, JOINED_BYTES / 2 - 1);
    const size_t clock_length = TC_MIN(clock.length, JOINED_BYTES / 2);
    memcpy(joined, date.text, date_length);
    joined[date_length] = ' ';
    memcpy(joined + date_length + 1, clock.text, clock_length);
    return (tc_cell){joined, date_length + 1 + clock_length, false};
}

static outcome read_value(const tc_conversion *job, tc_time_shape *shape, size_t row)
{
    const tc_converter *converter = job->converter;
    const tc_type_info *type = tc_type_of(converter->type);
    void *out = place_of(job, row);
    char joined[JOINED_BYTES + TC_PADDING];
    tc_cell cell = tc_cell_trim(cell_of(job, row, job->column));
    if (converter->clock != TC_NO_CELL)
        cell = join_clock(job, row, cell, joined);
    if (tc_cell_is_missing(cell, job->markers) || has_marked_value(job, cell) ||
        (tc_type_is_number(converter->type) && converter->kinds && tc_cell_is_unknown(cell))) {
        tc_builder_put_null(job->out, job->out_column, row);
        return CELL_FITS;
    }
    if (converter->clock != TC_NO_CELL && tc_fast_time(shape, cell.text, cell.length, out))
        return CELL_FITS;
    if (type->family == TC_FAMILY_TIME)
        return read_time(job, shape, cell, out);
    if (tc_type_is_number(converter->type))
        return read_number(converter, cell, out);
    tc_lenient_time time;
    if (converter->kinds == TC_KIND(BOOLEAN) &&
        tc_cell_classify(cell, job->markers, &time) != TC_CELL_BOOLEAN)
        return CELL_IS_BAD;
    return type->parse(converter->type, cell.text, cell.length, job->zone, out) ? CELL_FITS
                                                                                : CELL_IS_BAD;
}

static tc_status read_string(const tc_conversion *job, size_t row, bool *fits, tc_error *err)
{
    tc_cell cell = cell_of(job, row, job->column);
    *fits = job->grid->is_ascii || tc_utf8_is_valid(cell.text, cell.length);
    if (cell.length == 0 && !cell.is_quoted) {
        tc_builder_put_null(job->out, job->out_column, row);
        return TC_OK;
    }
    if (cell.is_quoted && memchr(cell.text, '"', cell.length)) {
        char *copy = tc_arena_take(&job->out->strings, cell.length, 1, err);
        if (!copy)
            return TC_ERR_MEMORY;
        cell = (tc_cell){copy, tc_cell_unescape(cell, copy), false};
    }
    *(tc_string *)place_of(job, row) = tc_string_borrow(cell.text, cell.length);
    return TC_OK;
}

/* An array may also be spelled as in JSON, which is how a JSON file has it. */
static tc_status parse_as(tc_type type, tc_cell cell, const tc_zone *zone, tc_arena *scratch,
                          tc_arena *arena, tc_string *out, tc_error *err)
{
    if (type.id != TC_TYPE_ARRAY || cell.text[0] != '[')
        return tc_type_parse(type, cell.text, cell.length, zone, arena, out, err);
    tc_string json;
    TC_TRY(tc_type_parse(TC_TYPE(JSONB), cell.text, cell.length, zone, scratch, &json, err));
    return tc_jsonb_convert(&json, type, zone, arena, out, err);
}

/* The elements are split off as text, since the array's own parser would ignore their offsets. */
static tc_status parse_timestamps(const tc_conversion *job, tc_cell cell, tc_arena *scratch,
                                  tc_string *out, tc_error *err)
{
    const tc_type type = tc_element_type(job->converter->type),
                  split = tc_array_type(TC_TYPE(STRING));
    tc_string texts;
    TC_TRY(parse_as(split, cell, job->zone, scratch, scratch, &texts, err));
    const tc_array array = tc_array_open(split, &texts);
    int64_t *times = tc_arena_alloc(scratch, array.count + 1, sizeof *times, err);
    uint8_t *nulls = times ? tc_arena_alloc(scratch, array.count + 1, 1, err) : NULL;
    if (!nulls)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < array.count; i++) {
        tc_string text;
        nulls[i] = !tc_array_get(&array, i, &text);
        const tc_cell element = {tc_string_bytes(&text), tc_string_length(&text), false};
        if (!nulls[i] && !read_iso_time(job, type, tc_cell_trim(element), &times[i]))
            return tc_fail_spelling(type, element.text, element.length, NULL, err);
    }
    return tc_array_make(&(tc_vector){type, times, nulls}, array.count, &job->out->strings, out,
                         err);
}

static tc_status parse_variable(const tc_conversion *job, tc_cell cell, tc_arena *scratch,
                                tc_string *out, tc_error *err)
{
    const tc_type type = job->converter->type;
    if (cell.is_quoted) {
        char *copy = tc_arena_take(scratch, cell.length, 1, err);
        if (!copy)
            return TC_ERR_MEMORY;
        cell = (tc_cell){copy, tc_cell_unescape(cell, copy), false};
    }
    if (type.element == TC_TYPE_TIMESTAMP || type.element == TC_TYPE_TIMESTAMP_NS)
        return parse_timestamps(job, cell, scratch, out, err);
    return parse_as(type, cell, job->zone, scratch, &job->out->strings, out, err);
}

/* For the variable-length types other than STRING. TC_ERR_DATA says why the cell is bad. */
static tc_status read_variable(const tc_conversion *job, size_t row, tc_error *err)
{
    const tc_cell whole = cell_of(job, row, job->column);
    const bool is_bytes = job->converter->type.id == TC_TYPE_BYTEA;
    const tc_cell cell = is_bytes ? whole : tc_cell_trim(whole);
    const bool is_json_null = job->converter->type.id == TC_TYPE_JSONB && cell.length == 4 &&
                              memcmp(cell.text, "null", cell.length) == 0;
    if (is_bytes ? cell.length == 0 && !cell.is_quoted
                 : !is_json_null && tc_cell_is_missing(cell, job->markers)) {
        tc_builder_put_null(job->out, job->out_column, row);
        return TC_OK;
    }
    if (!job->grid->is_ascii && !tc_utf8_is_valid(cell.text, cell.length))
        return tc_fail_encoding(err);
    tc_arena scratch = {.memory = job->out->strings.memory};
    const tc_status status = parse_variable(job, cell, &scratch, place_of(job, row), err);
    tc_arena_release(&scratch);
    return status;
}

static tc_status read_cell(const tc_conversion *job, tc_time_shape *shape, size_t row, bool *fits,
                           tc_error *err)
{
    if (job->converter->type.id == TC_TYPE_STRING)
        return read_string(job, row, fits, err);
    outcome result = CELL_FITS;
    if (tc_type_is_variable(job->converter->type)) {
        const tc_status status = read_variable(job, row, err);
        if (status != TC_OK && status != TC_ERR_DATA)
            return status;
        result = status == TC_OK ? CELL_FITS : CELL_IS_BAD;
    } else {
        result = read_value(job, shape, row);
    }
    *fits = result == CELL_FITS;
    if (result == CELL_IS_BAD && job->bad_rows) {
        tc_builder_put_null(job->out, job->out_column, row);
        job->bad_rows[row] = 1;
        *fits = true;
    }
    return TC_OK;
}

static void confirm_marker(const tc_conversion *job, size_t row)
{
    if (has_marked_value(job, tc_cell_trim(cell_of(job, row, job->column))))
        tc_builder_put_null(job->out, job->out_column, row);
}

/* The fast path matches a marker only as it is spelled. Other spellings of its value are found
 * afterwards, which costs a file without markers nothing. */
static void find_marked_values(const tc_conversion *job, size_t rows)
{
    const tc_type type = job->converter->type;
    const char *values = place_of(job, 0);
    const size_t width = tc_type_of(type)->width;
    for (size_t i = 0; i < job->markers->number_count && tc_type_is_number(type); i++) {
        const char *text = job->markers->numbers[i].text;
        tc_value marker;
        if (!tc_type_of(type)->parse(type, text, strlen(text), NULL, &marker.as))
            continue;
        TC_BY_WIDTH(width, {
            for (size_t row = 0; row < rows; row++)
                if (memcmp(values + row * WIDTH, &marker.as, WIDTH) == 0)
                    confirm_marker(job, row);
        });
    }
}

tc_status tc_convert(const tc_conversion *job, size_t *converted, tc_error *err)
{
    *converted = job->grid->rows;
    if (job->grid->input->cells[job->column] == TC_NO_CELL) {
        for (size_t row = 0; row < job->grid->rows; row++)
            tc_builder_put_null(job->out, job->out_column, row);
        return TC_OK;
    }
    tc_fast_path fast;
    tc_fast_path_init(&fast, job);
    for (size_t first = 0, count; first < job->grid->rows; first += count) {
        count = TC_MIN(job->grid->rows - first, first == 0 ? FIRST_RUN_CELLS : TC_RUN_CELLS);
        uint64_t left = tc_fast_path_begin(&fast, first, count);
        for (; (left = tc_fast_path_resume(&fast, left)); left &= left - 1) {
            const size_t row = first + (size_t)__builtin_ctzll(left);
            bool fits;
            TC_TRY(read_cell(job, &fast.shape, row, &fits, err));
            if (!fits) {
                *converted = row;
                find_marked_values(job, row);
                return TC_OK;
            }
        }
    }
    find_marked_values(job, job->grid->rows);
    return TC_OK;
}

static bool is_digits(const tc_string *string)
{
    const char *bytes = tc_string_bytes(string);
    for (size_t i = 0; i < tc_string_length(string); i++)
        if (bytes[i] < '0' || bytes[i] > '9')
            return false;
    return true;
}

/* Whether any of SCREENED_VALUES may be whole. Adding 1.5 * 2^52 rounds away a fraction. */
static bool may_have_whole(const double *values)
{
    typedef double pair __attribute__((vector_size(16)));
    int64_t __attribute__((vector_size(16))) found = {0};
    for (size_t i = 0; i < SCREENED_VALUES; i += 2) {
        pair two;
        memcpy(&two, values + i, sizeof two);
        found -= (two + 0x1.8p52) - 0x1.8p52 == two;
    }
    return found[0] || found[1];
}

/* Below 1000, and other than 0. */
static bool has_whole_number(const tc_conversion *job)
{
    const double *values = place_of(job, 0);
    for (size_t first = 0, rows = job->grid->rows; first < rows; first += SCREENED_VALUES) {
        const size_t end = TC_MIN(first + SCREENED_VALUES, rows);
        if (end - first == SCREENED_VALUES && !may_have_whole(values + first))
            continue;
        for (size_t row = first; row < end; row++)
            if (fabs(values[row]) < 1000 && values[row] != 0 &&
                values[row] == (int32_t)values[row] &&
                tc_number_kind(tc_cell_trim(cell_of(job, row, job->column))) == TC_CELL_INTEGER)
                return true;
    }
    return false;
}

/* A column stays text if its words (or its clocks) outnumber the other values in every batch. */
static bool doubts_text(const tc_conversion *job, const tc_word_filter *filter)
{
    const tc_text_cause cause = job->converter->text_cause;
    const tc_string *strings = job->out->batch.columns[job->out_column].values;
    const size_t rows = job->grid->rows;
    size_t agreeing = 0, others = 0;
    for (size_t row = 0; cause == TC_TEXT_IDS && row < rows; row++)
        if (!is_digits(&strings[row]))
            return true;
    if (cause != TC_TEXT_WORDS && cause != TC_TEXT_CLOCKS)
        return false;
    for (size_t row = 0; row < rows && agreeing <= others + (rows - row); row++) {
        if (cause == TC_TEXT_WORDS &&
            tc_word_filter_is_word(filter, (uint32_t)(strings[row].words[0] >> 32))) {
            agreeing++;
            continue;
        }
        tc_lenient_time time;
        const tc_cell cell = {tc_string_bytes(&strings[row]), tc_string_length(&strings[row]),
                              false};
        const tc_cell_kind kind = tc_cell_classify(tc_cell_trim(cell), job->markers, &time);
        if (tc_cell_is_unknown(tc_cell_trim(cell)))
            continue;
        if (kind == (cause == TC_TEXT_WORDS ? TC_CELL_WORD : TC_CELL_CLOCK))
            agreeing++;
        else if (kind != TC_CELL_EMPTY && kind != TC_CELL_MARKER)
            others++;
    }
    return others > 0 && others >= agreeing;
}

bool tc_convert_doubts_guess(const tc_conversion *job, const tc_word_filter *filter)
{
    if (job->converter->type.id != TC_TYPE_DOUBLE)
        return doubts_text(job, filter);
    return job->converter->may_be_grouped && job->grid->input->cells[job->column] != TC_NO_CELL &&
           has_whole_number(job);
}

/* The text for a list in an option, if it can stand there as it is. */
static tc_cell as_option(tc_cell cell)
{
    const bool is_plain =
        (size_t)tc_cell_shown(cell) == cell.length && !memchr(cell.text, '\'', cell.length) &&
        !memchr(cell.text, '"', cell.length) && !memchr(cell.text, ',', cell.length);
    return is_plain ? cell : (tc_cell){"...", 3, false};
}

static bool has_digits(tc_cell cell)
{
    for (size_t i = 0; i < cell.length; i++)
        if (cell.text[i] >= '0' && cell.text[i] <= '9')
            return true;
    return false;
}

/* Whether valid UTF-8 has numerals other than 0 to 9. Unicode counts the Chinese ones as letters.
 */
static bool has_other_digits(tc_cell cell)
{
    static const char chinese[] = "零一二三四五六七八九十百千万";
    for (size_t at = 0; at < cell.length;) {
        utf8proc_int32_t point;
        const char *text = cell.text + at;
        const size_t size =
            (size_t)utf8proc_iterate((const uint8_t *)text, (ptrdiff_t)(cell.length - at), &point);
        const utf8proc_category_t category = utf8proc_category(point);
        if (size > 1 && ((category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO) ||
                         memmem(chinese, sizeof chinese, text, size)))
            return true;
        at += size;
    }
    return false;
}

/* A cell with digits holds a reading or a time, so making it NULL is no fix. */
static void hint_fixes(tc_cell cell, const char *name, const tc_converter *converter, tc_error *err)
{
    const tc_cell marker = as_option(cell),
                  column = as_option((tc_cell){name, strlen(name), false});
    const bool is_time = tc_type_of(converter->type)->family == TC_FAMILY_TIME;
    const char *spelling = "say how dates are spelled with time_format => '%d/%m/%Y %H:%M' or "
                           "--time-format";
    if (cell.length == strlen(name) && !memcmp(cell.text, name, cell.length))
        tc_error_hint(err, "the header is repeated here, so take this line out");
    else if (converter->clock != TC_NO_CELL) /* no marker matches two cells that are joined */
        tc_error_hint(err, "correct the date or the time beside it");
    else if (has_other_digits(cell))
        tc_error_hint(err, "correct the cell: only the digits 0 to 9 are read");
    else if (is_time && has_digits(cell))
        tc_error_hint(err, "correct the cell%s, or %s",
                      converter->is_declared ? " or the column's type" : "", spelling);
    else if (converter->is_declared)
        tc_error_hint(err, "correct the cell or the column's type");
    else if (is_time)
        tc_error_hint(
            err,
            "read this cell as NULL with na => '%.*s' or --na; or, if it is in a footer, give "
            "skip_footer => true or --skip-footer",
            (int)marker.length, marker.text);
    else if (has_digits(cell))
        tc_error_hint(err,
                      "correct the cell, or read the column as text with text_columns => '%.*s' or "
                      "--text-columns",
                      (int)column.length, column.text);
    else
        tc_error_hint(err,
                      "read this cell as NULL with na => '%.*s' or --na; or read the column as "
                      "text with text_columns => '%.*s' or --text-columns",
                      (int)marker.length, marker.text, (int)column.length, column.text);
}

static tc_status fail_ambiguous(tc_cell cell, bool is_number, tc_error *err)
{
    if (is_number) {
        tc_error_set_as(
            err, TC_ERR_DATA, TC_SQLSTATE_INVALID_TEXT_REPRESENTATION,
            "\"%.*s\" may have a decimal mark or a thousands separator, and no other cell "
            "shows which",
            tc_cell_shown(cell), cell.text);
        tc_error_hint(err, "name the decimal mark: decimal => '.' or ',', or --decimal");
    } else {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_DATETIME_FORMAT,
                        "the column does not show the order of day, month and year in \"%.*s\"",
                        tc_cell_shown(cell), cell.text);
        tc_error_hint(err,
                      "name the order, dmy, mdy or ymd: date_order => 'dmy' or --date-order dmy");
    }
    return TC_ERR_DATA;
}

static tc_status fail_lost_offset(tc_cell cell, const tc_zone *zone, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA,
                 "\"%.*s\" lies in an hour that clocks in %s repeat, and times with nanoseconds "
                 "keep no offset",
                 tc_cell_shown(cell), cell.text, tc_zone_name(zone));
    tc_error_hint(err, "read the file in the time zone UTC, or declare the column TIMESTAMPTZ, "
                       "which keeps microseconds");
    return TC_ERR_DATA;
}

tc_status tc_fail_misfit(const tc_conversion *job, size_t row, const char *name, bool *can_skip,
                         tc_error *err)
{
    static const char *const dates[] = {"a date with the day first", "a date with the month first",
                                        "a date with the year first"};
    const tc_converter *converter = job->converter;
    const bool is_number = tc_type_is_number(converter->type);
    char joined[JOINED_BYTES];
    tc_cell cell = tc_cell_trim(cell_of(job, row, job->column));
    *can_skip = false;
    if (!tc_utf8_is_valid(cell.text, cell.length))
        return tc_fail_encoding(err);
    if (memchr(cell.text, 0, cell.length))
        return tc_fail_nul_bytes(err);
    if (tc_type_is_variable(converter->type)) {
        const tc_status status = read_variable(job, row, err);
        if (status != TC_OK)
            tc_error_wrap(err, "in column \"%s\"", name);
        return status != TC_OK ? status : tc_fail_encoding(err);
    }
    if (converter->clock != TC_NO_CELL)
        cell = join_clock(job, row, cell, joined);
    tc_time_shape shape = {0};
    const outcome result = read_value(job, &shape, row);
    if (result == CELL_IS_AMBIGUOUS)
        return fail_ambiguous(cell, is_number, err);
    if (result == CELL_LOSES_OFFSET)
        return fail_lost_offset(cell, job->zone, err);

    tc_lenient_time time;
    const tc_cell_kind kind = tc_cell_classify(cell, job->markers, &time);
    if (is_number && 1U << kind & converter->kinds) {
        char plain[TC_MAX_NUMBER_BYTES];
        const size_t length = tc_number_respell(cell, converter->decimal == ',' ? ',' : '.', plain);
        if (tc_decimal_refuses_places(converter->type, plain, length)) {
            const tc_status status = tc_fail_places(converter->type, plain, length, err);
            tc_error_wrap(err, "in column \"%s\"", name);
            return status;
        }
    }
    const char *expected = NULL;
    if (is_number && !(1U << kind & TC_NUMBER_KINDS))
        expected = "a number";
    else if (is_number && !(1U << kind & converter->kinds))
        expected = converter->decimal == ',' ? "a number with a decimal comma"
                                             : "a number with a decimal point";
    else if (converter->time_format)
        expected = "a time as time_format spells it";
    else if (converter->kinds == TC_KIND(TIME) && kind != TC_CELL_TIME)
        expected = "a date or a timestamp";
    else if (kind == TC_CELL_TIME && converter->order != TC_ORDER_UNKNOWN &&
             !(time.orders >> converter->order & 1))
        expected = dates[converter->order];
    const tc_family family = tc_type_of(converter->type)->family;
    const tc_sqlstate sqlstate = family == TC_FAMILY_TIME || family == TC_FAMILY_INTERVAL
                                     ? TC_SQLSTATE_INVALID_DATETIME_FORMAT
                                     : TC_SQLSTATE_INVALID_TEXT_REPRESENTATION;
    tc_error_set_as(err, TC_ERR_DATA, sqlstate, "\"%.*s\" in column \"%s\" is not %s%s",
                    tc_cell_shown(cell), cell.text, name, expected ? "" : "a valid ",
                    expected ? expected : tc_type_name(converter->type));
    hint_fixes(cell, name, converter, err);
    *can_skip = true;
    return TC_ERR_DATA;
}
