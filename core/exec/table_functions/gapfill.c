/* Gap filling. A partition has one series' groups in the order of their buckets. It is merged with
 * the run of all buckets in the range: a bucket that comes before the next group gives an added
 * row, and groups are passed on, also those outside the range. Only the last value of each column
 * that locf or interpolate fills is kept, so a partition may be far larger than memory. */
#include <math.h>

#include "data/numeric/decimal.h"
#include "exec/partition/partition_reader.h"

#define STEP_ROWS 1024

typedef struct {
    tc_partition_runner runner;
    const tc_context *context;
    const tc_plan *node;
    const tc_gapfill *spec;
    uint64_t added; /* to the partitions that were inspected */
    tc_partition_reader reader;
    uint64_t row, rows;   /* the next group to write, and their number */
    int64_t bucket, last; /* the next bucket of the range, and the time that it ends with */
    bool has_bucket;
    int64_t previous;     /* the bucket of the group before `row` */
    tc_builder carried[]; /* by payload column: no row, or the value to go on from */
} gap_runner;

static const tc_table_call_binding *binding_of(const gap_runner *self)
{
    return &self->node->table_function.binding;
}

static tc_fill_kind fill_of(const gap_runner *self, size_t column)
{
    return self->spec->fills[binding_of(self)->payload[column]];
}

/* Months and days in a zone count with their usual length. */
static tc_status check_added_rows(gap_runner *self, tc_error *err)
{
    tc_series *series = &self->reader.series;
    uint64_t first, end = self->rows;
    TC_TRY(tc_series_find_time(series, 0, end, self->bucket, 0, &first, err));
    if (self->last < INT64_MAX)
        TC_TRY(tc_series_find_time(series, first, end, self->last + 1, end - first, &end, err));
    const __int128_t span = (__int128_t)self->last - self->bucket;
    const __int128_t added = span / tc_buckets_width(&self->spec->buckets) + 1 - (end - first);
    const bool is_long = added > TC_MAX_ADDED_ROWS;
    self->added += is_long || added < 0 ? 0 : (uint64_t)added;
    if (!is_long && self->added <= TC_MAX_TOTAL_ADDED_ROWS)
        return TC_OK;
    tc_error_set(err, TC_ERR_LIMIT, "time_bucket_gapfill would add more than %d rows %s",
                 is_long ? TC_MAX_ADDED_ROWS : TC_MAX_TOTAL_ADDED_ROWS,
                 is_long ? "to one series" : "in all");
    tc_error_hint(err, "use wider buckets, or a shorter range of time");
    err->sql_position = self->node->table_function.call.sql_position;
    return TC_ERR_LIMIT;
}

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    gap_runner *self = (gap_runner *)runner;
    const tc_gapfill *spec = self->spec;
    const uint32_t width = (uint32_t)binding_of(self)->payload_count;
    tc_series *series = &self->reader.series;
    tc_partition_reader_open(&self->reader, self->context, partition);
    tc_partition_reader_focus(&self->reader, width > 1, width);
    for (size_t i = 0; i < width; i++)
        if (self->carried[i].batch.rows > 0)
            tc_builder_clear(&self->carried[i]);
    self->row = 0;
    self->rows = partition->rows - spec->has_placeholder;
    self->last = spec->range.last;
    if (!spec->range.has_last)
        TC_TRY(tc_series_time(series, self->rows - 1, &self->last, err));
    if (!spec->range.has_first)
        TC_TRY(tc_series_time(series, 0, &self->bucket, err));
    else if (!tc_buckets_floor(&spec->buckets, spec->range.first, &self->bucket))
        return tc_fail_range(spec->buckets.type, err);
    self->has_bucket = self->bucket <= self->last;
    return TC_OK;
}

static tc_status inspect(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    gap_runner *self = (gap_runner *)runner;
    TC_TRY(start(runner, partition, err));
    if (self->has_bucket)
        TC_TRY(check_added_rows(self, err));
    tc_partition_reader_close(&self->reader);
    return TC_OK;
}

static void pass_bucket(gap_runner *self)
{
    self->has_bucket = tc_buckets_next(&self->spec->buckets, self->bucket, &self->bucket) &&
                       self->bucket <= self->last;
}

/* A column from the next group on, which the series' span must hold. */
static tc_vector next_cells(const gap_runner *self, uint32_t column)
{
    const tc_vector span = tc_partition_reader_column(&self->reader, column);
    return tc_vector_from(&span, self->row - self->reader.series.span.first);
}

/* `done` of the `whole` way from a to b. It is exact, and halves round away from zero. */
static __int128_t between_integers(__int128_t a, __int128_t b, uint64_t done, uint64_t whole)
{
    if (a > b)
        return between_integers(b, a, whole - done, whole);
    const __uint128_t rise = (__uint128_t)b - (__uint128_t)a, rest = rise % whole * done;
    const __int128_t floor = (__int128_t)((__uint128_t)a + rise / whole * done + rest / whole);
    const __uint128_t twice = rest % whole * 2;
    return floor + (twice > whole || (twice == whole && floor >= 0));
}

static double between_doubles(double a, double b, double done, double whole)
{
    const double value = a + (b - a) * done / whole;
    return isfinite(value) ? value : a * ((whole - done) / whole) + b * (done / whole);
}

static tc_value interpolate(const tc_vector *a, const tc_vector *b, uint64_t done, uint64_t whole)
{
    const size_t width = tc_type_of(a->type)->width;
    tc_value out = {.type = a->type};
    if (a->type.id == TC_TYPE_DOUBLE) {
        out.as.float64 = between_doubles(*(const double *)a->values, *(const double *)b->values,
                                         (double)done, (double)whole);
    } else if (a->type.id == TC_TYPE_REAL) {
        out.as.real = (float)between_doubles(*(const float *)a->values, *(const float *)b->values,
                                             (double)done, (double)whole);
    } else {
        const __int128_t value = between_integers(tc_int128_load(a->values, width),
                                                  tc_int128_load(b->values, width), done, whole);
        memcpy(&out.as, &value, width);
    }
    return out;
}

/* One column of the added rows, whose buckets are written already. */
static tc_status put_added(const gap_runner *self, uint32_t column, size_t count, tc_builder *out,
                           tc_error *err)
{
    const uint32_t *targets = binding_of(self)->payload;
    const size_t at = out->batch.rows;
    const tc_batch *carried = &self->carried[column].batch;
    const bool is_linear = fill_of(self, column) == TC_FILL_INTERPOLATE;
    const tc_value null = {out->batch.columns[targets[column]].type, .is_null = true};
    const tc_vector none = tc_value_vector(&null);
    const tc_vector before = carried->rows > 0 ? *carried->columns : none;
    const tc_vector after = is_linear && self->row < self->rows ? next_cells(self, column) : none;
    if (tc_vector_is_null(&before, 0) || tc_vector_is_null(&after, 0))
        return tc_builder_fill(out, targets[column], at, is_linear ? &none : &before, 0, count,
                               err);
    const tc_vector next = next_cells(self, 0);
    const uint64_t whole = (uint64_t)tc_integer_at(&next, 0) - (uint64_t)self->previous;
    for (size_t row = at; row < at + count; row++) {
        const int64_t bucket = tc_integer_at(&out->batch.columns[targets[0]], row);
        const tc_value value =
            interpolate(&before, &after, (uint64_t)bucket - (uint64_t)self->previous, whole);
        const tc_vector cell = tc_value_vector(&value);
        TC_TRY(tc_builder_fill(out, targets[column], row, &cell, 0, 1, err));
    }
    return TC_OK;
}

/* Adds up to `room` rows, for the buckets through `last`. */
static tc_status add_rows(gap_runner *self, int64_t last, size_t room, tc_builder *out,
                          tc_error *err)
{
    const tc_table_call_binding *binding = binding_of(self);
    const tc_partition *partition = self->reader.partition;
    const size_t at = out->batch.rows;
    TC_TRY(tc_builder_reserve(out, at + room, err));
    const tc_vector *buckets = &out->batch.columns[binding->payload[0]];
    size_t count = 0;
    for (; count < room && self->has_bucket && self->bucket <= last; count++, pass_bucket(self))
        memcpy(tc_vector_at(buckets, at + count), &self->bucket, tc_type_of(buckets->type)->width);
    if (buckets->nulls)
        memset(buckets->nulls + at, 0, count);
    for (uint32_t column = 1; column < binding->payload_count; column++)
        TC_TRY(put_added(self, column, count, out, err));
    for (size_t i = 0; i < partition->keys->width; i++)
        TC_TRY(tc_builder_fill(out, binding->key_outputs[i], at, &partition->keys->columns[i],
                               partition->key_row, count, err));
    out->batch.rows += count;
    return TC_OK;
}

/* Keeps the column's last value of the `count` groups that were just written. */
static tc_status carry(gap_runner *self, uint32_t column, size_t count, tc_builder *out,
                       tc_error *err)
{
    tc_builder *carried = &self->carried[column];
    tc_vector cells = next_cells(self, column);
    size_t last = count - 1;
    if (fill_of(self, column) == TC_FILL_LOCF_OVER_NULLS && cells.nulls) {
        last = SIZE_MAX;
        for (size_t i = 0; i < count; i++) {
            if (!cells.nulls[i])
                last = i;
            else if (last != SIZE_MAX || carried->batch.rows > 0)
                TC_TRY(tc_builder_fill(out, binding_of(self)->payload[column], out->batch.rows + i,
                                       last != SIZE_MAX ? &cells : carried->batch.columns,
                                       last != SIZE_MAX ? last : 0, 1, err));
        }
    }
    if (last == SIZE_MAX)
        return TC_OK;
    tc_builder_clear(carried);
    return tc_builder_append(carried, &(tc_batch){count, 1, &cells}, last, 1, err);
}

/* Passes on up to `room` groups, as far as the next gap. */
static tc_status pass_groups(gap_runner *self, size_t room, tc_builder *out, tc_error *err)
{
    const tc_vector times = next_cells(self, 0);
    const size_t most = TC_MIN(room, TC_MIN(self->reader.series.span.end, self->rows) - self->row);
    size_t count = 0;
    for (; count < most && !(self->has_bucket && self->bucket < tc_integer_at(&times, count));
         count++) {
        self->previous = tc_integer_at(&times, count);
        if (self->has_bucket && self->bucket == self->previous)
            pass_bucket(self);
    }
    TC_TRY(tc_partition_reader_put(&self->reader, self->node, self->row, count, out, err));
    for (uint32_t column = 1; column < binding_of(self)->payload_count; column++)
        if (fill_of(self, column) != TC_FILL_NULL)
            TC_TRY(carry(self, column, count, out, err));
    out->batch.rows += count;
    self->row += count;
    return TC_OK;
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    gap_runner *self = (gap_runner *)runner;
    while (!(*done = self->row == self->rows && !self->has_bucket) && out->batch.rows < max_rows) {
        const size_t room = TC_MIN(max_rows - out->batch.rows, STEP_ROWS);
        const bool has_group = self->row < self->rows;
        int64_t next = 0;
        if (has_group)
            TC_TRY(tc_series_time(&self->reader.series, self->row, &next, err));
        if (has_group && !(self->has_bucket && self->bucket < next))
            TC_TRY(pass_groups(self, room, out, err));
        else
            TC_TRY(add_rows(self, has_group ? next - 1 : self->last, room, out, err));
    }
    if (!*done)
        return tc_context_check(self->context, err);
    tc_partition_reader_close(&self->reader);
    return TC_OK;
}

static void destroy(tc_partition_runner *runner)
{
    gap_runner *self = (gap_runner *)runner;
    for (size_t i = 0; i < binding_of(self)->payload_count; i++)
        tc_builder_release(&self->carried[i]);
    tc_partition_reader_close(&self->reader);
    tc_free(self);
}

static tc_status create_runner(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err)
{
    const tc_table_call_binding *binding = &node->table_function.binding;
    *out = NULL;
    gap_runner *self = tc_alloc_zeroed(
        context->memory, 1, sizeof *self + binding->payload_count * sizeof(tc_builder), err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (gap_runner){{start, fill, destroy}, context, node, .spec = binding->settings};
    tc_status status = TC_OK;
    for (size_t i = 1; status == TC_OK && i < binding->payload_count; i++)
        if (fill_of(self, i) != TC_FILL_NULL)
            status =
                tc_builder_init(&self->carried[i], context->memory,
                                &(tc_schema){1, &node->schema.fields[binding->payload[i]]}, err);
    if (status == TC_OK)
        *out = &self->runner;
    else
        destroy(&self->runner);
    return status;
}

const tc_table_function tc_gapfill_function = {.create_runner = create_runner, .inspect = inspect};
