#include "exec/operators/streamed.h"

static void destroy_cursor(tc_cursor *base)
{
    tc_streamed_cursor *self = (tc_streamed_cursor *)base;
    tc_cursor_destroy(self->input);
    self->source->methods->release_cursor(self);
    tc_free(self);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    const tc_streamed_source *source = (tc_streamed_source *)base;
    const size_t width = base->schema->count, bytes = source->methods->cursor_bytes;
    tc_streamed_cursor *self =
        tc_alloc_zeroed(source->context->memory, 1, bytes + width * sizeof(tc_vector), err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tc_streamed_cursor){{source->methods->next, destroy_cursor, 0},
                                 source,
                                 .output = {0, width, (tc_vector *)((char *)self + bytes)}};
    tc_cursor *input;
    tc_status status = source->methods->start_cursor(self, err);
    if (status == TC_OK)
        status = source->input->open_cursor(source->input, &input, err);
    if (status != TC_OK) {
        destroy_cursor(&self->base);
        return status;
    }
    self->input = input;
    *out = &self->base;
    return TC_OK;
}

static void destroy_source(tc_source *base)
{
    tc_streamed_source *self = (tc_streamed_source *)base;
    tc_source_destroy(self->input);
    if (self->methods->release_source)
        self->methods->release_source(self);
    tc_free(self);
}

tc_status tc_streamed_open(const tc_streamed_operator *methods, tc_context *context,
                           const tc_plan *node, tc_source *input, tc_source **out, tc_error *err)
{
    *out = NULL;
    tc_streamed_source *self = tc_alloc_zeroed(context->memory, 1, methods->source_bytes, err);
    if (!self) {
        tc_source_destroy(input);
        return TC_ERR_MEMORY;
    }
    *self = (tc_streamed_source){
        {open_cursor, destroy_source, &node->schema, input->position_limit, input->is_provisional},
        methods,
        context,
        node,
        input};
    *out = &self->base;
    return TC_OK;
}
