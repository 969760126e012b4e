/* A partition is ordered by side first, so it is the left rows and then the right rows, each in the
 * order that the merge wants. */
#include "exec/join/shuffled_asof_join.h"

#include "exec/join/asof_merge.h"
#include "exec/partition/partition_reader.h"
#include "plan/rewrite/asof_join.h"

typedef struct {
    tc_asof_join join;
    tc_asof_columns sides[2];
} join_settings;

static bool is_well_formed(const tc_table_call *call)
{
    for (size_t i = 0; i < TC_SHUFFLED_ASOF_ARGUMENTS; i++) {
        const tc_argument *given = &call->arguments[i];
        if (!given->is_given || given->value.type.id != TC_TYPE_INT64 || given->value.as.int64 < 0)
            return false;
    }
    for (size_t i = 0; i < call->key_count; i++)
        if (call->keys[i] != i)
            return false;
    const tc_schema *input = call->input;
    const size_t width = (size_t)call->arguments[TC_SHUFFLED_ASOF_LEFT_WIDTH].value.as.int64;
    return call->arguments[TC_SHUFFLED_ASOF_DIRECTION].value.as.int64 < TC_ASOF_DIRECTIONS &&
           width > call->key_count && width + 1 < input->count &&
           tc_type_equal(input->fields[call->key_count].type, input->fields[width].type) &&
           input->fields[input->count - 1].type.id == TC_TYPE_INT64;
}

static tc_status bind(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err)
{
    (void)context;
    if (!is_well_formed(call))
        return tc_fail(err, TC_ERR_DATA, "malformed plan: a shuffled as-of join");
    const tc_argument *given = call->arguments;
    const uint32_t keys = (uint32_t)call->key_count, width = (uint32_t)call->input->count - keys;
    const uint32_t left = (uint32_t)given[TC_SHUFFLED_ASOF_LEFT_WIDTH].value.as.int64 - keys;
    join_settings *settings = tc_arena_alloc(arena, 1, sizeof *settings, err);
    uint32_t *payload = tc_arena_alloc(arena, width, sizeof *payload, err);
    if (!settings || !payload)
        return TC_ERR_MEMORY;
    *settings =
        (join_settings){{keys, (tc_asof_direction)given[TC_SHUFFLED_ASOF_DIRECTION].value.as.int64,
                         given[TC_SHUFFLED_ASOF_KEEPS_LEFT].value.as.int64 != 0},
                        {{1, left, width, NULL}, {1 + left, width - 1 - left, width, NULL}}};
    for (uint32_t i = 0; i < width; i++)
        payload[i] = keys + (i + width - 1) % width;
    *out = (tc_table_call_binding){
        {call->input->count - 1, call->input->fields}, call->keys, payload, width, settings};
    return TC_OK;
}

static void explain(const tc_table_call_binding *binding, tc_buffer *out)
{
    const join_settings *settings = binding->settings;
    tc_asof_explain_times(settings->join, &binding->output,
                          settings->join.key_count + settings->sides[0].count, out);
}

typedef struct {
    tc_partition_runner base;
    const tc_context *context;
    tc_asof_merge *merge;
} join_runner;

static tc_status start(tc_partition_runner *base, const tc_partition *partition, tc_error *err)
{
    const join_runner *self = (join_runner *)base;
    tc_partition_reader sides = {0};
    uint64_t middle;
    tc_partition_reader_open(&sides, self->context, partition);
    tc_partition_reader_focus(&sides, 0, 1);
    const tc_status status =
        tc_series_find_time(&sides.series, 0, partition->rows, 1, 0, &middle, err);
    tc_partition_reader_close(&sides);
    if (status == TC_OK)
        tc_asof_merge_start(self->merge, (tc_asof_rows){partition, 0, middle},
                            (tc_asof_rows){partition, middle, partition->rows});
    return status;
}

static tc_status fill(tc_partition_runner *base, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    return tc_asof_merge_fill(((join_runner *)base)->merge, out, max_rows, done, err);
}

static void destroy(tc_partition_runner *base)
{
    tc_asof_merge_destroy(((join_runner *)base)->merge);
    tc_free(base);
}

static tc_status create_runner(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err)
{
    const join_settings *settings = node->table_function.binding.settings;
    join_runner *self = tc_alloc(context->memory, 1, sizeof *self, err);
    *out = self ? &self->base : NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (join_runner){{start, fill, destroy}, context, NULL};
    return tc_asof_merge_create(context, settings->join, &node->schema, settings->sides,
                                &self->merge, err);
}

static const char *const parameters[TC_SHUFFLED_ASOF_ARGUMENTS] = {"DIRECTION", "KEEPS_LEFT",
                                                                   "LEFT_WIDTH"};

const tc_table_function tc_shuffled_asof_join_function = {
    .signature = {.name = "As-of join",
                  .parameters = parameters,
                  .parameter_count = TC_COUNT(parameters),
                  .bind = bind,
                  .explain = explain},
    .create_runner = create_runner,
};
