/* Runs a table function over each partition, and packs the output into batches. */
#include "exec/batch_rows.h"
#include "exec/partition/partitions.h"

typedef struct {
    tc_source base;
    tc_context *context;
    const tc_plan *node;
    tc_partitions *partitions;
} reduce_source;

typedef struct {
    tc_cursor base;
    reduce_source *source;
    tc_partition_cursor *partitions;
    const tc_partition *waiting; /* taken, but not started */
    tc_partition_runner *runner;
    bool is_idle;
    tc_builder output;
} reduce_cursor;

static tc_status next_batch(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    reduce_cursor *cursor = (reduce_cursor *)base;
    tc_context *context = cursor->source->context;
    tc_builder *output = &cursor->output;
    const tc_schema *schema = cursor->source->base.schema;
    size_t max_rows = tc_batch_rows_like(schema, NULL, context);
    tc_builder_clear(output);
    while (output->batch.rows < max_rows) {
        if (cursor->is_idle) {
            if (!cursor->waiting)
                TC_TRY(cursor->partitions->next(cursor->partitions, &cursor->waiting, err));
            const bool has_moved = cursor->partitions->position != base->position;
            if (!cursor->waiting || (has_moved && output->batch.rows > 0))
                break;
            if (has_moved)
                TC_TRY(tc_context_check(context, err));
            base->position = cursor->partitions->position;
            TC_TRY(cursor->runner->start(cursor->runner, cursor->waiting, err));
            cursor->waiting = NULL;
            cursor->is_idle = false;
        }
        TC_TRY(cursor->runner->fill(cursor->runner, output, max_rows, &cursor->is_idle, err));
        if (output->batch.rows >= max_rows)
            max_rows = tc_batch_rows_like(schema, output, context);
    }
    *rows = output->batch.rows > 0 ? &output->batch : NULL;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *base)
{
    reduce_cursor *cursor = (reduce_cursor *)base;
    if (cursor->runner)
        cursor->runner->destroy(cursor->runner);
    if (cursor->partitions)
        cursor->partitions->destroy(cursor->partitions);
    tc_builder_release(&cursor->output);
    tc_free(cursor);
}

static tc_status prepare_cursor(reduce_cursor *cursor, tc_error *err)
{
    reduce_source *source = cursor->source;
    const tc_table_function *function = tc_table_function_of(source->node);
    TC_TRY(tc_builder_init(&cursor->output, source->context->memory, source->base.schema, err));
    TC_TRY(source->partitions->open_cursor(source->partitions, &cursor->partitions, err));
    return function->create_runner(source->context, source->node, &cursor->runner, err);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    reduce_source *source = (reduce_source *)base;
    reduce_cursor *cursor = tc_alloc(source->context->memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (reduce_cursor){{next_batch, destroy_cursor, 0}, source, .is_idle = true};
    const tc_status status = prepare_cursor(cursor, err);
    if (status == TC_OK)
        *out = &cursor->base;
    else
        destroy_cursor(&cursor->base);
    return status;
}

static void destroy_source(tc_source *base)
{
    tc_partitions *partitions = ((reduce_source *)base)->partitions;
    partitions->destroy(partitions);
    tc_free(base);
}

static tc_status inspect_each(const reduce_cursor *cursor, tc_error *err)
{
    const reduce_source *source = cursor->source;
    for (const tc_partition *partition;;) {
        TC_TRY(tc_context_check(source->context, err));
        TC_TRY(cursor->partitions->next(cursor->partitions, &partition, err));
        if (!partition)
            return TC_OK;
        TC_TRY(tc_table_function_of(source->node)->inspect(cursor->runner, partition, err));
    }
}

static tc_status inspect_partitions(reduce_source *source, tc_error *err)
{
    tc_cursor *cursor;
    TC_TRY(open_cursor(&source->base, &cursor, err));
    const tc_status status = inspect_each((reduce_cursor *)cursor, err);
    destroy_cursor(cursor);
    source->partitions->rewind(source->partitions);
    return status;
}

tc_status tc_reduce_open(tc_context *context, const tc_plan *node, tc_partitions *partitions,
                         tc_source **out, tc_error *err)
{
    *out = NULL;
    reduce_source *source = tc_alloc(context->memory, 1, sizeof *source, err);
    if (!source) {
        partitions->destroy(partitions);
        return TC_ERR_MEMORY;
    }
    *source = (reduce_source){
        {open_cursor, destroy_source, &node->schema, partitions->position_limit, false},
        context,
        node,
        .partitions = partitions};
    const tc_status status =
        tc_table_function_of(node)->inspect ? inspect_partitions(source, err) : TC_OK;
    if (status == TC_OK)
        *out = &source->base;
    else
        destroy_source(&source->base);
    return status;
}
