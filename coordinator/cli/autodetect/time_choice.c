/* Each column is rated by its type, its name and the course of its values. The best is taken unless
 * most rows would share a time and no column explains that as several series. Then the next best is
 * tried, if its values leave no doubt; and if none is left, the command stops. */
#include "coordinator/cli/autodetect/time_choice.h"

#include "coordinator/cli/autodetect/column_name.h"
#include "data/time/calendar.h"

#define MOST_CANDIDATES 8

/* From the weakest evidence to the strongest. Those that say "but" are refused, rather than passed
 * over for a weaker guess. */
typedef enum {
    NO_EVIDENCE,
    FIRST_AND_STEADY,
    NAMED_BUT_EMPTY,
    NAME_HINTS_BUT_TEXT,
    NAMED_AND_JUMBLED,
    NAME_HINTS_AND_STEADY,
    NAMED_BUT_TEXT,
    EPOCH_OR_COUNTER, /* rises by one, as an id does */
    EPOCH_AND_STEADY,
    FINE_EPOCH_AND_STEADY, /* too long for most ids */
    PARTS_BUT_NO_YEAR,
    NAMED,
    PARTS,
    NAMED_EPOCH,
    TIMES_WITH_NULLS,
    JUMBLED_DATES,
    NAMED_EPOCH_AND_STEADY,
    DATES,
    JUMBLED_TIMESTAMPS,
    TIMESTAMPS,
} evidence;

/* It may start again now and then, for another series. */
static bool runs_one_way(tc_time_course values)
{
    return TC_MAX(values.rises, values.falls) > 10 * TC_MIN(values.rises, values.falls);
}

static bool is_readable(const tc_time_column *time)
{
    return tc_type_is_number(time->type) || tc_type_of(time->type)->family == TC_FAMILY_TIME;
}

/* Without a header, the rows may also begin after an instrument's settings and an empty column. */
static bool leads_rows(const tc_row_sample *sample, uint32_t column)
{
    const tc_batch *rows = &sample->rows.batch;
    bool leads =
        column == 0 || (rows->rows > 0 && !strcmp(sample->schema.fields[0].name, "column1"));
    for (uint32_t i = 0; leads && i < column; i++)
        leads = tc_vector_is_null(&rows->columns[i], rows->rows - 1);
    return leads;
}

static bool has_clocks(const tc_row_sample *sample)
{
    for (uint32_t i = 0; i < sample->schema.count; i++)
        if (tc_row_sample_holds_clocks(sample, i))
            return true;
    return false;
}

static evidence evidence_for_numbers(const tc_row_sample *sample, const tc_time_column *time,
                                     tc_name_meaning name, tc_time_course values)
{
    const bool is_epoch = time->is_epoch || (time->notation && !name.mentions_id);
    const bool is_steady = runs_one_way(values), is_constant = values.rises + values.falls == 0;
    if (is_epoch && name.mentions_time)
        return is_steady ? NAMED_EPOCH_AND_STEADY : NAMED_EPOCH;
    if (is_epoch && time->type.id == TC_TYPE_DATE && (is_steady || is_constant) &&
        has_clocks(sample))
        return NAMED_EPOCH;
    if (name.is_only_time && is_steady)
        return NAMED;
    if (name.is_only_time && (time->column == 0 || strlen(time->name) > 3))
        return is_constant && values.count < 2 ? NAMED : NAMED_AND_JUMBLED;
    if (!is_steady)
        return NO_EVIDENCE;
    if (is_epoch && time->is_epoch && 2 * values.unit_steps > values.count)
        return EPOCH_OR_COUNTER;
    if (is_epoch)
        return time->unit == TC_NANOS_PER_SECOND ? EPOCH_AND_STEADY : FINE_EPOCH_AND_STEADY;
    if (name.mentions_time)
        return NAME_HINTS_AND_STEADY;
    return leads_rows(sample, time->column) ? FIRST_AND_STEADY : NO_EVIDENCE;
}

static evidence evidence_for(const tc_row_sample *sample, uint32_t column)
{
    const tc_field *field = &sample->schema.fields[column];
    const tc_name_meaning name = tc_column_name_read(field->name, sample->units[column]);
    const tc_time_column time = tc_time_column_interpret(sample, column);
    if (!is_readable(&time) && name.is_only_time && !name.unit)
        return NAMED_BUT_TEXT;
    if (!is_readable(&time))
        return name.mentions_time && !name.unit && tc_row_sample_holds_digits(sample, column)
                   ? NAME_HINTS_BUT_TEXT
                   : NO_EVIDENCE;
    const size_t rows = sample->rows.batch.rows;
    const tc_time_course values = tc_time_column_course(&time, &sample->rows.batch);
    const bool is_time = tc_type_of(field->type)->family == TC_FAMILY_TIME;
    if (rows > 0 && values.count == 0)
        return is_time || name.is_only_time ? NAMED_BUT_EMPTY : NO_EVIDENCE;
    if (tc_type_is_number(field->type))
        return evidence_for_numbers(sample, &time, name, values);
    if (!is_time && name.is_only_time)
        return NAMED;
    if (!is_time)
        return !tc_time_column_is_clock(&time) || runs_one_way(values) ? EPOCH_AND_STEADY
                                                                       : NO_EVIDENCE;
    if (values.count < rows)
        return TIMES_WITH_NULLS;
    if (field->type.id == TC_TYPE_DATE)
        return runs_one_way(values) || values.rises + values.falls == 0 ? DATES : JUMBLED_DATES;
    return runs_one_way(values) ? TIMESTAMPS : JUMBLED_TIMESTAMPS;
}

typedef struct {
    tc_row_sample *sample;
    tc_column_list keys;
    tc_time_parts date; /* in columns of its own */
    tc_time_column *time;
    tc_time_ties *ties;
} chooser;

static tc_status find_ties(const chooser *self, tc_error *err)
{
    return tc_time_ties_find(self->sample, self->time, self->keys, self->ties, err);
}

/* Digits such as 930 may as well count seconds, so the column's name must give no unit. */
static bool take_clock(const chooser *self, uint32_t column, bool may_be_digits)
{
    const tc_row_sample *sample = self->sample;
    tc_time_parts *parts = &self->time->parts;
    return tc_time_parts_take_clock(sample, column, parts) ||
           (may_be_digits &&
            !tc_column_name_read(sample->schema.fields[column].name, sample->units[column]).unit &&
            tc_time_parts_take_digits(sample, column, parts));
}

/* A time of day beside dates that never repeat may as well be the sunrise or a duration. So it is
 * joined, whatever it is called, where it tells apart rows that nothing else does. The nearest
 * column after the date has the first claim. */
static tc_status join_time_of_day(const chooser *self, tc_error *err)
{
    tc_time_column *time = self->time;
    const tc_time_column date = *time;
    const tc_time_ties ties = *self->ties;
    const size_t width = self->sample->schema.count;
    const bool needs_clock =
        ties.repeats > 0 &&
        !(ties.series.count > 0 &&
          self->sample->schema.fields[ties.series.items[0]].type.id == TC_TYPE_STRING);
    for (size_t i = 1; i <= width; i++) {
        const uint32_t column = (uint32_t)((date.column + i) % width);
        const bool is_named =
            i == width
                ? date.parts.has[TC_PART_YEAR]
                : tc_column_name_read(self->sample->schema.fields[column].name, NULL).is_only_time;
        if (!(needs_clock || is_named) ||
            !(i < width ? take_clock(self, column, is_named && ties.repeats > 0)
                        : tc_time_parts_find_hour(self->sample, &time->parts)))
            continue;
        time->type = TC_TYPE(TIMESTAMP);
        TC_TRY(find_ties(self, err));
        if (is_named || self->ties->repeats < ties.repeats)
            return TC_OK;
        *time = date;
        *self->ties = ties;
    }
    return TC_OK;
}

static tc_status take_parts(const chooser *self, const tc_time_parts *parts, tc_error *err)
{
    tc_row_sample *sample = self->sample;
    const bool has_year = parts->has[TC_PART_YEAR];
    const uint32_t column = parts->columns[has_year ? TC_PART_YEAR : TC_PART_SECOND];
    const tc_spare_name name = tc_column_name_spare(&sample->schema, "time");
    *self->time =
        (tc_time_column){column,
                         &sample->schema.fields[column],
                         tc_arena_string(&sample->arena, name.text, strlen(name.text), err),
                         .parts = *parts,
                         .type = has_year ? TC_TYPE(DATE) : TC_TYPE(TIMESTAMP_NS),
                         .scale = 1};
    return self->time->name ? TC_OK : TC_ERR_MEMORY;
}

static tc_status refuse_type(const tc_row_sample *sample, uint32_t column, tc_error *err)
{
    const tc_field *field = &sample->schema.fields[column];
    const tc_vector *values = &sample->rows.batch.columns[column];
    size_t row = 0;
    while (row < sample->rows.batch.rows && tc_vector_is_null(values, row))
        row++;
    if (row == sample->rows.batch.rows) {
        tc_error_set(err, TC_ERR_DATA, "the time column \"%s\" is empty", field->name);
        tc_error_hint(err, "--time chooses another column");
        return TC_ERR_DATA;
    }
    const tc_value example = tc_value_at(values, row);
    tc_buffer text = {.memory = sample->arena.memory};
    tc_value_print(&example, NULL, &text);
    tc_error_set(err, TC_ERR_DATA, "the time column \"%s\" holds %s values such as '%.60s'",
                 field->name, tc_type_name(field->type), text.data ? text.data : "");
    tc_error_hint(err, "it must hold dates, timestamps or numbers; --time chooses another column");
    if (tc_row_sample_holds_digits(sample, column))
        tc_error_hint(err,
                      "if the times have a date, say how they are spelled, as in --time-format "
                      "'%%Y%%m%%d:%%H%%M'; "
                      "if not, save them as 14:30:05.25; or choose another column with --time");
    tc_row_sample_hint_shape(sample, err);
    tc_buffer_release(&text);
    return TC_ERR_DATA;
}

static tc_status take(const chooser *self, uint32_t column, evidence found, tc_error *err)
{
    const tc_row_sample *sample = self->sample;
    tc_time_column *time = self->time;
    if (found == PARTS_BUT_NO_YEAR) {
        tc_error_set(err, TC_ERR_DATA,
                     "\"%s\" and \"%s\" are parts of a date, but no column has the year",
                     sample->schema.fields[self->date.columns[TC_PART_MONTH]].name,
                     sample->schema.fields[self->date.columns[TC_PART_DAY]].name);
        tc_error_hint(
            err, "add a column called year, or build the time with make_timestamp in tercet query");
        return TC_ERR_DATA;
    }
    tc_time_parts seconds = {0};
    if (found == PARTS)
        TC_TRY(take_parts(self, &self->date, err));
    else if (tc_time_parts_take_seconds(sample, column, &seconds))
        TC_TRY(take_parts(self, &seconds, err));
    else
        *time = tc_time_column_interpret(sample, column);
    if (!is_readable(time) || found == NAMED_BUT_EMPTY)
        return refuse_type(sample, column, err);
    TC_TRY(find_ties(self, err));
    if (time->type.id == TC_TYPE_DATE &&
        !(time->parts.has[TC_PART_MONTH] && !time->parts.has[TC_PART_DAY]))
        TC_TRY(join_time_of_day(self, err));
    const tc_time_course course = tc_time_column_course(time, &sample->rows.batch);
    time->falls = course.falls > course.rises;
    time->turns = course.falls > 0 && course.rises > 0;
    return TC_OK;
}

static tc_status refuse_all(const tc_row_sample *sample, tc_error *err)
{
    const tc_time_column first = tc_time_column_interpret(sample, 0);
    tc_error_set(err, TC_ERR_DATA, "no column looks like a time");
    tc_row_sample_list_columns(sample, err);
    tc_error_hint(err,
                  "name one that holds dates, timestamps or numbers with --time, and an unusual "
                  "spelling of dates with --time-format");
    if (!first.has_no_rows && is_readable(&first) &&
        tc_time_column_course(&first, &sample->rows.batch).count == 0)
        tc_error_hint(err,
                      "\"%s\" is empty: export the file with its times, or name another column "
                      "with --time",
                      first.name);
    tc_row_sample_hint_shape(sample, err);
    return TC_ERR_DATA;
}

static tc_status refuse_ties(const tc_row_sample *sample, const char *name, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "most rows would share their time in \"%s\" with others", name);
    tc_row_sample_list_columns(sample, err);
    tc_error_hint(
        err,
        "tell series apart with --by COLUMN, or files with --by filename; or name the time column "
        "with --time, and if that is this one, rows with the same time are sorted by value");
    return TC_ERR_DATA;
}

/* A finer part of the time, such as the seconds of each day, starts again and again. */
static bool can_replace_ties(const tc_time_column *time, evidence found)
{
    return found != NAMED_AND_JUMBLED && !tc_time_column_is_clock(time) &&
           (!time->turns || found >= PARTS);
}

static tc_status guess(const chooser *self, evidence *found, tc_error *err)
{
    const char *tied = NULL;
    for (size_t attempt = 0; attempt < MOST_CANDIDATES; attempt++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < self->sample->schema.count; i++)
            best = found[i] > found[best] ? i : best;
        if (found[best] <= (tied ? NAMED_BUT_EMPTY : NO_EVIDENCE))
            break;
        TC_TRY(take(self, best, found[best], err));
        if ((!self->ties->are_most || self->ties->series.count > 0) &&
            (!tied || can_replace_ties(self->time, found[best])))
            return TC_OK;
        tied = tied ? tied : self->time->name;
        found[best] = NO_EVIDENCE;
    }
    return tied ? refuse_ties(self->sample, tied, err) : refuse_all(self->sample, err);
}

tc_status tc_time_column_choose(tc_row_sample *sample, const char *name, tc_column_list keys,
                                tc_time_column *out, tc_time_ties *ties, tc_error *err)
{
    chooser self = {sample, keys, .time = out, .ties = ties};
    uint32_t column;
    if (name) {
        TC_TRY(tc_schema_find(&sample->schema, name, &column, err));
        return take(&self, column, NAMED, err);
    }
    evidence *found = tc_arena_alloc(&sample->arena, sample->schema.count, sizeof *found, err);
    if (!found)
        return TC_ERR_MEMORY;
    for (column = 0; column < sample->schema.count; column++)
        found[column] = evidence_for(sample, column);
    if (tc_time_parts_find_date(sample, &self.date)) {
        const bool has_year = self.date.has[TC_PART_YEAR];
        found[self.date.columns[has_year ? TC_PART_YEAR : TC_PART_MONTH]] =
            has_year ? PARTS : PARTS_BUT_NO_YEAR;
    }
    return guess(&self, found, err);
}
