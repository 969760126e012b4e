#include "session/commands/operator_stats.h"

#include "base/os/clock.h"

typedef struct {
    tc_cursor base;
    tc_operator_stats *stats;
    tc_cursor *input;
} counting_cursor;

static tc_status next(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    counting_cursor *self = (counting_cursor *)cursor;
    const tc_status status = self->input->next(self->input, rows, err);
    cursor->position = self->input->position;
    self->stats->ended = tc_clock_steady();
    if (status == TC_OK && *rows) {
        self->stats->rows += (*rows)->rows;
        self->stats->bytes += tc_batch_bytes(*rows);
    }
    return status;
}

static void destroy_cursor(tc_cursor *cursor)
{
    tc_cursor_destroy(((counting_cursor *)cursor)->input);
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    tc_operator_stats *stats = (tc_operator_stats *)source;
    counting_cursor *self = tc_alloc(stats->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (counting_cursor){{next, destroy_cursor, 0}, stats, NULL};
    const tc_status status = stats->input->open_cursor(stats->input, &self->input, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        tc_free(self);
    return status;
}

/* The readings stay, in the arena. */
static void destroy_source(tc_source *source)
{
    tc_source_destroy(((tc_operator_stats *)source)->input);
}

static tc_status attach(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    tc_plan_profile *profile = self;
    if (node == profile->opening)
        return TC_OK;
    tc_operator_stats *stats = tc_arena_alloc(&profile->arena, 1, sizeof *stats, err);
    if (!stats)
        return TC_ERR_MEMORY;
    *(profile->last ? &profile->last->next : &profile->first) = stats;
    profile->last = stats;
    profile->opening = stats->node = node;

    tc_context *context = profile->context;
    const uint64_t spilled_before = context->counters.bytes_spilled;
    stats->memory = context->memory;
    stats->started = tc_clock_steady();
    TC_TRY(tc_execute_open(context, node, &(tc_execution){.substitute = attach, .self = profile},
                           &stats->input, err));
    stats->ended = stats->opened = tc_clock_steady();
    stats->bytes_spilled = context->counters.bytes_spilled - spilled_before;
    stats->base = *stats->input;
    stats->base.open_cursor = open_cursor;
    stats->base.destroy = destroy_source;
    *out = &stats->base;
    return TC_OK;
}

tc_status tc_plan_profile_run(tc_plan_profile *profile, const tc_plan *plan, tc_spool **out,
                              tc_error *err)
{
    return tc_execute(profile->context, plan,
                      &(tc_execution){.substitute = attach, .self = profile}, out, err);
}
