/* Each type has a tight loop for cells in their plainest spelling, which stops at any other. That
 * cell goes through the general parsers, and the loop starts again after it. */
#include "formats/convert.h"

#include "formats/fast_number.h"
#include "formats/fast_time.h"
#include "formats/spelled_number.h"

/* Room for a date and a time of day from two cells, and for loads beyond them. */
#define JOINED_BYTES 96

typedef enum {
    CELL_FITS,
    CELL_IS_BAD,
    CELL_IS_AMBIGUOUS,
} outcome;

typedef struct {
    const tc_conversion *job;
    const char *text;
    const uint32_t *marks; /* of the first row's cell */
    size_t stride, rows;
    void *values;
    char decimal;
    tc_time_shape shape;
} column;

typedef struct {
    const char *text;
    size_t length;
} span;

/* With `is_dressed`, without a space before it, a CR after it and quotes around it. The length of
 * a cell that has nothing else may wrap below zero. */
TC_INLINE span span_at(const char *text, const uint32_t *marks, bool is_dressed)
{
    size_t begin = (size_t)marks[0] + 1, end = marks[1];
    if (is_dressed) {
        begin += text[begin] == ' ';
        end -= text[end - 1] == '\r';
        const size_t quotes = (text[begin] == '"') & (text[end - 1] == '"');
        begin += quotes;
        end -= quotes;
    }
    return (span){text + begin, end - begin};
}

TC_INLINE size_t run_doubles(column *self, size_t row, bool is_dressed)
{
    const column in = *self;
    double *out = in.values;
    for (const uint32_t *marks = in.marks + row * in.stride; row < in.rows;
         row++, marks += in.stride) {
        const span cell = span_at(in.text, marks, is_dressed);
        if (!tc_fast_double(cell.text, cell.length, in.decimal, &out[row]))
            break;
    }
    return row;
}

TC_INLINE size_t run_integers(column *self, size_t row, bool is_dressed)
{
    const column in = *self;
    int64_t *out = in.values;
    for (const uint32_t *marks = in.marks + row * in.stride; row < in.rows;
         row++, marks += in.stride) {
        const span cell = span_at(in.text, marks, is_dressed);
        if (!tc_fast_integer(cell.text, cell.length, &out[row]))
            break;
    }
    return row;
}

TC_INLINE size_t run_timestamps(column *self, size_t row, bool is_dressed)
{
    const column in = *self;
    int64_t *out = in.values;
    for (const uint32_t *marks = in.marks + row * in.stride; row < in.rows;
         row++, marks += in.stride) {
        const span cell = span_at(in.text, marks, is_dressed);
        if (!tc_fast_time(&self->shape, cell.text, cell.length, &out[row]))
            break;
    }
    return row;
}

TC_INLINE size_t run_dates(column *self, size_t row, bool is_dressed)
{
    for (int64_t micros; row < self->rows; row++) {
        const span cell = span_at(self->text, self->marks + row * self->stride, is_dressed);
        if (!tc_fast_time(&self->shape, cell.text, cell.length, &micros))
            break;
        ((int32_t *)self->values)[row] = (int32_t)tc_floor_div(micros, TC_MICROS_PER_DAY);
    }
    return row;
}

TC_INLINE size_t run_strings(column *self, size_t row, bool is_dressed)
{
    const column in = *self;
    const tc_grid *grid = in.job->grid;
    const bool must_inspect = grid->has_doubled_quotes || !grid->is_ascii;
    tc_string *out = in.values;
    for (const uint32_t *marks = in.marks + row * in.stride; row < in.rows;
         row++, marks += in.stride) {
        const span cell = span_at(in.text, marks, is_dressed);
        /* Blanks and quotes are all below '#'. */
        if (cell.length - 1 >= TC_MAX_RECORD_BYTES || (uint8_t)cell.text[0] < '#' ||
            (uint8_t)cell.text[cell.length - 1] < '#')
            break;
        if (must_inspect && (memchr(cell.text, '"', cell.length) ||
                             !tc_cell_is_utf8((tc_cell){cell.text, cell.length, false})))
            break;
        const uint64_t head = tc_load_word(cell.text) & tc_first_bytes(cell.length);
        const uint64_t tail =
            tc_load_word(cell.text + 4) & tc_first_bytes(TC_MAX(cell.length, 4) - 4);
        out[row].words[0] = cell.length | head << 32;
        out[row].words[1] = cell.length <= TC_STRING_INLINE ? tail : (uintptr_t)cell.text;
    }
    return row;
}

/* Converts the cells from `row` on, and returns the first row that it could not. */
typedef size_t (*runner)(column *self, size_t row, bool is_dressed);

TC_INLINE size_t run_type(column *self, size_t row, bool is_dressed)
{
    switch (self->job->reading->type.id) {
    case TC_TYPE_DOUBLE:
        return run_doubles(self, row, is_dressed);
    case TC_TYPE_INT64:
        return run_integers(self, row, is_dressed);
    case TC_TYPE_TIMESTAMP:
    case TC_TYPE_TIMESTAMPTZ:
    case TC_TYPE_TIMESTAMP_NS:
        return run_timestamps(self, row, is_dressed);
    case TC_TYPE_DATE:
        return run_dates(self, row, is_dressed);
    case TC_TYPE_STRING:
        return run_strings(self, row, is_dressed);
    default:
        return row;
    }
}

static size_t run_portable(column *self, size_t row, bool is_dressed)
{
    return is_dressed ? run_type(self, row, true) : run_type(self, row, false);
}

#ifdef __x86_64__
/* The same, with the shifts and bit counts that came with AVX2. */
TC_TARGET_AVX2 static size_t run_avx2(column *self, size_t row, bool is_dressed)
{
    return is_dressed ? run_type(self, row, true) : run_type(self, row, false);
}
#endif

static runner choose_runner(const tc_conversion *job)
{
    const tc_reading *reading = job->reading;
    const unsigned plain =
        reading->type.id == TC_TYPE_DOUBLE ? TC_KIND(EITHER_POINT) : TC_KIND(INTEGER);
    if (reading->type.id != TC_TYPE_STRING && tc_markers_look_like_values(job->markers))
        return NULL;
    if (reading->clock != TC_NO_CELL ||
        (tc_type_is_number(reading->type) && !(reading->kinds & plain)))
        return NULL;
#ifdef __x86_64__
    if (tc_isa_active() >= TC_ISA_AVX2)
        return run_avx2;
#endif
    return run_portable;
}

static outcome read_number(const tc_reading *reading, tc_cell cell, void *out)
{
    const unsigned kind = 1U << tc_number_kind(cell);
    if (!(reading->kinds & kind))
        return !reading->decimal && kind & (TC_KIND(EITHER_POINT) | TC_KIND(EITHER_COMMA))
                   ? CELL_IS_AMBIGUOUS
                   : CELL_IS_BAD;
    char plain[TC_MAX_NUMBER_BYTES];
    const size_t length = tc_number_respell(cell, reading->decimal == ',' ? ',' : '.', plain);
    return tc_type_of(reading->type)->parse(reading->type, plain, length, NULL, out) ? CELL_FITS
                                                                                     : CELL_IS_BAD;
}

static bool is_coarse_enough(tc_type type, const tc_spelled_time *time)
{
    return type.id == TC_TYPE_TIMESTAMP_NS ||
           (!time->has_nanos && (type.id == TC_TYPE_TIMESTAMPTZ || !time->clock.has_offset) &&
            (type.id != TC_TYPE_DATE || !time->clock.has_clock));
}

static outcome read_time(column *self, tc_cell cell, void *out)
{
    const tc_reading *reading = self->job->reading;
    const tc_type type = reading->type;
    const tc_zone *zone = self->job->zone;
    tc_spelled_time time;
    tc_moment moment;
    if (!tc_spelled_time_parse(cell, &time))
        return reading->is_declared && tc_time_parse(type, cell.text, cell.length, zone, out)
                   ? CELL_FITS
                   : CELL_IS_BAD;
    if (!tc_spelled_time_resolve(&time, reading->order, &moment))
        return reading->order == TC_ORDER_UNKNOWN ? CELL_IS_AMBIGUOUS : CELL_IS_BAD;
    if (!(reading->is_declared || is_coarse_enough(type, &time)) ||
        !tc_moment_store(&moment, type, zone, out))
        return CELL_IS_BAD;
    /* Where the session's zone plays a part, the next cell may have another offset. */
    if (!zone || moment.has_offset == (type.id == TC_TYPE_TIMESTAMPTZ))
        tc_time_shape_learn(&self->shape, cell, &time, moment.seconds - moment.offset,
                            type.id == TC_TYPE_TIMESTAMP_NS);
    return CELL_FITS;
}

static tc_cell cell_of(const tc_conversion *job, size_t row, size_t table_column)
{
    return tc_grid_cell(job->grid, row, job->grid->input->cells[table_column]);
}

/* A date with its time of day, in `joined`; or the one of the two that is missing. */
static tc_cell join_clock(const tc_conversion *job, size_t row, tc_cell date, char *joined)
{
    if (job->grid->input->cells[job->reading->clock] == TC_NO_CELL)
        return (tc_cell){"", 0, false};
    const tc_cell clock = tc_cell_trim(cell_of(job, row, job->reading->clock));
    if (tc_cell_is_missing(date, job->markers))
        return date;
    if (tc_cell_is_missing(clock, job->markers))
        return clock;
    const size_t date_length = TC_MIN(date.length, JOINED_BYTES / 2 - 1);
    const size_t clock_length = TC_MIN(clock.length, JOINED_BYTES / 2);
    memcpy(joined, date.text, date_length);
    joined[date_length] = ' ';
    memcpy(joined + date_length + 1, clock.text, clock_length);
    return (tc_cell){joined, date_length + 1 + clock_length, false};
}

static outcome read_value(column *self, size_t row)
{
    const tc_conversion *job = self->job;
    const tc_reading *reading = job->reading;
    const tc_type_info *type = tc_type_of(reading->type);
    void *out = (char *)self->values + row * type->width;
    char joined[JOINED_BYTES + TC_PADDING];
    tc_cell cell = tc_cell_trim(cell_of(job, row, job->column));
    if (reading->clock != TC_NO_CELL)
        cell = join_clock(job, row, cell, joined);
    if (tc_cell_is_missing(cell, job->markers)) {
        tc_builder_put_null(job->out, job->out_column, row);
        return CELL_FITS;
    }
    if (reading->clock != TC_NO_CELL && tc_fast_time(&self->shape, cell.text, cell.length, out))
        return CELL_FITS;
    if (type->family == TC_FAMILY_TIME)
        return read_time(self, cell, out);
    if (tc_type_is_number(reading->type))
        return read_number(reading, cell, out);
    tc_spelled_time time;
    if (reading->kinds == TC_KIND(BOOLEAN) &&
        tc_cell_classify(cell, job->markers, &time) != TC_CELL_BOOLEAN)
        return CELL_IS_BAD;
    return type->parse(reading->type, cell.text, cell.length, job->zone, out) ? CELL_FITS
                                                                              : CELL_IS_BAD;
}

static tc_status read_string(column *self, size_t row, bool *fits, tc_error *err)
{
    const tc_conversion *job = self->job;
    tc_cell cell = cell_of(job, row, job->column);
    *fits = job->grid->is_ascii || tc_cell_is_utf8(cell);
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
    ((tc_string *)self->values)[row] = tc_string_borrow(cell.text, cell.length);
    return TC_OK;
}

static column column_of(const tc_conversion *job)
{
    const tc_grid *grid = job->grid;
    return (column){.job = job,
                    .text = grid->text,
                    .marks = grid->marks + grid->input->cells[job->column],
                    .stride = grid->stride,
                    .rows = grid->rows,
                    .values = job->out->batch.columns[job->out_column].values,
                    .decimal = job->reading->decimal == ',' ? ',' : '.'};
}

static bool is_dressed_at(const column *self, size_t row)
{
    const uint32_t *marks = self->marks + row * self->stride;
    return span_at(self->text, marks, true).length != span_at(self->text, marks, false).length;
}

tc_status tc_convert(const tc_conversion *job, size_t *converted, tc_error *err)
{
    *converted = job->grid->rows;
    if (job->grid->input->cells[job->column] == TC_NO_CELL) {
        for (size_t row = 0; row < job->grid->rows; row++)
            tc_builder_put_null(job->out, job->out_column, row);
        return TC_OK;
    }
    column self = column_of(job);
    const runner run = choose_runner(job);
    bool is_dressed = false;
    for (size_t row = 0; (row = run ? run(&self, row, is_dressed) : row) < self.rows; row++) {
        is_dressed = is_dressed || is_dressed_at(&self, row);
        bool fits;
        if (job->reading->type.id == TC_TYPE_STRING) {
            TC_TRY(read_string(&self, row, &fits, err));
        } else {
            const outcome result = read_value(&self, row);
            fits = result == CELL_FITS || (result == CELL_IS_BAD && job->bad_rows);
            if (result == CELL_IS_BAD && job->bad_rows) {
                tc_builder_put_null(job->out, job->out_column, row);
                job->bad_rows[row] = 1;
            }
        }
        if (!fits) {
            *converted = row;
            break;
        }
    }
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

/* A column stays text if its words (or its clocks) outnumber the other values in every batch. */
bool tc_convert_doubts_text(const tc_conversion *job, const tc_word_filter *filter)
{
    const tc_text_cause cause = job->reading->text_cause;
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
        tc_spelled_time time;
        const tc_cell cell = {tc_string_bytes(&strings[row]), tc_string_length(&strings[row]),
                              false};
        const tc_cell_kind kind = tc_cell_classify(tc_cell_trim(cell), job->markers, &time);
        if (kind == (cause == TC_TEXT_WORDS ? TC_CELL_WORD : TC_CELL_CLOCK))
            agreeing++;
        else if (kind != TC_CELL_EMPTY && kind != TC_CELL_MARKER)
            others++;
    }
    return others > 0 && others >= agreeing;
}

static void hint_fixes(tc_cell cell, const char *name, bool is_declared, tc_error *err)
{
    const int shown = tc_cell_shown(cell);
    const char *skip = "leave such rows out with skip_bad_rows => true or --skip-bad-rows";
    if (is_declared)
        tc_error_hint(err, "correct the cell or the column's type, or %s", skip);
    else
        tc_error_hint(err,
                      "%s; read this cell as NULL with na => '%.*s' or --na; or read the column as "
                      "text with text_columns => '%.60s' or --text-columns",
                      skip, shown, cell.text, name);
}

static tc_status fail_ambiguous(tc_cell cell, bool is_number, tc_error *err)
{
    if (is_number) {
        tc_error_set(err, TC_ERR_DATA,
                     "\"%.*s\" may have a decimal mark or a thousands separator, and no other cell "
                     "shows which",
                     tc_cell_shown(cell), cell.text);
        tc_error_hint(err, "name the decimal mark: decimal => '.' or ',', or --decimal");
    } else {
        tc_error_set(err, TC_ERR_DATA,
                     "the column does not show the order of day, month and year in \"%.*s\"",
                     tc_cell_shown(cell), cell.text);
        tc_error_hint(err,
                      "name the order, dmy, mdy or ymd: date_order => 'dmy' or --date-order dmy");
    }
    return TC_ERR_DATA;
}

tc_status tc_fail_misfit(const tc_conversion *job, size_t row, const char *name, tc_error *err)
{
    static const char *const dates[] = {"a date with the day first", "a date with the month first",
                                        "a date with the year first"};
    const tc_reading *reading = job->reading;
    const bool is_number = tc_type_is_number(reading->type);
    char joined[JOINED_BYTES];
    tc_cell cell = tc_cell_trim(cell_of(job, row, job->column));
    if (!tc_cell_is_utf8(cell))
        return tc_fail_encoding(err);
    if (reading->clock != TC_NO_CELL)
        cell = join_clock(job, row, cell, joined);
    column self = column_of(job);
    if (read_value(&self, row) == CELL_IS_AMBIGUOUS)
        return fail_ambiguous(cell, is_number, err);

    tc_spelled_time time;
    const tc_cell_kind kind = tc_cell_classify(cell, job->markers, &time);
    const char *expected = NULL;
    if (is_number && !(1U << kind & TC_NUMBER_KINDS))
        expected = "a number";
    else if (is_number && !(1U << kind & reading->kinds))
        expected = reading->decimal == ',' ? "a number with a decimal comma"
                                           : "a number with a decimal point";
    else if (reading->kinds == TC_KIND(TIME) && kind != TC_CELL_TIME)
        expected = "a date or a timestamp";
    else if (kind == TC_CELL_TIME && reading->order != TC_ORDER_UNKNOWN &&
             !(time.orders >> reading->order & 1))
        expected = dates[reading->order];
    tc_error_set(err, TC_ERR_DATA, "\"%.*s\" in column \"%s\" is not %s%s", tc_cell_shown(cell),
                 cell.text, name, expected ? "" : "a valid ",
                 expected ? expected : tc_type_name(reading->type));
    hint_fixes(cell, name, reading->is_declared, err);
    return TC_ERR_DATA;
}
