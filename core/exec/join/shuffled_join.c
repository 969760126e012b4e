/* A partition is one bucket of keys, sorted by side and then by row number. It is copied into a
 * spool for each side, and those go through the ordinary join, which spills if it must. Each thread
 * of the reducer joins buckets of its own, within its share of the budget. */
#include "exec/join/shuffled_join.h"

#include "exec/operators/operators.h"
#include "exec/partition/partition_reader.h"
#include "plan/codec/plan_codec.h"
#include "plan/join.h"

/* The payload is the input without the bucket. */
#define FIRST_JOINED (TC_SHUFFLED_COLUMNS - 1)

static tc_status refuse_malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed plan: a shuffled join");
}

static tc_status refuse_table(void *self, tc_table_kind kind, const void *bytes, size_t length,
                              const tc_table **out, tc_error *err)
{
    (void)self, (void)kind, (void)bytes, (void)length;
    *out = NULL;
    return refuse_malformed(err);
}

static bool fits_join(const tc_table_call *call, const tc_plan *join)
{
    const tc_schema *input = call->input;
    return join->kind == TC_PLAN_JOIN && call->key_count == 1 &&
           call->keys[0] == TC_SHUFFLED_BUCKET && input->count >= TC_SHUFFLED_COLUMNS &&
           input->fields[TC_SHUFFLED_SIDE].type.id == TC_TYPE_INT64 &&
           tc_schema_has_types(&join->schema, &(tc_schema){input->count - TC_SHUFFLED_COLUMNS,
                                                           input->fields + TC_SHUFFLED_COLUMNS});
}

static tc_status bind(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err)
{
    static const tc_table_function_signature *const no_functions[] = {NULL};
    const tc_value *encoded = &call->arguments[0].value;
    if (!call->arguments[0].is_given || encoded->is_null || encoded->type.id != TC_TYPE_STRING)
        return refuse_malformed(err);
    tc_context apart = tc_context_apart(context);
    const tc_plan *join;
    TC_TRY(tc_plan_decode(
        &apart, tc_string_bytes(&encoded->as.string), tc_string_length(&encoded->as.string),
        &(tc_plan_resolver){refuse_table, NULL, no_functions}, arena, &join, err));
    if (!fits_join(call, join))
        return refuse_malformed(err);
    const size_t width = join->schema.count, payload_count = call->input->count - 1;
    tc_field *fields = tc_arena_alloc(arena, width + 1, sizeof *fields, err);
    uint32_t *columns =
        fields ? tc_arena_alloc(arena, payload_count + 1, sizeof *columns, err) : NULL;
    if (!columns)
        return TC_ERR_MEMORY;
    memcpy(fields, call->input->fields + TC_SHUFFLED_COLUMNS, width * sizeof *fields);
    fields[width] = call->input->fields[TC_SHUFFLED_BUCKET];
    columns[0] = (uint32_t)width;
    for (uint32_t i = 1; i <= payload_count; i++)
        columns[i] = i;
    *out = (tc_table_call_binding){{width + 1, fields}, columns, columns + 1, payload_count, join};
    return TC_OK;
}

static void explain(const tc_table_call_binding *binding, tc_buffer *out)
{
    (void)binding;
    tc_buffer_add(out, "by hash");
}

typedef struct {
    tc_partition_runner runner;
    tc_context *shared;
    tc_context context; /* with one thread, and a budget of its own */
    const tc_plan *join;
    const tc_partition *partition;
    tc_source *rows; /* of the bucket in hand; NULL between buckets */
    tc_cursor *cursor;
    const tc_batch *pending; /* whose first `done` rows are out */
    size_t done;
    tc_vector columns[]; /* room for a batch of either side */
} join_runner;

/* Copies the rows [first, end) of the partition, which are those of one side. */
static tc_status copy_side(join_runner *self, tc_partition_reader *reader, size_t side,
                           uint64_t first, uint64_t end, tc_spool *out, tc_error *err)
{
    const size_t offset = FIRST_JOINED + (side ? self->join->inputs[0]->schema.count : 0);
    tc_batch rows = {0, self->join->inputs[side]->schema.count, self->columns};
    for (uint64_t row = first; row < end; row += rows.rows) {
        TC_TRY(tc_series_seek(&reader->series, row, err));
        rows.rows = TC_MIN(reader->series.span.end, end) - row;
        for (size_t i = 0; i < rows.width; i++) {
            const tc_vector span = tc_partition_reader_column(reader, (uint32_t)(offset + i));
            rows.columns[i] = tc_vector_from(&span, row - reader->series.span.first);
        }
        TC_TRY(tc_spool_append(out, 0, &rows, err));
    }
    return TC_OK;
}

static tc_status open_side(join_runner *self, tc_partition_reader *reader, size_t side,
                           uint64_t first, uint64_t end, tc_source **out, tc_error *err)
{
    tc_spool *spool;
    TC_TRY(tc_spool_create(&self->context, &self->join->inputs[side]->schema, &spool, err));
    const tc_status status = copy_side(self, reader, side, first, end, spool, err);
    return tc_spool_finish(spool, status, out, err);
}

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    join_runner *self = (join_runner *)runner;
    tc_partition_reader reader = {0};
    tc_source *input = NULL, *build_side = NULL;
    uint64_t middle;
    self->partition = partition;
    tc_partition_reader_open(&reader, self->shared, partition);
    tc_partition_reader_focus(&reader, 1, (uint32_t)(FIRST_JOINED + self->join->schema.count));
    tc_status status = tc_series_find_time(&reader.series, 0, partition->rows, 1, 0, &middle, err);
    if (status == TC_OK)
        status = open_side(self, &reader, 0, 0, middle, &input, err);
    if (status == TC_OK)
        status = open_side(self, &reader, 1, middle, partition->rows, &build_side, err);
    tc_partition_reader_close(&reader);
    if (status != TC_OK) {
        tc_source_destroy(input);
        return status;
    }
    TC_TRY(tc_join_open(&self->context, self->join, input, build_side, &self->rows, err));
    return self->rows->open_cursor(self->rows, &self->cursor, err);
}

static void end_bucket(join_runner *self)
{
    tc_cursor_destroy(self->cursor);
    tc_source_destroy(self->rows);
    self->cursor = NULL;
    self->rows = NULL;
}

static tc_status put_rows(join_runner *self, size_t count, tc_builder *out, tc_error *err)
{
    const size_t at = out->batch.rows, width = self->pending->width;
    TC_TRY(tc_builder_reserve(out, at + count, err));
    for (size_t i = 0; i < width; i++) {
        const tc_vector from = tc_vector_from(&self->pending->columns[i], self->done);
        TC_TRY(tc_builder_put(out, i, at, &from, NULL, count, err));
    }
    TC_TRY(tc_builder_fill(out, width, at, self->partition->keys->columns, self->partition->key_row,
                           count, err));
    out->batch.rows += count;
    self->done += count;
    return TC_OK;
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    join_runner *self = (join_runner *)runner;
    *done = false;
    while (out->batch.rows < max_rows) {
        if (!self->pending || self->done == self->pending->rows) {
            self->done = 0;
            TC_TRY(self->cursor->next(self->cursor, &self->pending, err));
        }
        if (!self->pending) {
            end_bucket(self);
            *done = true;
            return TC_OK;
        }
        TC_TRY(put_rows(self, TC_MIN(self->pending->rows - self->done, max_rows - out->batch.rows),
                        out, err));
    }
    return TC_OK;
}

static void destroy(tc_partition_runner *runner)
{
    join_runner *self = (join_runner *)runner;
    end_bucket(self);
    self->shared->counters.bytes_spilled += self->context.counters.bytes_spilled;
    tc_memory_destroy(self->context.memory);
    tc_free(self);
}

static tc_status create_runner(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err)
{
    const tc_plan *join = node->table_function.binding.settings;
    join_runner *self =
        tc_alloc(context->memory, 1, sizeof *self + join->schema.count * sizeof(tc_vector), err);
    *out = self ? &self->runner : NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (join_runner){.runner = {start, fill, destroy},
                          .shared = context,
                          .context = tc_context_apart(context),
                          .join = join};
    self->context.threads = 1;
    self->context.zone_observer = context->zone_observer;
    return tc_memory_create(context->memory, tc_memory_limit(context->memory) / context->threads,
                            &self->context.memory, err);
}

static const char *const parameters[] = {"JOIN"};

const tc_table_function tc_shuffled_join_function = {
    .signature = {.name = "Shuffled join",
                  .parameters = parameters,
                  .parameter_count = TC_COUNT(parameters),
                  .bind = bind,
                  .explain = explain},
    .create_runner = create_runner,
};
