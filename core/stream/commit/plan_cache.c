/* A query is parsed and bound once, and kept with its definition, which any DDL replaces. Nothing
 * that changes between commits may be folded into it. So the new rows and the joined tables are
 * slots, and it is bound while the time is unknown, which leaves now() as a call. Each commit fills
 * these in, and then pushes filters down, so joined tables are pruned as in any query.
 *
 * Some queries cannot be bound that way, because the binder needs a value at once: that of a
 * subquery, or the time where only a constant may stand. They are bound again for each commit. */
#include "stream/commit/plan_cache.h"

#include "functions/time/moment.h"
#include "stream/views/view_rows.h"

static tc_status bind_transform(tc_bind_context *binding, const tc_live_definition *transform,
                                tc_stream_input *input, tc_bound_query *out)
{
    const Tercet__StreamDefinition *stored = transform->stored;
    if (!(out->rows = tc_transform_bind(binding, stored, input)))
        return binding->err->status;
    if (!tc_schema_has_types(&out->rows->schema, &transform->columns))
        return tc_fail_changed_types(binding->err);
    return tc_output_bind(
        binding, stored, NULL,
        tc_input_slot(tc_bind_context_maker(binding), 0, stored->name, &transform->columns),
        &out->inserts);
}

static tc_status bind_view(tc_bind_context *binding, const tc_live_definition *view,
                           tc_stream_input *input, tc_bound_query *out)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const char *name = view->stored->name;
    TC_TRY(tc_view_bind_again(binding, view, input, &out->shape));
    out->rows = out->shape.partial->inputs[0];
    if (!tc_find_reader(binding->definitions, name))
        return TC_OK;
    const tc_plan *added = tc_input_slot(maker, 0, name, &view->merging->schema);
    const tc_plan *others = added ? tc_input_slot(maker, 1, name, &view->merging->schema) : NULL;
    out->changes =
        others ? tc_view_changes(binding, view, &out->shape, added, others, false) : NULL;
    return out->changes ? TC_OK : binding->err->status;
}

static tc_status bind(tc_bind_context *binding, const tc_live_definition *reader,
                      const tc_schema *columns, const tc_bound_query **out)
{
    tc_bound_query *bound = tc_bind_context_array(binding, 1, tc_bound_query);
    tc_stream_input input = {
        .rows = tc_input_slot(tc_bind_context_maker(binding), 0, reader->stored->source, columns)};
    if (!bound || !input.rows)
        return binding->err->status;
    TC_TRY(reader->merging ? bind_view(binding, reader, &input, bound)
                           : bind_transform(binding, reader, &input, bound));
    *out = bound;
    return TC_OK;
}

/* A failure is not reported: if it is the query's own, the ordinary binding meets it too. */
static void bind_for_reuse(const tc_bind_context *commit, tc_live_definition *reader,
                           const tc_schema *columns)
{
    tc_bind_context binding;
    tc_error error = {0};
    tc_status status =
        tc_bind_context_init(&binding, commit->streams, commit->snapshot, &commit->context, &error);
    binding.arena.memory = reader->arena.memory;
    binding.context.transaction_start = TC_TIME_UNKNOWN;
    binding.binds_for_reuse = true;
    if (status == TC_OK)
        status = bind(&binding, reader, columns, &reader->bound);
    if (status == TC_OK) {
        reader->bound_arena = binding.arena;
        binding.arena = (tc_arena){0};
    }
    reader->binds_each_time = status == TC_ERR_QUERY || status == TC_ERR_DATA;
    tc_bind_context_release(&binding);
}

tc_status tc_plan_cache_get(tc_bind_context *binding, tc_live_definition *reader,
                            const tc_schema *input, const tc_bound_query **out)
{
    if (!reader->bound && !reader->binds_each_time)
        bind_for_reuse(binding, reader, input);
    return (*out = reader->bound) ? tc_definition_enter(binding, reader->stored)
                                  : bind(binding, reader, input, out);
}
