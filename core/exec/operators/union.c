/* UNION ALL: each input's positions follow those of the inputs before it. */
#include "exec/operators/operators.h"

typedef struct {
    tc_source base;
    tc_memory *memory;
    size_t count;
    tc_source *inputs[];
} union_source;

typedef struct {
    tc_cursor base;
    const union_source *source;
    size_t input;
    tc_cursor *cursor; /* of that input; may be NULL */
    uint64_t first_position;
} union_cursor;

static tc_status next_batch(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    union_cursor *own = (union_cursor *)base;
    for (*rows = NULL; own->input < own->source->count; own->input++) {
        tc_source *input = own->source->inputs[own->input];
        if (!own->cursor) {
            base->position = own->first_position;
            TC_TRY(input->open_cursor(input, &own->cursor, err));
        }
        const tc_status status = own->cursor->next(own->cursor, rows, err);
        base->position = own->first_position + TC_MIN(own->cursor->position, input->position_limit);
        if (status != TC_OK || *rows)
            return status;
        tc_cursor_destroy(own->cursor);
        own->cursor = NULL;
        own->first_position += input->position_limit;
    }
    return TC_OK;
}

static void destroy_cursor(tc_cursor *base)
{
    tc_cursor_destroy(((union_cursor *)base)->cursor);
    tc_free(base);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    const union_source *source = (union_source *)base;
    union_cursor *cursor = tc_alloc(source->memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (union_cursor){.base = {next_batch, destroy_cursor, 0}, .source = source};
    *out = &cursor->base;
    return TC_OK;
}

static void destroy_all(tc_source **sources, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tc_source_destroy(sources[i]);
}

static void destroy_source(tc_source *base)
{
    union_source *source = (union_source *)base;
    destroy_all(source->inputs, source->count);
    tc_free(source);
}

tc_status tc_union_open(tc_context *context, const tc_plan *node, tc_source **inputs,
                        tc_source **out, tc_error *err)
{
    const size_t count = node->input_count;
    union_source *source =
        tc_alloc(context->memory, 1, sizeof *source + count * sizeof *inputs, err);
    if (!source) {
        destroy_all(inputs, count);
        return TC_ERR_MEMORY;
    }
    *source = (union_source){
        {open_cursor, destroy_source, &node->schema, 0, false}, context->memory, count};
    for (size_t i = 0; i < count; i++) {
        source->inputs[i] = inputs[i];
        source->base.position_limit += inputs[i]->position_limit;
        source->base.is_provisional |= inputs[i]->is_provisional;
    }
    *out = &source->base;
    return TC_OK;
}
