#include "coordinator/cli/autodetect/series.h"

#include <math.h>

#include "coordinator/cli/autodetect/column_name.h"

#define MOST_JOINT_COLUMNS 4

typedef struct {
    const tc_row_sample *sample;
    const tc_time_column *time;
    tc_column_list known; /* the time's columns and the keys, with room for the series */
    size_t times;         /* the distinct values of those */
} search;

static long double span_of(const search *self, size_t first, size_t end)
{
    long double low = INFINITY, high = -INFINITY;
    for (size_t row = first; row < end; row++) {
        const long double time =
            tc_time_column_position(self->time, &self->sample->rows.batch, row);
        low = fminl(low, time);
        high = fmaxl(high, time);
    }
    return fmaxl(high - low, 0);
}

/* Where series follow one another, scattered rows seldom share a time. But then each value has
 * one run of rows, and the runs cover the same period. */
static bool runs_overlap(const search *self, uint32_t column, size_t values)
{
    const tc_batch *rows = &self->sample->rows.batch;
    const tc_vector *labels = &rows->columns[column];
    long double covered = 0;
    size_t runs = 0;
    for (size_t first = 0, end = 1; end <= rows->rows && runs <= values; end++) {
        if (end == rows->rows || tc_vector_compare(labels, first, labels, end) != 0) {
            covered += span_of(self, first, end);
            runs++;
            first = end;
        }
    }
    return runs == values && covered > 1.5L * span_of(self, 0, rows->rows);
}

/* Whether this many columns after the known ones leave few rows with the same time. */
static tc_status explain_repeats(const search *self, size_t count, bool *out, tc_error *err)
{
    const size_t rows = self->sample->rows.batch.rows, repeats = rows - self->times;
    size_t distinct;
    const tc_column_list all = {self->known.count + count, self->known.items};
    TC_TRY(tc_row_sample_count_distinct(self->sample, all, &distinct, err));
    *out = repeats >= (rows + 9) / 10 && rows - distinct <= repeats / 10;
    return TC_OK;
}

/* Readings differ at one time too, but there are far more of them than of series. Numbers that
 * outnumber the times are more likely a finer part of the time. */
static bool is_label(const search *self, uint32_t column, size_t values)
{
    const size_t rows = self->sample->rows.batch.rows;
    const tc_field *field = &self->sample->schema.fields[column];
    const tc_name_meaning name = tc_column_name_read(field->name, NULL);
    if (values < 2 || self->times < 2 || name.is_only_time || tc_time_part_names_clock(field->name))
        return false;
    if (field->type.id == TC_TYPE_STRING)
        return values <= rows / 2 && !tc_row_sample_holds_clocks(self->sample, column);
    return values <= rows / self->times + 1 && (values <= self->times || name.mentions_id);
}

/* Sets *count to the columns that it found, which follow the known ones. */
static tc_status find_series(const search *self, tc_family family, size_t *count, tc_error *err)
{
    const tc_schema *schema = &self->sample->schema;
    uint32_t *found = self->known.items + self->known.count;
    bool explains = false;
    *count = 1;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (tc_type_of(schema->fields[i].type)->family != family ||
            tc_column_list_has(self->known, i))
            continue;
        size_t values;
        found[0] = i;
        TC_TRY(
            tc_row_sample_count_distinct(self->sample, (tc_column_list){1, found}, &values, err));
        if (is_label(self, i, values))
            TC_TRY(explain_repeats(self, 1, &explains, err));
        if (explains || (values < self->sample->rows.batch.rows && runs_overlap(self, i, values)))
            return TC_OK;
    }
    *count = 0;
    return TC_OK;
}

/* A site and a sensor, say, where neither is enough. */
static tc_status find_joint_series(const search *self, size_t *count, tc_error *err)
{
    const tc_schema *schema = &self->sample->schema;
    uint32_t *found = self->known.items + self->known.count;
    bool explains = false;
    *count = 0;
    for (uint32_t i = 0; i < schema->count && !explains && *count < MOST_JOINT_COLUMNS; i++) {
        if (schema->fields[i].type.id != TC_TYPE_STRING || tc_column_list_has(self->known, i))
            continue;
        size_t values;
        TC_TRY(tc_row_sample_count_distinct(self->sample, (tc_column_list){1, &i}, &values, err));
        if (!is_label(self, i, values))
            continue;
        found[(*count)++] = i;
        TC_TRY(explain_repeats(self, *count, &explains, err));
    }
    *count = explains ? *count : 0;
    return TC_OK;
}

tc_status tc_time_ties_find(tc_row_sample *sample, const tc_time_column *time, tc_column_list keys,
                            tc_time_ties *out, tc_error *err)
{
    const size_t rows = sample->rows.batch.rows;
    *out = (tc_time_ties){0};
    search self = {.sample = sample, .time = time};
    if (rows == 0)
        return TC_OK;
    TC_TRY(tc_time_column_list_sources(time, keys, MOST_JOINT_COLUMNS, &sample->arena, &self.known,
                                       err));
    TC_TRY(tc_row_sample_count_distinct(sample, self.known, &self.times, err));
    /* Rows without a time are reported as such, and a time of day comes again each day. */
    const tc_time_course course = tc_time_column_course(time, &sample->rows.batch);
    const size_t times =
        course.midnights > 0 ? 1 + course.rises + course.falls : self.times - (course.count < rows);
    out->repeats = course.count - TC_MIN(times, course.count);
    out->are_most = 2 * out->repeats > course.count;
    out->series.items = self.known.items + self.known.count;
    if (keys.count > 0 && !out->are_most)
        return TC_OK;
    TC_TRY(find_series(&self, TC_FAMILY_STRING, &out->series.count, err));
    if (out->series.count == 0 && (course.midnights == 0 || out->repeats > 0))
        TC_TRY(find_series(&self, TC_FAMILY_INTEGER, &out->series.count, err));
    if (out->series.count == 0 && out->repeats > 0)
        TC_TRY(find_joint_series(&self, &out->series.count, err));
    return TC_OK;
}
