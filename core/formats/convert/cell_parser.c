#include "formats/convert/cell_parser.h"

#include "base/text/utf8.h"
#include "data/time/time_zone.h"
#include "data/types/array.h"
#include "data/types/jsonb.h"
#include "formats/convert/formatted_time.h"
#include "formats/convert/lenient_number.h"
#include "formats/infer/markers.h"

static tc_parse_outcome read_number(const tc_converter *converter, tc_cell cell, void *out)
{
    const unsigned kind = 1U << tc_number_kind(cell);
    if (!(converter->kinds & kind))
        return !converter->decimal && kind & (TC_KIND(EITHER_POINT) | TC_KIND(EITHER_COMMA))
                   ? TC_PARSE_IS_AMBIGUOUS
                   : TC_PARSE_IS_BAD;
    char plain[TC_MAX_NUMBER_BYTES];
    const size_t length = tc_number_respell(cell, converter->decimal == ',' ? ',' : '.', plain);
    return tc_type_of(converter->type)->parse(converter->type, plain, length, NULL, out)
               ? TC_PARSE_FITS
               : TC_PARSE_IS_BAD;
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

static tc_parse_outcome read_time(const tc_conversion *job, tc_time_shape *shape, tc_cell cell,
                                  void *out)
{
    const tc_converter *converter = job->converter;
    const tc_type type = converter->type;
    const tc_zone *zone = job->zone;
    tc_lenient_time time;
    tc_moment moment;
    const char *format = converter->time_format;
    if (!(format && tc_formatted_time_parse(format, cell, &time)) &&
        ((format && !converter->is_declared) || !tc_lenient_time_parse(cell, &time)))
        return converter->is_declared && read_iso_time(job, type, cell, out) ? TC_PARSE_FITS
                                                                             : TC_PARSE_IS_BAD;
    if (!tc_lenient_time_resolve(&time, converter->order, &moment))
        return converter->order == TC_ORDER_UNKNOWN ? TC_PARSE_IS_AMBIGUOUS : TC_PARSE_IS_BAD;
    if (converter->ignores_offsets || (converter->is_declared && type.id == TC_TYPE_DATE)) {
        tc_moment_ignore_offset(&moment, type);
        tc_moment_ignore_offset(&time.clock, type);
    }
    if (!(converter->is_declared || is_coarse_enough(type, &time)) ||
        !tc_moment_store(&moment, type, zone, out))
        return TC_PARSE_IS_BAD;
    if (zone && moment.has_offset && type.id == TC_TYPE_TIMESTAMP_NS && !converter->is_declared &&
        is_repeated(&moment, zone))
        return TC_PARSE_LOSES_OFFSET;
    /* Where the session's zone plays a part, the next cell may have another offset. */
    if (!format && (!zone || moment.has_offset == (type.id == TC_TYPE_TIMESTAMPTZ)))
        tc_time_shape_learn(shape, cell, &time, moment.seconds - moment.offset,
                            type.id == TC_TYPE_TIMESTAMP_NS);
    return TC_PARSE_FITS;
}

bool tc_cell_has_marked_value(const tc_conversion *job, tc_cell cell)
{
    if (job->markers->number_count == 0)
        return false;
    const tc_cell_kind kind = tc_number_kind(cell);
    return kind != TC_CELL_WORD &&
           tc_markers_match_number(job->markers, cell, kind, job->converter->decimal,
                                   job->converter->type);
}

tc_cell tc_cell_join_clock(const tc_conversion *job, size_t row, tc_cell date, char *joined)
{
    if (job->grid->input->cells[job->converter->clock] == TC_NO_CELL)
        return (tc_cell){"", 0, false};
    const tc_cell clock = tc_cell_trim(tc_conversion_cell(job, row, job->converter->clock));
    if (tc_cell_is_missing(date, job->markers) || tc_cell_has_marked_value(job, date))
        return date;
    if (tc_cell_is_missing(clock, job->markers) || tc_cell_has_marked_value(job, clock))
        return clock;
    const size_t date_length = TC_MIN(date.length, TC_JOINED_BYTES / 2 - 1);
    const size_t clock_length = TC_MIN(clock.length, TC_JOINED_BYTES / 2);
    memcpy(joined, date.text, date_length);
    joined[date_length] = ' ';
    memcpy(joined + date_length + 1, clock.text, clock_length);
    return (tc_cell){joined, date_length + 1 + clock_length, false};
}

tc_parse_outcome tc_cell_parse_fixed(const tc_conversion *job, tc_time_shape *shape, size_t row)
{
    const tc_converter *converter = job->converter;
    const tc_type_info *type = tc_type_of(converter->type);
    void *out = tc_conversion_value(job, row);
    char joined[TC_JOINED_BYTES + TC_PADDING];
    tc_cell cell = tc_cell_trim(tc_conversion_cell(job, row, job->column));
    if (converter->clock != TC_NO_CELL)
        cell = tc_cell_join_clock(job, row, cell, joined);
    if (tc_cell_is_missing(cell, job->markers) || tc_cell_has_marked_value(job, cell) ||
        (tc_type_is_number(converter->type) && converter->kinds && tc_cell_is_unknown(cell))) {
        tc_builder_put_null(job->out, job->out_column, row);
        return TC_PARSE_FITS;
    }
    if (converter->clock != TC_NO_CELL && tc_fast_time(shape, cell.text, cell.length, out))
        return TC_PARSE_FITS;
    if (type->family == TC_FAMILY_TIME)
        return read_time(job, shape, cell, out);
    if (tc_type_is_number(converter->type))
        return read_number(converter, cell, out);
    tc_lenient_time time;
    if (converter->kinds == TC_KIND(BOOLEAN) &&
        tc_cell_classify(cell, job->markers, &time) != TC_CELL_BOOLEAN)
        return TC_PARSE_IS_BAD;
    return type->parse(converter->type, cell.text, cell.length, job->zone, out) ? TC_PARSE_FITS
                                                                                : TC_PARSE_IS_BAD;
}

static tc_status read_string(const tc_conversion *job, size_t row, bool *fits, tc_error *err)
{
    tc_cell cell = tc_conversion_cell(job, row, job->column);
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
    *(tc_string *)tc_conversion_value(job, row) = tc_string_borrow(cell.text, cell.length);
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

tc_status tc_cell_parse_variable(const tc_conversion *job, size_t row, tc_error *err)
{
    const tc_cell whole = tc_conversion_cell(job, row, job->column);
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
    const tc_status status =
        parse_variable(job, cell, &scratch, tc_conversion_value(job, row), err);
    tc_arena_release(&scratch);
    return status;
}

tc_status tc_cell_parse(const tc_conversion *job, tc_time_shape *shape, size_t row, bool *fits,
                        tc_error *err)
{
    if (job->converter->type.id == TC_TYPE_STRING)
        return read_string(job, row, fits, err);
    tc_parse_outcome result = TC_PARSE_FITS;
    if (tc_type_is_variable(job->converter->type)) {
        const tc_status status = tc_cell_parse_variable(job, row, err);
        if (status != TC_OK && status != TC_ERR_DATA)
            return status;
        result = status == TC_OK ? TC_PARSE_FITS : TC_PARSE_IS_BAD;
    } else {
        result = tc_cell_parse_fixed(job, shape, row);
    }
    *fits = result == TC_PARSE_FITS;
    if (result == TC_PARSE_IS_BAD && job->bad_rows) {
        tc_builder_put_null(job->out, job->out_column, row);
        job->bad_rows[row] = 1;
        *fits = true;
    }
    return TC_OK;
}
