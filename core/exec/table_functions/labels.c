/* Labels a partition's rows with their windows. Each step finds the labels of some rows of one
 * span, and then copies those rows after them. Only SESSION reads ahead, to find where its session
 * ends, and nothing is kept but the value that VARIATION compares with. */
#include "exec/table_functions/labels.h"

#include <math.h>

#include "data/numeric/decimal.h"
#include "exec/partition/partition_reader.h"
#include "functions/scalar/compare.h"

#define STEP_ROWS 1024

typedef struct {
    tc_partition_runner runner;
    const tc_context *context;
    const tc_plan *node;
    const tc_labelling *settings;
    tc_partition_reader reader;
    uint64_t row; /* the next to label */

    int64_t windows_done;   /* HOP: of that row */
    uint64_t session_end;   /* SESSION: the row after its last */
    int64_t edges[2];       /* SESSION: its first and last time */
    int64_t index;          /* VARIATION: of the window */
    bool was_null;          /* VARIATION: the row before */
    tc_builder first_value; /* VARIATION: of the window; no row before the first value */

    /* The output of a step: rows of the span, and their labels. */
    size_t count;
    uint32_t picks[STEP_ROWS];
    int64_t labels[2][STEP_ROWS];
} label_runner;

static void add(label_runner *self, int64_t first, int64_t second)
{
    self->picks[self->count] = (uint32_t)(self->row - self->reader.series.span.first);
    self->labels[0][self->count] = first;
    self->labels[1][self->count++] = second;
}

static tc_status label_hops(label_runner *self, size_t room, tc_error *err)
{
    const tc_labelling *hop = self->settings;
    const tc_series_span *span = &self->reader.series.span;
    const int64_t phase = tc_floor_mod(hop->origin, hop->slide);
    while (self->count < room && self->row < span->end) {
        int64_t time, start, end;
        bool fails = __builtin_mul_overflow(tc_integer_at(&span->times, self->row - span->first),
                                            hop->scale, &time);
        /* How far the row lies into the latest window that starts at or before it. */
        const int64_t into = tc_floor_mod(tc_floor_mod(time, hop->slide) - phase, hop->slide);
        int64_t left =
            (into < hop->size ? (hop->size - 1 - into) / hop->slide + 1 : 0) - self->windows_done;
        for (; left > 0 && self->count < room; left--, self->windows_done++) {
            fails |= __builtin_sub_overflow(time, into + (left - 1) * hop->slide, &start);
            fails |= __builtin_add_overflow(start, hop->size, &end);
            add(self, start, end);
        }
        if (fails)
            return tc_fail_as(err, TC_ERR_DATA, tc_range_sqlstate(hop->label_type),
                              "%s: a window's edge is outside the range of %s",
                              self->node->table_function.call.function->name,
                              tc_type_name(hop->label_type));
        if (left == 0) {
            self->row++;
            self->windows_done = 0;
        }
    }
    return TC_OK;
}

/* Finds the session that the next row opens. */
static tc_status find_session(label_runner *self, tc_error *err)
{
    tc_series *series = &self->reader.series;
    TC_TRY(tc_series_time(series, self->row, &self->edges[0], err));
    self->edges[1] = self->edges[0];
    for (self->session_end = self->row + 1; self->session_end < series->rows; self->session_end++) {
        int64_t time;
        TC_TRY(tc_series_time(series, self->session_end, &time, err));
        if ((uint64_t)time - (uint64_t)self->edges[1] > (uint64_t)self->settings->gap)
            break;
        self->edges[1] = time;
    }
    return tc_series_seek(series, self->row, err);
}

static tc_status label_sessions(label_runner *self, size_t room, tc_error *err)
{
    for (; self->count < room && self->row < self->reader.series.span.end; self->row++) {
        if (self->row == self->session_end)
            TC_TRY(find_session(self, err));
        add(self, self->edges[0], self->edges[1]);
    }
    return TC_OK;
}

static double float_of(tc_type type, const void *cell)
{
    return type.id == TC_TYPE_REAL ? *(const float *)cell : *(const double *)cell;
}

/* Exact numbers are subtracted exactly, so 0.3 is not more than 0.1 from 0.2. */
static bool varies(const tc_labelling *settings, tc_type type, const void *a, const void *b)
{
    const tc_type_info *info = tc_type_of(type);
    if (settings->delta == 0)
        return tc_compare_values(type, a, b) != 0;
    if (info->family == TC_FAMILY_FLOAT)
        return fabs(float_of(type, a) - float_of(type, b)) > settings->delta;
    const __int128_t x = tc_int128_load(a, info->width), y = tc_int128_load(b, info->width);
    __int128_t distance;
    if (__builtin_sub_overflow(TC_MAX(x, y), TC_MIN(x, y), &distance))
        return 0x1p127 > settings->delta;
    if (info->family == TC_FAMILY_INTEGER)
        return distance > settings->whole_delta;
    return tc_decimal_to_double(tc_decimal_type(38, type.scale), &distance) > settings->delta;
}

static tc_status label_variations(label_runner *self, size_t room, tc_error *err)
{
    const tc_labelling *settings = self->settings;
    const tc_series_span *span = &self->reader.series.span;
    tc_vector values = tc_partition_reader_column(&self->reader, settings->column);
    const bool is_float = tc_type_of(values.type)->family == TC_FAMILY_FLOAT;
    const tc_batch *first = &self->first_value.batch;
    for (; self->count < room && self->row < span->end; self->row++) {
        const size_t at = self->row - span->first;
        const void *cell = tc_vector_at(&values, at);
        const bool is_null = settings->is_constant || tc_vector_is_null(&values, at) ||
                             (is_float && isnan(float_of(values.type, cell)));
        const bool opens = !settings->ignores_nulls && self->row > 0 && is_null != self->was_null
                               ? true
                               : !is_null && first->rows > 0 &&
                                     varies(settings, values.type, first->columns->values, cell);
        if (!is_null && (opens || first->rows == 0)) {
            tc_builder_clear(&self->first_value);
            TC_TRY(
                tc_builder_append(&self->first_value, &(tc_batch){at + 1, 1, &values}, at, 1, err));
        }
        self->was_null = is_null;
        self->index += opens;
        add(self, self->index, 0);
    }
    return TC_OK;
}

static tc_status put_step(label_runner *self, tc_builder *out, tc_error *err)
{
    const tc_table_call_binding *binding = &self->node->table_function.binding;
    const tc_partition *partition = self->reader.partition;
    const size_t at = out->batch.rows, added = tc_label_count(self->settings);
    const size_t width = tc_type_of(self->settings->label_type)->width;
    TC_TRY(tc_builder_reserve(out, at + self->count, err));
    for (size_t i = 0; i < added; i++) {
        char *cells = tc_vector_at(&out->batch.columns[i], at);
        TC_BY_WIDTH(width, for (size_t row = 0; row < self->count; row++)
                               memcpy(cells + row * WIDTH, &self->labels[i][row],
                                      TC_MIN(WIDTH, sizeof(int64_t))));
    }
    for (uint32_t i = 0; i < binding->payload_count; i++) {
        const tc_vector span = tc_partition_reader_column(&self->reader, i);
        TC_TRY(tc_builder_put(out, added + binding->payload[i], at, &span, self->picks, self->count,
                              err));
    }
    for (size_t i = 0; i < self->node->table_function.call.key_count; i++)
        TC_TRY(tc_builder_fill(out, binding->key_outputs[i], at, &partition->keys->columns[i],
                               partition->key_row, self->count, err));
    out->batch.rows += self->count;
    return TC_OK;
}

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    (void)err;
    label_runner *self = (label_runner *)runner;
    const uint32_t width = (uint32_t)self->node->table_function.binding.payload_count;
    tc_partition_reader_open(&self->reader, self->context, partition);
    tc_partition_reader_focus(&self->reader, width > 1, width);
    tc_builder_clear(&self->first_value);
    self->row = self->session_end = 0;
    self->index = 0;
    return TC_OK;
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    label_runner *self = (label_runner *)runner;
    const tc_label_kind kind = self->settings->kind;
    tc_series *series = &self->reader.series;
    while (self->row < series->rows && out->batch.rows < max_rows) {
        const size_t room = TC_MIN(max_rows - out->batch.rows, STEP_ROWS);
        self->count = 0;
        TC_TRY(tc_series_seek(series, self->row, err));
        TC_TRY(kind == TC_LABEL_HOP       ? label_hops(self, room, err)
               : kind == TC_LABEL_SESSION ? label_sessions(self, room, err)
                                          : label_variations(self, room, err));
        if (self->count > 0)
            TC_TRY(put_step(self, out, err));
    }
    *done = self->row == series->rows;
    if (!*done)
        return tc_context_check(self->context, err);
    tc_partition_reader_close(&self->reader);
    return TC_OK;
}

static void destroy(tc_partition_runner *runner)
{
    label_runner *self = (label_runner *)runner;
    tc_partition_reader_close(&self->reader);
    tc_builder_release(&self->first_value);
    tc_free(self);
}

tc_status tc_labels_create_runner(tc_context *context, const tc_plan *node,
                                  tc_partition_runner **out, tc_error *err)
{
    const tc_table_call_binding *binding = &node->table_function.binding;
    *out = NULL;
    label_runner *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (label_runner){{start, fill, destroy}, context, node, .settings = binding->settings};
    const tc_field *watched =
        &node->table_function.call.input->fields[binding->payload[self->settings->column]];
    const tc_status status =
        tc_builder_init(&self->first_value, context->memory, &(tc_schema){1, watched}, err);
    if (status == TC_OK)
        *out = &self->runner;
    else
        destroy(&self->runner);
    return status;
}
