#include "exec/series/time_range_keys.h"

#include "plan/nodes.h"

#define ENDS 2

tc_status tc_time_range_keys_init(tc_time_range_keys *self, const tc_context *context,
                                  const tc_series_input *input, uint32_t first, size_t count,
                                  tc_error *err)
{
    *self = (tc_time_range_keys){input, .arena.memory = context->memory};
    const tc_schema *scanned = &input->scan->schema;
    const tc_schema *given = input->project ? &input->project->schema : scanned;
    const tc_expr_maker maker = {.context = context, .arena = &self->arena, .err = err};
    const tc_expr *const *columns =
        input->project ? input->project->project.expressions : tc_plan_columns(maker, scanned);
    if (!columns)
        return TC_ERR_MEMORY;
    TC_TRY(tc_program_compile(columns + first, count, &self->arena, &self->program, err));
    TC_TRY(tc_evaluator_create(context, &self->program, ENDS, &self->evaluator, err));
    TC_TRY(tc_builder_init(&self->ends, context->memory, scanned, err));
    return tc_builder_init(&self->keys, context->memory, &(tc_schema){count, given->fields + first},
                           err);
}

void tc_time_range_keys_release(tc_time_range_keys *self)
{
    tc_evaluator_destroy(self->evaluator);
    tc_builder_release(&self->ends);
    tc_builder_release(&self->keys);
    tc_arena_release(&self->arena);
}

tc_status tc_time_range_keys_turn(tc_time_range_keys *self, const tc_series_walk *walk,
                                  tc_error *err)
{
    const tc_sort_key *order = walk->query.table->definition.order.keys;
    tc_builder_clear(&self->ends);
    TC_TRY(tc_builder_reserve(&self->ends, ENDS, err));
    for (size_t column = 0; column < self->ends.batch.width; column++)
        for (size_t key = 0; key < walk->query.key_count; key++)
            if (self->input->scan->scan.columns[column] == order[key].column)
                TC_TRY(tc_builder_fill(&self->ends, column, 0,
                                       &walk->key_runs.keys.batch.columns[key], walk->series, ENDS,
                                       err));
    self->ends.batch.rows = ENDS;
    return TC_OK;
}

tc_status tc_time_range_keys_compute(tc_time_range_keys *self, int64_t first_time,
                                     int64_t last_time, tc_error *err)
{
    const tc_batch *ends = &self->ends.batch;
    for (size_t column = 0; column < ends->width; column++) {
        const tc_vector *times = &ends->columns[column];
        if (self->input->scan->scan.columns[column] != self->input->query.time_column)
            continue;
        /* A narrower type takes the low bytes. */
        memcpy(tc_vector_at(times, 0), &first_time, tc_type_of(times->type)->width);
        memcpy(tc_vector_at(times, 1), &last_time, tc_type_of(times->type)->width);
    }
    return tc_evaluator_run(self->evaluator, ends, &self->keys, err);
}

bool tc_time_range_keys_agree(const tc_time_range_keys *self)
{
    const tc_batch *keys = &self->keys.batch;
    for (const tc_vector *key = keys->columns; key < keys->columns + keys->width; key++)
        if (tc_vector_compare(key, 0, key, 1) != 0)
            return false;
    return true;
}
