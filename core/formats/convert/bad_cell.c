/* The error for a cell that does not fit its column, with a hint at the likeliest fix. */
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "data/numeric/decimal.h"
#include "data/time/time_zone.h"
#include "formats/convert/cell_parser.h"
#include "formats/convert/lenient_number.h"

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

tc_status tc_fail_bad_cell(const tc_conversion *job, size_t row, const char *name, bool *can_skip,
                           tc_error *err)
{
    static const char *const dates[] = {"a date with the day first", "a date with the month first",
                                        "a date with the year first"};
    const tc_converter *converter = job->converter;
    const bool is_number = tc_type_is_number(converter->type);
    char joined[TC_JOINED_BYTES];
    tc_cell cell = tc_cell_trim(tc_conversion_cell(job, row, job->column));
    *can_skip = false;
    if (!tc_utf8_is_valid(cell.text, cell.length))
        return tc_fail_encoding(err);
    if (memchr(cell.text, 0, cell.length))
        return tc_fail_nul_bytes(err);
    if (tc_type_is_variable(converter->type)) {
        const tc_status status = tc_cell_parse_variable(job, row, err);
        if (status != TC_OK)
            tc_error_wrap(err, "in column \"%s\"", name);
        return status != TC_OK ? status : tc_fail_encoding(err);
    }
    if (converter->clock != TC_NO_CELL)
        cell = tc_cell_join_clock(job, row, cell, joined);
    tc_time_shape shape = {0};
    const tc_parse_outcome result = tc_cell_parse_fixed(job, &shape, row);
    if (result == TC_PARSE_IS_AMBIGUOUS)
        return fail_ambiguous(cell, is_number, err);
    if (result == TC_PARSE_LOSES_OFFSET)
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
