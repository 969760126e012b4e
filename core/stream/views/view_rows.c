/* A view's rows and those of its output stream both come from one aggregation that merges
 * states. For the output stream it computes three facets (old, new and delta), each from the
 * states that carry its flag. */
#include "stream/views/view_rows.h"

#include "exec/memory_table.h"
#include "functions/aggregate/combine.h"
#include "plan/aggregate.h"
#include "plan/hidden_columns.h"
#include "plan/join.h"
#include "plan/rewrite/expressions.h"

enum {
    OLD,
    NEW,
    DELTA,
    FACETS
};

static const char *const facet_names[] = {"old", "new", "delta"};

static size_t key_width(const tc_view_shape *shape)
{
    return tc_aggregation_key_width(&shape->unstepped->aggregate);
}

static size_t call_count(const tc_view_shape *shape)
{
    return shape->unstepped->aggregate.call_count;
}

/* After the keys, a facet has the calls' results, their states, and its number of input rows. */
static size_t facet_start(const tc_view_shape *shape, size_t facet)
{
    return key_width(shape) + facet * (2 * call_count(shape) + 1);
}

static const tc_expr *text(tc_expr_maker maker, const char *content)
{
    return tc_expr_untyped(maker, content);
}

static const tc_expr *integer(tc_expr_maker maker, int64_t number)
{
    return tc_expr_constant(maker, &(tc_value){TC_TYPE(INT64), .as.int64 = number});
}

/* The input's columns from `first` on, then more. */
static const tc_plan *extend(tc_expr_maker maker, const tc_plan *input, size_t first,
                             const tc_expr *const *more, size_t added)
{
    const size_t kept = input ? input->schema.count - first : 0;
    tc_field *fields = input ? tc_new_array(maker, kept + added, tc_field) : NULL;
    const tc_expr **columns = fields ? tc_new_array(maker, kept + added, const tc_expr *) : NULL;
    for (size_t i = 0; columns && i < kept + added; i++) {
        fields[i] = i < kept ? input->schema.fields[first + i] : (tc_field){.name = "added"};
        columns[i] = i < kept ? tc_expr_column(maker, (uint32_t)(first + i), fields[i].type)
                              : more[i - kept];
        if (!columns[i])
            return NULL;
    }
    return columns ? tc_plan_project(maker, input, fields, columns, kept + added) : NULL;
}

static const tc_plan *unite(tc_expr_maker maker, const tc_plan *first, const tc_plan *second)
{
    const tc_plan **parts = first && second ? tc_new_array(maker, 2, const tc_plan *) : NULL;
    if (!parts)
        return NULL;
    parts[0] = first;
    parts[1] = second;
    return tc_plan_union(maker, parts, 2);
}

/* Each row as often as the facets have counted it. */
static const tc_plan *repeat(tc_expr_maker maker, const tc_view_shape *shape, const tc_plan *folded,
                             size_t facets)
{
    const tc_expr *bounds[] = {integer(maker, 1),
                               tc_expr_column(maker, (uint32_t)key_width(shape), TC_TYPE(INT64))};
    if (facets > 1)
        bounds[1] = tc_expr_binary(
            maker, "+", bounds[1],
            tc_expr_column(maker, (uint32_t)facet_start(shape, DELTA), TC_TYPE(INT64)));
    return tc_plan_expand(maker, extend(maker, folded, 0, bounds, 2),
                          tc_srf_find("generate_series"), 2, false);
}

static bool repeats_rows(const tc_view_shape *shape)
{
    return !shape->is_grouped && !shape->is_distinct;
}

/* The input has the keys, the states, and with several facets their flags. */
static const tc_plan *fold(tc_expr_maker maker, const tc_view_shape *shape, const tc_plan *input,
                           size_t facets)
{
    const size_t keys = key_width(shape), count = call_count(shape), each = 2 * count + 1;
    tc_aggregate_call *calls = tc_new_array(maker, facets * each, tc_aggregate_call);
    tc_sort_key *arguments = calls ? tc_new_array(maker, count, tc_sort_key) : NULL;
    if (!input || !arguments)
        return NULL;
    for (size_t i = 0; i < 2 * count; i++) {
        const size_t own = i < count ? i : i - count;
        arguments[own].column = (uint32_t)(keys + own);
        calls[i] = (tc_aggregate_call){tc_combiner_make(&shape->unstepped->aggregate.calls[own],
                                                        i >= count, maker.arena, maker.err),
                                       &arguments[own], .argument_count = 1};
        if (!calls[i].function)
            return NULL;
    }
    calls[2 * count].function = tc_aggregate_find("count");
    for (size_t i = 0; i < facets * each; i++) {
        calls[i] = calls[i % each];
        calls[i].filter = facets > 1 ? (uint32_t)(keys + count + i / each) : TC_NO_FILTER;
    }
    return tc_plan_aggregate(maker, input,
                             (tc_aggregation){keys, .calls = calls, .call_count = facets * each});
}

static size_t count_shown_calls(const int32_t *column_calls, size_t columns)
{
    size_t count = 0;
    for (size_t i = 0; i < columns; i++)
        count += column_calls[i] >= 0;
    return count;
}

/* Writes the view's columns, then the states of those that show a call. Each is NULL unless
 * `is_present`, which may be NULL. Returns the end, or NULL. */
static const tc_expr **show(tc_expr_maker maker, const tc_view_shape *shape,
                            const tc_expr *const *folded, size_t facet, const tc_expr *is_present,
                            const tc_expr **out)
{
    const size_t keys = key_width(shape), count = call_count(shape);
    const tc_expr *const *own = folded + facet_start(shape, facet);
    const tc_expr **inputs = tc_new_array(maker, keys + count, const tc_expr *), **end = out;
    if (!inputs)
        return NULL;
    for (size_t i = 0; i < keys + count; i++)
        inputs[i] = i < keys ? folded[i] : own[i - keys];
    for (size_t i = 0; i < shape->columns.count; i++)
        *end++ = tc_expr_substitute(maker, shape->values[i], inputs);
    for (size_t i = 0; i < shape->columns.count; i++)
        if (shape->column_calls[i] >= 0)
            *end++ = own[count + (size_t)shape->column_calls[i]];
    for (; out < end; out++) {
        if (*out && is_present)
            *out = tc_expr_cast(maker, tc_expr_only_if(maker, is_present, *out), (*out)->type);
        if (!*out)
            return NULL;
    }
    return end;
}

/* Names what `show` writes. Returns the end, or NULL. */
static tc_field *name_fields(tc_expr_maker maker, const char *owner, bool is_record,
                             const tc_schema *columns, const int32_t *column_calls, tc_field *out)
{
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < columns->count; i++) {
            if (pass == 1 && column_calls[i] < 0)
                continue;
            tc_buffer name = {.memory = maker.arena->memory};
            if (is_record || pass == 1)
                tc_buffer_printf(&name, "%s%s.", pass ? "state of " : "", owner);
            tc_buffer_add(&name, columns->fields[i].name);
            out->type = pass ? TC_STATE_TYPE : columns->fields[i].type;
            out->name = tc_buffer_check(&name, maker.err) == TC_OK
                            ? tc_arena_string(maker.arena, name.data, name.length, maker.err)
                            : NULL;
            tc_buffer_release(&name);
            if (!out++->name)
                return NULL;
        }
    }
    return out;
}

static tc_status hide_states(tc_binder *binder, const tc_field *fields, size_t columns,
                             const int32_t *column_calls, const tc_aggregate_call *calls)
{
    for (size_t i = 0, at = columns; i < columns; i++) {
        if (column_calls[i] < 0)
            continue;
        const tc_aggregate *combiner =
            tc_combiner_make(&calls[column_calls[i]], false, binder->arena, binder->err);
        if (!combiner)
            return TC_ERR_MEMORY;
        TC_TRY(tc_bind_hide(
            binder, (tc_hidden_column){fields[at].name, combiner, .distance = (uint32_t)(at - i)}));
        at++;
    }
    return TC_OK;
}

const tc_plan *tc_view_pick_steps(tc_bind_context *binding, const tc_live_definition *view,
                                  const tc_plan *states, bool have_left)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_expr *edge = tc_bind_context_time_ago(binding, view->stored->window, TC_TYPE(INT64));
    return tc_plan_filter(maker, states,
                          tc_expr_binary(maker, have_left ? "<=" : ">",
                                         tc_expr_column(maker, 0, TC_TYPE(INT64)), edge));
}

static const tc_expr *bind_expiry(tc_bind_context *binding, const tc_live_definition *view)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    uint32_t column;
    if (tc_schema_find(&view->columns, view->stored->time_column, &column, binding->err) != TC_OK)
        return NULL;
    /* A date stands for its midnight. */
    const tc_type own = view->columns.fields[column].type;
    const tc_type type = own.id == TC_TYPE_TIMESTAMPTZ ? own : TC_TYPE(TIMESTAMP);
    const tc_expr *edge =
        tc_bind_context_time_ago(binding, view->stored->ttl, TC_TYPE(TIMESTAMPTZ));
    return tc_expr_binary(maker, "<", tc_expr_cast(maker, tc_expr_column(maker, column, own), type),
                          tc_expr_cast(maker, edge, type));
}

typedef struct {
    tc_view_shape shape;
    const tc_plan *states;     /* as stored, without the steps that have left a window */
    const tc_expr *is_expired; /* over its columns; NULL without a ttl */
} stored_view;

/* Leaves the bind context as it was for the query that names the view. */
static tc_status bind_stored(tc_bind_context *binding, const tc_live_definition *view,
                             stored_view *out)
{
    const tc_zone *zone = binding->context.zone;
    const bool binds_first_release = binding->context.binds_first_release;
    *out = (stored_view){0};
    tc_status status = tc_view_bind_again(binding, view, &(tc_stream_input){0}, &out->shape);
    if (status == TC_OK && view->stored->ttl && !(out->is_expired = bind_expiry(binding, view)))
        status = binding->err->status;
    binding->context.zone = zone;
    binding->context.binds_first_release = binds_first_release;
    TC_TRY(tc_blame_definition(view->stored, status, binding->err));
    out->states = tc_bind_context_scan(binding, view->stored->state_table);
    if (view->stored->window)
        out->states = tc_view_pick_steps(binding, view, out->states, false);
    return out->states ? TC_OK : binding->err->status;
}

/* Without the step, and with these flags after the states. */
static const tc_plan *flag_states(tc_expr_maker maker, const tc_view_shape *shape,
                                  const tc_plan *states, const bool *flags, size_t flag_count)
{
    const tc_expr *constants[FACETS] = {0};
    for (size_t i = 0; i < flag_count; i++)
        constants[i] =
            tc_expr_constant(maker, &(tc_value){TC_TYPE(BOOLEAN), .as.boolean = flags[i]});
    return extend(maker, states, shape->has_step, constants, flag_count);
}

/* The view's columns and their states. A total of grouping sets has its row even while no row has
 * come, which the partial aggregation of nothing supplies. */
static const tc_plan *present(tc_expr_maker maker, const char *name, const stored_view *view)
{
    static const tc_batch nothing;
    const tc_view_shape *shape = &view->shape;
    const tc_plan *rows = flag_states(maker, shape, view->states, NULL, 0);
    if (shape->unstepped->aggregate.set_count > 0) {
        const tc_plan *none =
            tc_plan_scan_batch(maker, "nothing", shape->unstepped->inputs[0]->schema, &nothing);
        rows = unite(maker, rows, tc_plan_aggregate(maker, none, shape->unstepped->aggregate));
    }
    rows = fold(maker, shape, rows, 1);
    if (repeats_rows(shape))
        rows = repeat(maker, shape, rows, 1);
    const size_t width =
        shape->columns.count + count_shown_calls(shape->column_calls, shape->columns.count);
    const tc_expr **folded = rows ? tc_plan_columns(maker, &rows->schema) : NULL;
    const tc_expr **columns = folded ? tc_new_array(maker, width, const tc_expr *) : NULL;
    tc_field *fields = columns ? tc_new_array(maker, width, tc_field) : NULL;
    if (!fields || !show(maker, shape, folded, 0, NULL, columns) ||
        !name_fields(maker, name, false, &shape->columns, shape->column_calls, fields))
        return NULL;
    return tc_plan_project(maker, rows, fields, columns, width);
}

const tc_plan *tc_view_rows(tc_bind_context *binding, tc_binder *binder,
                            const tc_live_definition *view)
{
    const tc_expr_maker maker = {binder->context, binder->arena, binder->err, 0};
    stored_view stored;
    if (bind_stored(binding, view, &stored) != TC_OK)
        return NULL;
    const tc_view_shape *shape = &stored.shape;
    const tc_plan *rows = present(maker, view->stored->name, &stored);
    if (rows && stored.is_expired) {
        const tc_expr *is_gone = tc_expr_call(maker, "IS TRUE", &stored.is_expired, 1);
        rows = tc_plan_filter(maker, rows, tc_expr_call(maker, "NOT", &is_gone, 1));
    }
    return rows && hide_states(binder, rows->schema.fields, shape->columns.count,
                               shape->column_calls, shape->unstepped->aggregate.calls) == TC_OK
               ? rows
               : NULL;
}

const tc_plan *tc_view_judge_groups(tc_bind_context *binding, const tc_live_definition *view,
                                    bool *is_by_keys)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    stored_view stored;
    if (bind_stored(binding, view, &stored) != TC_OK)
        return NULL;
    const tc_view_shape *shape = &stored.shape;
    const size_t keys = key_width(shape), count = call_count(shape);
    const tc_plan *rows = fold(maker, shape, stored.states, 1);
    const tc_expr **folded = rows ? tc_plan_columns(maker, &rows->schema) : NULL;
    const tc_expr **columns =
        folded ? tc_new_array(maker, 2 * shape->columns.count, const tc_expr *) : NULL;
    bool *is_read = columns ? tc_new_array(maker, rows->schema.count, bool) : NULL;
    if (!is_read || !show(maker, shape, folded, 0, NULL, columns))
        return NULL;
    const tc_expr *is_expired = tc_expr_substitute(maker, stored.is_expired, columns);
    if (!is_expired)
        return NULL;
    tc_expr_mark_columns(is_expired, is_read);
    *is_by_keys = true;
    for (size_t i = keys; i < keys + count; i++) {
        *is_by_keys &= !is_read[i];
        folded[i] = folded[count + i];
    }
    folded[keys + count] = is_expired;
    return tc_plan_project(maker, rows, rows->schema.fields, folded, keys + count + 1);
}

static size_t facet_width(const tc_live_definition *view)
{
    return view->columns.count + count_shown_calls(view->stored->column_calls, view->columns.count);
}

const tc_schema *tc_view_output_schema(tc_bind_context *binding, const tc_live_definition *view)
{
    const size_t width = FACETS + 1 + FACETS * facet_width(view);
    tc_schema *schema = tc_bind_context_array(binding, 1, tc_schema);
    tc_field *fields = schema ? tc_bind_context_array(binding, width, tc_field) : NULL;
    if (!fields)
        return NULL;
    *schema = (tc_schema){width, fields};
    fields[FACETS] = (tc_field){TC_ARRIVAL_COLUMN, TC_TYPE(TIMESTAMPTZ)};
    tc_field *next = fields + FACETS + 1;
    for (size_t facet = 0; next && facet < FACETS; facet++) {
        fields[facet] = (tc_field){facet_names[facet], TC_TYPE(STRING)};
        next = name_fields(tc_bind_context_maker(binding), facet_names[facet], true, &view->columns,
                           view->stored->column_calls, next);
    }
    return next ? schema : NULL;
}

tc_status tc_view_hide_output(tc_binder *binder, const tc_live_definition *view,
                              const tc_schema *output)
{
    for (size_t facet = 0; facet < FACETS; facet++) {
        const tc_field *fields = output->fields + FACETS + 1 + facet * facet_width(view);
        for (size_t i = 0; i < view->columns.count; i++)
            TC_TRY(tc_bind_hide(binder, (tc_hidden_column){.name = fields[i].name}));
        TC_TRY(hide_states(binder, fields, view->columns.count, view->stored->column_calls,
                           view->merging->aggregate.calls));
    }
    return TC_OK;
}

static const tc_expr *replace(tc_expr_maker maker, const tc_expr *value, const char *from,
                              const char *to)
{
    return tc_expr_call(maker, "replace",
                        (const tc_expr *[]){value, text(maker, from), text(maker, to)}, 3);
}

/* As PostgreSQL writes a field of a record. */
static const tc_expr *spell_field(tc_expr_maker maker, const tc_expr *value)
{
    static const char *const special[] = {" ", ",", "(", ")", "\"", "\\"};
    const tc_expr *plain = tc_expr_cast(maker, value, TC_TYPE(STRING));
    if (tc_type_is_number(value->type))
        return plain;
    const tc_expr *tests[TC_COUNT(special) + 1] = {
        tc_expr_binary(maker, "=", plain, text(maker, ""))};
    for (size_t i = 0; i < TC_COUNT(special); i++)
        tests[i + 1] = tc_expr_binary(
            maker, ">", tc_expr_binary(maker, "strpos", plain, text(maker, special[i])),
            integer(maker, 0));
    const tc_expr *quote = text(maker, "\"");
    const tc_expr *doubled = replace(maker, replace(maker, plain, "\\", "\\\\"), "\"", "\"\"");
    const tc_expr *parts[] = {
        tc_expr_form(maker, TC_EXPR_OR, tests, TC_COUNT(tests)),
        tc_expr_binary(maker, "||", tc_expr_binary(maker, "||", quote, doubled), quote), plain};
    return tc_expr_form(maker, TC_EXPR_CASE, parts, TC_COUNT(parts));
}

/* By halves, which keeps the expression shallow. */
static const tc_expr *spell_fields(tc_expr_maker maker, const tc_expr *const *values, size_t count)
{
    if (count == 1)
        return tc_expr_form(maker, TC_EXPR_COALESCE,
                            (const tc_expr *[]){spell_field(maker, *values), text(maker, "")}, 2);
    const tc_expr *front =
        tc_expr_binary(maker, "||", spell_fields(maker, values, count / 2), text(maker, ","));
    return tc_expr_binary(maker, "||", front,
                          spell_fields(maker, values + count / 2, count - count / 2));
}

static const tc_plan *describe_changes(tc_bind_context *binding, const tc_live_definition *view,
                                       const tc_view_shape *shape, const tc_plan *rows)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_schema *schema = rows ? tc_view_output_schema(binding, view) : NULL;
    const tc_expr **folded = schema ? tc_plan_columns(maker, &rows->schema) : NULL;
    const tc_expr **columns =
        folded ? tc_bind_context_array(binding, schema->count, const tc_expr *) : NULL;
    if (!columns || !(columns[FACETS] = tc_expr_call(maker, "now", NULL, 0)))
        return NULL;
    const tc_expr **next = columns + FACETS + 1;
    for (size_t facet = 0; facet < FACETS; facet++) {
        const tc_expr *const *values = next;
        const tc_expr *is_present = tc_expr_binary(
            maker, ">", folded[facet_start(shape, facet + 1) - 1], integer(maker, 0));
        if (!is_present || !(next = show(maker, shape, folded, facet, is_present, next)))
            return NULL;
        const tc_expr *record = spell_fields(maker, values, shape->columns.count);
        record = tc_expr_binary(maker, "||", tc_expr_binary(maker, "||", text(maker, "("), record),
                                text(maker, ")"));
        if (!(columns[facet] = tc_expr_only_if(maker, is_present, record)))
            return NULL;
    }
    return tc_plan_project(maker, rows, schema->fields, columns, schema->count);
}

/* Without aggregates, each row comes and goes alone. */
bool tc_view_changes_need_others(const tc_view_shape *shape)
{
    return !repeats_rows(shape);
}

const tc_plan *tc_view_changes(tc_bind_context *binding, const tc_live_definition *view,
                               const tc_view_shape *shape, const tc_plan *changing,
                               const tc_plan *others, bool are_leaving)
{
    static const bool added[FACETS] = {[NEW] = true, [DELTA] = true};
    static const bool leaving[FACETS] = {[OLD] = true};
    static const bool staying[FACETS] = {[OLD] = true, [NEW] = true};
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_plan *rows =
        flag_states(maker, shape, changing, are_leaving ? leaving : added, FACETS);
    if (tc_view_changes_need_others(shape))
        rows = unite(maker, rows, flag_states(maker, shape, others, staying, FACETS));
    rows = fold(maker, shape, rows, FACETS);
    return describe_changes(binding, view, shape,
                            repeats_rows(shape) ? repeat(maker, shape, rows, FACETS) : rows);
}
