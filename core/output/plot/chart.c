/* The first pass over the rows finds the lines and their ranges; the second keeps their points. */
#include "output/plot/chart.h"

#include <math.h>
#include <stdlib.h>

#include "data/value.h"
#include "output/plot/gaps.h"

/* Numbers the distinct combinations of some columns. */
typedef struct {
    const uint32_t *columns;
    tc_schema schema;
    tc_vector *vectors;
    tc_key_table *table;
    uint32_t *ids; /* of the current batch's rows */
} numbering;

typedef struct {
    tc_chart *chart;
    tc_context *context;
    const tc_plot_spec *spec;
    tc_arena arena;
    /* A group has a line for each of the spec's columns. */
    numbering groups, partitions, series;
    long double previous_time;
    bool keeps_points;
} gatherer;

static tc_status numbering_init(numbering *self, const tc_schema *schema, const uint32_t *columns,
                                size_t count, tc_arena *arena, tc_error *err)
{
    self->columns = columns;
    TC_TRY(tc_schema_pick(schema, columns, count, arena, &self->schema, err));
    self->vectors = tc_arena_alloc(arena, count, sizeof *self->vectors, err);
    self->ids = tc_arena_alloc(arena, TC_BATCH_ROWS, sizeof *self->ids, err);
    if (!self->vectors || !self->ids)
        return TC_ERR_MEMORY;
    return tc_key_table_create(arena->memory, &self->schema, &self->table, err);
}

static tc_status numbering_add(numbering *self, const tc_batch *batch, tc_error *err)
{
    for (size_t i = 0; i < self->schema.count; i++)
        self->vectors[i] = batch->columns[self->columns[i]];
    const tc_batch keys = {batch->rows, self->schema.count, self->vectors};
    return tc_key_table_add(self->table, &keys, self->ids, err);
}

static tc_status name_key(gatherer *job, const numbering *keys, size_t row, const char **out,
                          tc_error *err)
{
    tc_buffer name = {.memory = job->context->memory};
    for (size_t i = 0; i < keys->schema.count; i++) {
        const tc_value value = tc_value_at(&keys->vectors[i], row);
        tc_buffer_add(&name, i ? ", " : "");
        tc_value_print(&value, job->context->zone, &name);
    }
    tc_status status = tc_buffer_check(&name, err);
    if (status == TC_OK) {
        *out = tc_arena_string(&job->chart->names, name.length ? name.data : "", name.length, err);
        status = *out ? TC_OK : TC_ERR_MEMORY;
    }
    tc_buffer_release(&name);
    return status;
}

static tc_status add_quantity(tc_chart *chart, const char *name, tc_error *err)
{
    TC_TRY(tc_grow(chart->names.memory, &chart->quantities, &chart->quantity_capacity,
                   chart->quantity_count + 1, sizeof *chart->quantities, err));
    chart->quantities[chart->quantity_count++] = (tc_quantity){name, {INFINITY, -INFINITY}};
    return TC_OK;
}

/* For the first row of a group. */
static tc_status add_lines(gatherer *job, size_t row, tc_error *err)
{
    tc_chart *chart = job->chart;
    tc_memory *memory = job->context->memory;
    const size_t count = chart->line_count + job->spec->column_count;
    if (count > TC_PLOT_MOST_LINES) {
        tc_error_set(err, TC_ERR_LIMIT, "a plot holds at most %d lines", TC_PLOT_MOST_LINES);
        tc_error_hint(err, "choose fewer partitions or columns");
        return TC_ERR_LIMIT;
    }
    const uint32_t partition = job->partitions.ids[row], series = job->series.ids[row];
    if (partition == chart->partition_count) {
        TC_TRY(tc_grow(memory, &chart->partitions, &chart->partition_capacity, partition + 1,
                       sizeof *chart->partitions, err));
        TC_TRY(name_key(job, &job->partitions, row, &chart->partitions[partition], err));
        chart->partition_count++;
    }
    if (series == chart->quantity_count) {
        const char *name = NULL;
        TC_TRY(name_key(job, &job->series, row, &name, err));
        TC_TRY(add_quantity(chart, name, err));
    }
    TC_TRY(tc_grow(memory, &chart->lines, &chart->line_capacity, count, sizeof *chart->lines, err));
    for (uint32_t i = 0; i < job->spec->column_count; i++)
        chart->lines[chart->line_count++] =
            (tc_chart_line){.partition = partition, .quantity = series + i, .latest = -INFINITY};
    return TC_OK;
}

static void measure_point(tc_chart *chart, tc_chart_line *line, long double time, double value)
{
    line->is_unordered |= time < line->latest;
    line->latest = time;
    chart->first = TC_MIN(chart->first, time);
    chart->last = TC_MAX(chart->last, time);
    if (isfinite(value)) {
        tc_range *range = &chart->quantities[line->quantity].range;
        *range = (tc_range){TC_MIN(range->low, value), TC_MAX(range->high, value)};
    }
}

/* The newest slot holds five points: drops one that is not its first, last, lowest or highest. */
static void thin_slot(tc_chart_line *line)
{
    tc_chart_point *points = line->points + line->slot_start;
    size_t lowest = 1, highest = 1, victim = 1;
    for (size_t i = 2; i <= 3; i++) {
        lowest = points[i].y < points[lowest].y ? i : lowest;
        highest = points[i].y > points[highest].y ? i : highest;
    }
    while (victim == lowest || victim == highest)
        victim++;
    memmove(points + victim, points + victim + 1, (4 - victim) * sizeof *points);
    line->count--;
}

static bool share_slot(tc_chart_point a, tc_chart_point b)
{
    return !isnan(a.y) && !isnan(b.y) && (int)(a.x * TC_CHART_SLOTS) == (int)(b.x * TC_CHART_SLOTS);
}

/* For points in time order. There is room for one more. */
static void push_point(tc_chart_line *line, tc_chart_point point)
{
    if (isnan(point.y) && (line->count == 0 || isnan(line->points[line->count - 1].y)))
        return;
    if (line->count == 0 || !share_slot(line->points[line->count - 1], point))
        line->slot_start = line->count;
    line->points[line->count++] = point;
    if (line->count - line->slot_start == 5)
        thin_slot(line);
}

static tc_status keep_point(tc_chart *chart, tc_chart_line *line, long double time, double value,
                            tc_error *err)
{
    const long double span = chart->last - chart->first;
    const tc_chart_point point = {span > 0 ? (double)((time - chart->first) / span) : 0.5,
                                  isfinite(value) ? value : NAN};
    TC_TRY(tc_grow(chart->names.memory, &line->points, &line->capacity, line->count + 2,
                   sizeof point, err));
    if (line->is_unordered) {
        line->points[line->count++] = point;
        return TC_OK;
    }
    const double before = line->count ? line->points[line->count - 1].x : point.x;
    if (line->nulls >= TC_GAP_FACTOR && point.x - before > chart->least_gap)
        push_point(line, (tc_chart_point){before, NAN});
    line->nulls = 0;
    push_point(line, point);
    return TC_OK;
}

static bool marks_gap(gatherer *job, const tc_batch *batch, size_t row)
{
    const tc_plot_spec *spec = job->spec;
    if (!spec->has_gaps)
        return false;
    const long double time = tc_number_at(&batch->columns[spec->columns[0].time], row);
    const long double distance = time - job->previous_time;
    job->previous_time = time;
    for (size_t i = 0; i < spec->column_count; i++)
        if (!tc_vector_is_null(&batch->columns[spec->columns[i].value], row))
            return false;
    return spec->gap == 0 || distance == (long double)spec->gap;
}

static tc_status take_row(gatherer *job, const tc_batch *batch, size_t row, tc_error *err)
{
    tc_chart *chart = job->chart;
    const size_t first_line = job->groups.ids[row] * job->spec->column_count;
    if (first_line == chart->line_count)
        TC_TRY(add_lines(job, row, err));
    const bool is_gap = marks_gap(job, batch, row);
    for (size_t i = 0; i < job->spec->column_count; i++) {
        const tc_vector *times = &batch->columns[job->spec->columns[i].time];
        const tc_vector *values = &batch->columns[job->spec->columns[i].value];
        const long double time = tc_number_at(times, row);
        if (tc_vector_is_null(times, row) || !isfinite(time))
            continue;
        if (tc_vector_is_null(values, row) && !is_gap) {
            chart->lines[first_line + i].nulls += job->keeps_points && job->spec->finds_gaps;
            continue;
        }
        const double value = is_gap ? NAN : (double)tc_number_at(values, row);
        if (job->keeps_points) {
            TC_TRY(keep_point(chart, &chart->lines[first_line + i], time, value, err));
            chart->undrawable += !is_gap && !isfinite(value);
        } else {
            measure_point(chart, &chart->lines[first_line + i], time, value);
        }
    }
    return TC_OK;
}

static tc_status take_batch(void *self, const tc_batch *batch, tc_error *err)
{
    gatherer *job = self;
    TC_TRY(numbering_add(&job->groups, batch, err));
    TC_TRY(numbering_add(&job->partitions, batch, err));
    TC_TRY(numbering_add(&job->series, batch, err));
    for (size_t row = 0; row < batch->rows; row++)
        TC_TRY(take_row(job, batch, row, err));
    return TC_OK;
}

/* A break follows the points of its time. */
static int compare_points(const void *left, const void *right)
{
    const tc_chart_point *a = left, *b = right;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    return tc_type_of(TC_TYPE(DOUBLE))->compare(&a->y, &b->y);
}

static void order_points(tc_chart_line *line)
{
    const size_t count = line->count;
    qsort(line->points, count, sizeof *line->points, compare_points);
    line->count = 0;
    for (size_t i = 0; i < count; i++)
        push_point(line, line->points[i]);
}

static tc_status gather(gatherer *job, const tc_rows *rows, tc_error *err)
{
    const tc_plot_spec *spec = job->spec;
    const size_t partition_keys = spec->key_count - spec->is_long;
    tc_arena *arena = &job->arena;
    TC_TRY(numbering_init(&job->groups, rows->schema, spec->keys, spec->key_count, arena, err));
    TC_TRY(numbering_init(&job->partitions, rows->schema, spec->keys, partition_keys, arena, err));
    TC_TRY(numbering_init(&job->series, rows->schema, spec->keys + partition_keys, spec->is_long,
                          arena, err));
    for (size_t i = 0; i < spec->column_count && !spec->is_long; i++)
        TC_TRY(add_quantity(job->chart, spec->columns[i].label, err));

    TC_TRY(tc_rows_visit(job->context, rows, take_batch, job, err));
    job->keeps_points = true;
    job->chart->least_gap = tc_gap_least(job->chart, spec);
    job->previous_time = NAN;
    TC_TRY(tc_rows_visit(job->context, rows, take_batch, job, err));
    for (size_t i = 0; i < job->chart->line_count; i++)
        if (job->chart->lines[i].is_unordered)
            order_points(&job->chart->lines[i]);
    return TC_OK;
}

tc_status tc_chart_gather(tc_chart *chart, tc_context *context, const tc_rows *rows,
                          const tc_plot_spec *spec, tc_error *err)
{
    *chart = (tc_chart){.first = INFINITY, .last = -INFINITY, .names.memory = context->memory};
    gatherer job = {.chart = chart,
                    .context = context,
                    .spec = spec,
                    .arena.memory = context->memory,
                    .previous_time = NAN};
    const tc_status status = gather(&job, rows, err);
    tc_key_table_destroy(job.groups.table);
    tc_key_table_destroy(job.partitions.table);
    tc_key_table_destroy(job.series.table);
    tc_arena_release(&job.arena);
    return status;
}

void tc_chart_release(tc_chart *chart)
{
    for (size_t i = 0; i < chart->line_count; i++)
        tc_free(chart->lines[i].points);
    tc_free(chart->lines);
    tc_free(chart->quantities);
    tc_free(chart->partitions);
    tc_arena_release(&chart->names);
}
