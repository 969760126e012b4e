#include "session/meter.h"

#include "base/clock.h"

typedef struct {
    tc_cursor base;
    tc_meter *meter;
    tc_cursor *input;
} metered_cursor;

static tc_status next(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    metered_cursor *self = (metered_cursor *)cursor;
    const tc_status status = self->input->next(self->input, rows, err);
    cursor->position = self->input->position;
    self->meter->ended = tc_clock_steady();
    if (status == TC_OK && *rows) {
        self->meter->rows += (*rows)->rows;
        self->meter->bytes += tc_batch_bytes(*rows);
    }
    return status;
}

static void destroy_cursor(tc_cursor *cursor)
{
    tc_cursor_destroy(((metered_cursor *)cursor)->input);
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    tc_meter *meter = (tc_meter *)source;
    metered_cursor *self = tc_alloc(meter->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (metered_cursor){{next, destroy_cursor, 0}, meter, NULL};
    const tc_status status = meter->input->open_cursor(meter->input, &self->input, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        tc_free(self);
    return status;
}

/* The readings stay, in the arena. */
static void destroy_source(tc_source *source)
{
    tc_source_destroy(((tc_meter *)source)->input);
}

static tc_status attach(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    tc_meters *meters = self;
    if (node == meters->opening)
        return TC_OK;
    /* Counting between a limit and its sort would hide from the sort how few rows it must keep. */
    if (meters->is_under_limit && (node->kind == TC_PLAN_PROJECT || node->kind == TC_PLAN_SORT)) {
        meters->is_under_limit = node->kind == TC_PLAN_PROJECT;
        return TC_OK;
    }
    tc_meter *meter = tc_arena_alloc(&meters->arena, 1, sizeof *meter, err);
    if (!meter)
        return TC_ERR_MEMORY;
    *(meters->last ? &meters->last->next : &meters->first) = meter;
    meters->last = meter;
    meters->opening = meter->node = node;
    meters->is_under_limit = node->kind == TC_PLAN_LIMIT;

    tc_context *context = meters->context;
    const uint64_t spilled_before = context->counters.bytes_spilled;
    meter->memory = context->memory;
    meter->started = tc_clock_steady();
    TC_TRY(tc_execute_open(context, node, &(tc_execution){.substitute = attach, .self = meters},
                           &meter->input, err));
    meter->ended = meter->opened = tc_clock_steady();
    meter->bytes_spilled = context->counters.bytes_spilled - spilled_before;
    meter->base = *meter->input;
    meter->base.open_cursor = open_cursor;
    meter->base.destroy = destroy_source;
    *out = &meter->base;
    return TC_OK;
}

tc_status tc_meters_run(tc_meters *meters, const tc_plan *plan, tc_spool **out, tc_error *err)
{
    return tc_execute(meters->context, plan, &(tc_execution){.substitute = attach, .self = meters},
                      out, err);
}
