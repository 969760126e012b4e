#include "exec/window/stored_window.h"

#include "exec/partition/grouper.h"
#include "exec/partition/partition_reader.h"
#include "functions/expr/evaluator.h"
#include "plan/physical/window_input.h"

#define SPAN_ROWS 1024

typedef struct {
    tc_partitions base;
    tc_context *context;
    const tc_plan *node;
    tc_plain_window plain;
    tc_partitions *stored; /* of the plain window */
    tc_arena arena;
    tc_schema payload, computed;
    tc_program program; /* of the computed columns, over the plain ones */
} computing_partitions;

typedef struct {
    tc_partition_cursor base;
    tc_span_source spans;
    const computing_partitions *all;
    tc_partition_cursor *stored;
    tc_partition_reader reader;
    tc_evaluator *evaluator;
    tc_builder plain, computed;
    tc_partition partition;
} computing_cursor;

static tc_status load_span(tc_span_source *spans, uint64_t row, uint32_t column, uint32_t end,
                           tc_builder *out, uint64_t *first, tc_error *err)
{
    (void)column, (void)end;
    computing_cursor *self =
        (computing_cursor *)((char *)spans - offsetof(computing_cursor, spans));
    const tc_table_call_binding *binding = &self->all->node->table_function.binding;
    const tc_series_span *chunk = &self->reader.series.span;
    tc_batch *plain = &self->plain.batch;
    TC_TRY(tc_series_seek(&self->reader.series, row, err));
    *first = row - (row - chunk->first) % SPAN_ROWS;
    const size_t count = TC_MIN(chunk->end - *first, SPAN_ROWS);
    tc_builder_clear(&self->plain);
    TC_TRY(tc_partition_reader_put(&self->reader, &self->all->plain.call, *first, count,
                                   &self->plain, err));
    plain->rows = count;
    TC_TRY(tc_evaluator_run(self->evaluator, plain, &self->computed, err));

    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, count, err));
    for (size_t i = 0; i < binding->payload_count; i++) {
        const uint32_t input = binding->payload[i];
        const tc_vector *from = input < plain->width
                                    ? &plain->columns[input]
                                    : &self->computed.batch.columns[input - plain->width];
        TC_TRY(tc_builder_put(out, i, 0, from, NULL, count, err));
    }
    out->batch.rows = count;
    return TC_OK;
}

/* Replaces the stored partition in *out, if there is one. */
static tc_status wrap(computing_cursor *self, tc_status status, const tc_partition **out)
{
    const uint32_t width = (uint32_t)self->all->plain.call.table_function.binding.payload_count;
    self->base.position = self->stored->position;
    if (status != TC_OK || !*out)
        return status;
    const tc_partition *stored = *out;
    tc_partition_reader_open(&self->reader, self->all->context, stored);
    tc_partition_reader_focus(&self->reader, width > 1, width);
    self->partition = (tc_partition){stored->keys, stored->key_row, stored->rows,
                                     .spans = &self->spans, .threads = 1};
    *out = &self->partition;
    return TC_OK;
}

static tc_status next_partition(tc_partition_cursor *base, const tc_partition **out, tc_error *err)
{
    computing_cursor *self = (computing_cursor *)base;
    return wrap(self, self->stored->next(self->stored, out, err), out);
}

static tc_status find_partition(tc_partition_cursor *base, const tc_batch *keys, size_t row,
                                const tc_partition **out, tc_error *err)
{
    computing_cursor *self = (computing_cursor *)base;
    return wrap(self, self->stored->find(self->stored, keys, row, out, err), out);
}

static void destroy_cursor(tc_partition_cursor *base)
{
    computing_cursor *self = (computing_cursor *)base;
    tc_partition_reader_close(&self->reader);
    if (self->stored)
        self->stored->destroy(self->stored);
    tc_evaluator_destroy(self->evaluator);
    tc_builder_release(&self->plain);
    tc_builder_release(&self->computed);
    tc_free(self);
}

static tc_status prepare_cursor(computing_cursor *self, tc_error *err)
{
    const computing_partitions *all = self->all;
    tc_memory *memory = all->context->memory;
    TC_TRY(tc_builder_init(&self->plain, memory, &all->plain.project.schema, err));
    TC_TRY(tc_builder_init(&self->computed, memory, &all->computed, err));
    TC_TRY(tc_evaluator_create(all->context, &all->program, SPAN_ROWS, &self->evaluator, err));
    return all->stored->open_cursor(all->stored, &self->stored, err);
}

static tc_status open_cursor(tc_partitions *base, tc_partition_cursor **out, tc_error *err)
{
    const computing_partitions *all = (computing_partitions *)base;
    computing_cursor *self = tc_alloc(all->context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (computing_cursor){{next_partition, destroy_cursor, 0, find_partition},
                               {.schema = &all->payload, .load = load_span},
                               .all = all};
    const tc_status status = prepare_cursor(self, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        destroy_cursor(&self->base);
    return status;
}

static void destroy_partitions(tc_partitions *base)
{
    computing_partitions *all = (computing_partitions *)base;
    if (all->stored)
        all->stored->destroy(all->stored);
    tc_arena_release(&all->arena);
    tc_free(all);
}

static tc_status compile(computing_partitions *all, const tc_plan *project, tc_error *err)
{
    const tc_expr_maker maker = {all->context, &all->arena, err, 0};
    const tc_expr *const *values = project->project.expressions;
    const size_t plain = all->plain.project.schema.count, count = project->schema.count - plain;
    const tc_expr **columns =
        tc_arena_alloc(&all->arena, project->inputs[0]->schema.count, sizeof *columns, err);
    const tc_expr **computed = tc_arena_alloc(&all->arena, count, sizeof *computed, err);
    if (!columns || !computed)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < plain; i++)
        if (!(columns[values[i]->column] = tc_expr_column(maker, i, values[i]->type)))
            return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        if (!(computed[i] = tc_expr_substitute(maker, values[plain + i], columns)))
            return err->status;
    all->computed = (tc_schema){count, project->schema.fields + plain};
    TC_TRY(tc_groups_schemas(all->node, &all->arena, &(tc_schema){0}, &all->payload, err));
    return tc_program_compile(computed, count, &all->arena, &all->program, err);
}

tc_status tc_stored_window_partitions_open(tc_context *context, const tc_plan *node,
                                           tc_partitions **out, tc_error *err)
{
    *out = NULL;
    computing_partitions *all = tc_alloc(context->memory, 1, sizeof *all, err);
    if (!all)
        return TC_ERR_MEMORY;
    *all = (computing_partitions){
        {open_cursor, destroy_partitions, 0, NULL}, context, node, .arena.memory = context->memory};
    const tc_plan *project = tc_plain_window_find(node, &all->plain);
    tc_status status = project
                           ? tc_stored_partitions_open(context, &all->plain.call, &all->stored, err)
                           : tc_stored_partitions_open(context, node, out, err);
    if (status == TC_OK && project && all->stored)
        status = compile(all, project, err);
    if (status != TC_OK || !all->stored) {
        destroy_partitions(&all->base);
        return status;
    }
    all->base.position_limit = all->stored->position_limit;
    *out = &all->base;
    return TC_OK;
}
