#include "exec/table_functions/most_recent.h"

#include <inttypes.h>

#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "exec/chunks/chunk_run.h"
#include "exec/partition/partition_reader.h"
#include "exec/table_functions/arguments.h"

typedef struct {
    tc_type time_type;
    tc_tail tail;
} settings;

static bool counts_time(tc_type type)
{
    return tc_type_of(type)->family == TC_FAMILY_TIME;
}

static tc_status read_nanos(tc_named_argument given, __int128_t *out, tc_error *err)
{
    const tc_family family = tc_argument_family(given);
    const tc_string *text = &given.value->as.string;
    tc_interval length = given.value->as.interval;
    if (family == TC_FAMILY_INTEGER) {
        *out = tc_value_integer(given.value);
        return TC_OK;
    }
    if (family != TC_FAMILY_INTERVAL &&
        (family != TC_FAMILY_STRING ||
         !tc_interval_parse(tc_string_bytes(text), tc_string_length(text), &length)))
        return TC_REFUSE_ARGUMENT(given, "write 10m, 'PT10M' or 600000000000",
                                  "PERIOD must be a duration or a whole number of nanoseconds");
    if (length.months != 0)
        return TC_REFUSE_ARGUMENT(given, "use days, such as 30d",
                                  "PERIOD cannot be in months or years, whose lengths vary");
    *out = tc_interval_nanos(&length);
    return TC_OK;
}

/* No time lies between two of the column's units, so a fraction of one adds no row. */
static tc_status read_period(tc_named_argument given, settings *out, tc_error *err)
{
    const bool is_time = counts_time(out->time_type);
    __int128_t length;
    if (!is_time && tc_argument_family(given) != TC_FAMILY_INTEGER)
        return TC_REFUSE_ARGUMENT(given, "give it in the column's own units",
                                  "PERIOD must be an integer, as TIMECOL is");
    TC_TRY(read_nanos(given, &length, err));
    if (length < 0)
        return TC_REFUSE_ARGUMENT(given, NULL, "PERIOD cannot be negative");
    length /= is_time ? tc_nanos_per_unit(out->time_type) : 1;
    if (length > INT64_MAX)
        return TC_REFUSE_ARGUMENT(given, NULL, "PERIOD is outside the range of %s",
                                  tc_type_name(out->time_type));
    out->tail.period = (int64_t)length;
    return TC_OK;
}

static tc_status read_tail(const tc_table_call *call, settings *out, tc_error *err)
{
    const tc_named_argument period = tc_argument_find(call, "PERIOD");
    const tc_named_argument rows = tc_argument_find(call, "ROWS");
    const char *choice = "PERIOD => 10m keeps the last ten minutes; ROWS => 5 the last five rows";
    if (period.value && rows.value)
        return TC_REFUSE_ARGUMENT(rows, choice, "PERIOD and ROWS cannot be used together");
    if (!period.value && !rows.value)
        return TC_REFUSE_ARGUMENT(period, choice, "MOST_RECENT needs either PERIOD or ROWS");
    return period.value ? read_period(period, out, err)
                        : tc_argument_read_integer(rows, 1, &out->tail.rows, err);
}

static tc_status bind(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err)
{
    settings *bound = tc_arena_alloc(arena, 1, sizeof *bound, err);
    uint32_t *payload =
        bound ? tc_arena_alloc(arena, call->input->count, sizeof *payload, err) : NULL;
    if (!payload)
        return TC_ERR_MEMORY;
    TC_TRY(tc_read_time_column(context, call, payload, err));
    bound->time_type = call->input->fields[payload[0]].type;
    *out = (tc_table_call_binding){*call->input, call->keys, payload,
                                   tc_list_payload(call, payload), bound};
    return read_tail(call, bound, err);
}

static void explain(const tc_table_call_binding *binding, tc_buffer *out)
{
    const settings *bound = binding->settings;
    if (bound->tail.rows > 0)
        tc_buffer_printf(out, "ROWS %" PRId64, bound->tail.rows);
    else if (counts_time(bound->time_type))
        tc_explain_duration("PERIOD ", bound->tail.period, bound->time_type, out);
    else
        tc_buffer_printf(out, "PERIOD %" PRId64, bound->tail.period);
}

static tc_tail tail_of(const tc_plan *node)
{
    return ((const settings *)node->table_function.binding.settings)->tail;
}

static tc_chunk_use chunk_use(const tc_plan *node)
{
    return (tc_chunk_use){.places = 1 + (double)tail_of(node).rows / TC_SHUFFLE_CHUNK_ROWS};
}

typedef struct {
    tc_partition_runner runner;
    const tc_context *context;
    const tc_plan *node;
    tc_partition_reader reader;
    uint64_t row; /* the next to write */
} tail_runner;

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    tail_runner *self = (tail_runner *)runner;
    const uint32_t width = (uint32_t)self->node->table_function.binding.payload_count;
    const tc_tail tail = tail_of(self->node);
    tc_series *series = &self->reader.series;
    tc_partition_reader_open(&self->reader, self->context, partition);
    tc_partition_reader_focus(&self->reader, width > 1, width);
    self->row = partition->rows - TC_MIN(partition->rows, (uint64_t)tail.rows);
    if (tail.rows > 0)
        return TC_OK;
    int64_t last;
    TC_TRY(tc_series_time(series, partition->rows - 1, &last, err));
    return tc_series_find_time(series, 0, partition->rows, tc_tail_start(tail, last), 0, &self->row,
                               err);
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    tail_runner *self = (tail_runner *)runner;
    tc_series *series = &self->reader.series;
    while (self->row < series->rows && out->batch.rows < max_rows) {
        TC_TRY(tc_series_seek(series, self->row, err));
        const size_t count = TC_MIN(series->span.end - self->row, max_rows - out->batch.rows);
        TC_TRY(tc_partition_reader_put(&self->reader, self->node, self->row, count, out, err));
        out->batch.rows += count;
        self->row += count;
    }
    *done = self->row == series->rows;
    if (*done)
        tc_partition_reader_close(&self->reader);
    return TC_OK;
}

static void destroy(tc_partition_runner *runner)
{
    tc_partition_reader_close(&((tail_runner *)runner)->reader);
    tc_free(runner);
}

static tc_status create_runner(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err)
{
    tail_runner *self = tc_alloc(context->memory, 1, sizeof *self, err);
    *out = self ? &self->runner : NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tail_runner){.runner = {start, fill, destroy}, .context = context, .node = node};
    return TC_OK;
}

static const char *const parameters[] = {"TIMECOL", "PERIOD", "ROWS"};

const tc_table_function tc_most_recent_function = {
    .signature = {.name = "MOST_RECENT",
                  .parameters = parameters,
                  .parameter_count = TC_COUNT(parameters),
                  .positional_count = TC_COUNT(parameters),
                  .bind = bind,
                  .explain = explain},
    .create_runner = create_runner,
    .tail = tail_of,
    .chunk_use = chunk_use,
};
