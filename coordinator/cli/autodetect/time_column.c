#include "coordinator/cli/autodetect/time_column.h"

#include <math.h>

#include "coordinator/cli/autodetect/column_name.h"
#include "data/rows.h"
#include "data/time/calendar.h"

/* From 1979 to 2103. No two units' ranges overlap. */
#define EARLIEST_EPOCH 3e17L
#define LATEST_EPOCH 4.2e18L

bool tc_time_column_is_clock(const tc_time_column *time)
{
    return time->notation && time->notation->is_clock;
}

long double tc_time_column_position(const tc_time_column *time, const tc_batch *rows, size_t row)
{
    if (tc_time_parts_have_date(&time->parts))
        return tc_time_parts_position(&time->parts, rows, row);
    const long double own = tc_time_notation_position(&rows->columns[time->column], row);
    return tc_time_parts_have_clock(&time->parts)
               ? own * TC_SECONDS_PER_DAY + tc_time_parts_position(&time->parts, rows, row)
               : own;
}

bool tc_step_passes_midnight(long double seconds)
{
    return 2 * seconds < -TC_SECONDS_PER_DAY && seconds >= -TC_SECONDS_PER_DAY;
}

/* Every column of numbers or times is followed, so the usual types get loops without calls. */
static tc_time_course course_of_integers(const tc_vector *cells, size_t rows)
{
    const int64_t *values = cells->values;
    tc_time_course found = {0};
    int64_t low = INT64_MAX, high = INT64_MIN, previous = 0;
    for (size_t row = 0; row < rows; row++) {
        if (tc_vector_is_null(cells, row))
            continue;
        const int64_t value = values[row];
        if (found.count++ > 0 && value != previous) {
            found.rises += value > previous;
            found.falls += value < previous;
            found.unit_steps += TC_MAX(value, previous) - 1 == TC_MIN(value, previous);
        }
        low = TC_MIN(low, value);
        high = TC_MAX(high, value);
        previous = value;
    }
    found.low = found.count > 0 ? (long double)low : INFINITY;
    found.high = found.count > 0 ? (long double)high : -INFINITY;
    return found;
}

static tc_time_course course_of_doubles(const tc_vector *cells, size_t rows)
{
    const double *values = cells->values;
    tc_time_course found = {0};
    double low = INFINITY, high = -INFINITY, previous = NAN;
    for (size_t row = 0; row < rows; row++) {
        if (tc_vector_is_null(cells, row) || isnan(values[row]))
            continue;
        const double value = values[row];
        found.count++;
        found.rises += value > previous;
        found.falls += value < previous;
        found.unit_steps += fabs(value - previous) == 1;
        low = TC_MIN(low, value);
        high = TC_MAX(high, value);
        previous = value;
    }
    found.low = low;
    found.high = high;
    return found;
}

tc_time_course tc_time_column_course(const tc_time_column *time, const tc_batch *rows)
{
    const tc_vector *cells = &rows->columns[time->column];
    const bool is_plain = !tc_time_column_is_computed(time);
    if (is_plain && cells->type.id == TC_TYPE_DOUBLE)
        return course_of_doubles(cells, rows->rows);
    if (is_plain &&
        (cells->type.id == TC_TYPE_INT64 ||
         (tc_type_of(cells->type)->family == TC_FAMILY_TIME && cells->type.id != TC_TYPE_DATE)))
        return course_of_integers(cells, rows->rows);
    tc_time_course found = {.low = INFINITY, .high = -INFINITY};
    long double previous = NAN;
    for (size_t row = 0; row < rows->rows; row++) {
        const long double value = tc_time_column_position(time, rows, row);
        if (isnan(value))
            continue;
        long double step = value - previous;
        if (tc_time_column_is_clock(time) && tc_step_passes_midnight(-fabsl(step))) {
            step = -step;
            found.midnights++;
        }
        found.low = fminl(found.low, value);
        found.high = fmaxl(found.high, value);
        found.count++;
        found.rises += step > 0;
        found.falls += step < 0;
        found.unit_steps += fabsl(step) == 1;
        previous = value;
    }
    return found;
}

/* The finest power of ten that leaves far larger values than those seen room in 64 bits, and
 * that does not reach into a double's rounding. */
static int64_t scale_for(tc_time_course values, bool is_epoch)
{
    const long double largest = fmaxl(fabsl(values.low), fabsl(values.high));
    int64_t scale = INT64_C(1000000000000000);
    while (scale > 1 && largest * scale > (is_epoch ? 4.5e15L : 1e15L))
        scale /= 10;
    return scale;
}

tc_time_column tc_time_column_interpret(const tc_row_sample *sample, uint32_t column)
{
    const tc_field *field = &sample->schema.fields[column];
    const tc_vector *cells = &sample->rows.batch.columns[column];
    const size_t rows = sample->rows.batch.rows;
    const tc_name_meaning name = tc_column_name_read(field->name, sample->units[column]);
    tc_time_column time = {
        column, field, field->name, .type = field->type, .has_no_rows = rows == 0, .scale = 1};
    if (!name.unit || !tc_type_is_number(field->type))
        time.notation = tc_time_notation_find(cells, rows, name.mentions_date);
    if (time.notation)
        time.type = (tc_type){.id = time.notation->gives};
    if (!tc_type_is_number(time.type))
        return time;
    const tc_time_course values = tc_time_column_course(&time, &sample->rows.batch);
    const bool may_be_epoch = values.count > 0 && (name.mentions_time || !name.mentions_id);
    time.unit = name.unit;
    time.might_count_days = !name.unit && tc_time_notation_find(cells, rows, true);
    for (int64_t unit = TC_NANOS_PER_SECOND; unit > 0 && may_be_epoch; unit /= 1000) {
        if ((!time.unit || time.unit == unit) && values.low * unit >= EARLIEST_EPOCH &&
            values.high * unit <= LATEST_EPOCH) {
            time.unit = unit;
            time.is_epoch = true;
        }
    }
    if (tc_type_of(time.field->type)->family == TC_FAMILY_FLOAT) {
        time.unit = time.unit ? time.unit : TC_NANOS_PER_SECOND;
        time.scale = scale_for(values, time.is_epoch);
    }
    return time;
}

tc_status tc_time_column_list_sources(const tc_time_column *time, tc_column_list keys, size_t room,
                                      tc_arena *arena, tc_column_list *out, tc_error *err)
{
    *out = (tc_column_list){
        0, tc_arena_alloc(arena, 1 + TC_PARTS + keys.count + room, sizeof(uint32_t), err)};
    if (!out->items)
        return TC_ERR_MEMORY;
    if (!tc_column_list_has(keys, time->column))
        out->items[out->count++] = time->column;
    for (tc_time_part part = 0; part < TC_PARTS; part++) {
        const uint32_t column = time->parts.columns[part];
        if (time->parts.has[part] && !tc_column_list_has(*out, column) &&
            !tc_column_list_has(keys, column))
            out->items[out->count++] = column;
    }
    for (size_t i = 0; i < keys.count; i++)
        out->items[out->count++] = keys.items[i];
    return TC_OK;
}

bool tc_time_column_is_computed(const tc_time_column *time)
{
    return time->notation || tc_time_parts_have_date(&time->parts) ||
           tc_time_parts_have_clock(&time->parts);
}

void tc_time_column_describe(const tc_time_column *time, tc_buffer *out)
{
    const char *meaning =
        tc_type_is_number(time->type) ? "plain numbers" : tc_type_name(time->type);
    if (time->notation)
        meaning = time->notation->description;
    if (time->unit)
        meaning = tc_time_unit_name(time->unit);
    tc_buffer_printf(out, "%s%s", meaning, time->is_epoch ? " since 1970" : "");
}

void tc_time_column_add_value(const tc_time_column *time, const tc_schema *schema, tc_buffer *out)
{
    if (tc_time_parts_have_date(&time->parts)) {
        tc_time_parts_add_date(&time->parts, schema, out);
    } else if (time->notation) {
        tc_buffer_add(out, time->notation->is_clock ? "TIMESTAMP '1970-01-01' + " : "");
        tc_time_notation_add_sql(time->notation, time->field->name, out);
    } else {
        tc_column_name_add(time->field->name, out);
    }
    tc_time_parts_add_clock(&time->parts, schema, out);
}
