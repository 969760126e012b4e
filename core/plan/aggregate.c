#include "plan/aggregate.h"

#include "base/text/utf8.h"
#include "plan/rewrite/expressions.h"

/* A name holds those of the columns below, so without a bound it could double at each level. */
#define LONGEST_NAME 120

static tc_status refuse_malformed(tc_expr_maker maker)
{
    return tc_fail(maker.err, TC_ERR_DATA, "malformed plan: an aggregation");
}

static bool has_type(const tc_schema *schema, size_t column, tc_type type)
{
    return column < schema->count && tc_type_equal(schema->fields[column].type, type);
}

static tc_status resolve_over_rows(tc_expr_maker maker, const tc_schema *input,
                                   tc_aggregate_call *call)
{
    for (size_t i = 0; i < call->argument_count; i++) {
        if (call->arguments[i].column >= input->count)
            return refuse_malformed(maker);
        call->types[i] = input->fields[call->arguments[i].column].type;
    }
    TC_TRY(tc_aggregate_resolve(call, maker.err));
    bool fits = call->filter == TC_NO_FILTER || has_type(input, call->filter, TC_TYPE(BOOLEAN));
    for (size_t i = 0; i < call->argument_count; i++)
        fits &= has_type(input, call->arguments[i].column, call->types[i]);
    return fits ? TC_OK : refuse_malformed(maker);
}

/* The call as SQL. */
static const char *name_call(tc_expr_maker maker, const tc_schema *input,
                             const tc_aggregate_call *call)
{
    tc_buffer text = {.memory = maker.arena->memory};
    tc_buffer_printf(&text, "%s(%s", call->function->name,
                     call->is_distinct      ? "DISTINCT "
                     : call->argument_count ? ""
                                            : "*");
    if (call->function->takes_fraction)
        tc_buffer_printf(&text, "%g) WITHIN GROUP (ORDER BY ", call->fraction);
    for (size_t i = 0; i < call->argument_count; i++)
        tc_buffer_printf(&text, "%s%s%s",
                         i == 0                                ? ""
                         : i == 1 && call->function->has_order ? " ORDER BY "
                                                               : ", ",
                         input->fields[call->arguments[i].column].name,
                         call->arguments[i].descending ? " DESC" : "");
    if (call->filter != TC_NO_FILTER)
        tc_buffer_printf(&text, ") FILTER (WHERE %s", input->fields[call->filter].name);
    tc_buffer_add(&text, ")");
    return tc_plan_keep_name(maker, &text);
}

const char *tc_plan_keep_name(tc_expr_maker maker, tc_buffer *text)
{
    const char *name = NULL;
    if (tc_buffer_check(text, maker.err) == TC_OK)
        name = tc_arena_string(maker.arena, text->data,
                               tc_utf8_prefix(text->data, text->length, LONGEST_NAME), maker.err);
    tc_buffer_release(text);
    return name;
}

tc_status tc_aggregate_call_resolve(tc_expr_maker maker, const tc_schema *input,
                                    tc_aggregate_call *call, tc_field *result)
{
    if (!(call->types = tc_new_array(maker, call->argument_count, tc_type)))
        return TC_ERR_MEMORY;
    TC_TRY(resolve_over_rows(maker, input, call));
    *result = (tc_field){name_call(maker, input, call), call->result};
    return result->name ? TC_OK : TC_ERR_MEMORY;
}

static tc_status complete_call(tc_expr_maker maker, const tc_schema *input,
                               const tc_aggregation *aggregation, size_t number,
                               tc_aggregate_call *call, tc_field *field)
{
    *call = aggregation->calls[number];
    if (aggregation->takes_states) {
        if (!(call->types = tc_new_array(maker, call->argument_count, tc_type)))
            return TC_ERR_MEMORY;
        for (size_t i = 0; i < call->argument_count; i++)
            call->types[i] = aggregation->calls[number].types[i];
        if (!has_type(input, aggregation->key_count + number, TC_STATE_TYPE))
            return refuse_malformed(maker);
        TC_TRY(tc_aggregate_resolve(call, maker.err));
        field->name = input->fields[aggregation->key_count + number].name;
    } else {
        TC_TRY(tc_aggregate_call_resolve(maker, input, call, field));
    }
    field->type = aggregation->gives_states ? TC_STATE_TYPE : call->result;
    return TC_OK;
}

static bool has_valid_shape(const tc_aggregation *aggregation, const tc_schema *input)
{
    if (aggregation->takes_states)
        return aggregation->set_count == 0 &&
               input->count == aggregation->key_count + aggregation->call_count;
    return aggregation->key_count <= input->count && aggregation->call_count <= TC_MAX_COLUMNS &&
           aggregation->set_count <= TC_MAX_GROUPING_SETS &&
           (aggregation->set_count == 0 || aggregation->key_count <= TC_MAX_GROUPING_KEYS);
}

const tc_plan *tc_plan_aggregate(tc_expr_maker maker, const tc_plan *input,
                                 tc_aggregation aggregation)
{
    if (!input)
        return NULL;
    if (!has_valid_shape(&aggregation, &input->schema)) {
        (void)refuse_malformed(maker);
        return NULL;
    }
    const size_t keys = tc_aggregation_key_width(&aggregation), count = aggregation.call_count;
    tc_field *fields = tc_new_array(maker, keys + count, tc_field);
    tc_aggregate_call *calls = fields ? tc_new_array(maker, count, tc_aggregate_call) : NULL;
    if (!calls)
        return NULL;
    for (size_t i = 0; i < keys; i++)
        fields[i] = i < aggregation.key_count ? input->schema.fields[i]
                                              : (tc_field){"grouping set", TC_TYPE(INT32)};
    uint64_t terms = aggregation.set_count;
    for (size_t i = 0; i < count; terms += calls[i++].argument_count)
        if (complete_call(maker, &input->schema, &aggregation, i, &calls[i], &fields[keys + i]) !=
            TC_OK)
            return NULL;
    aggregation.calls = calls;
    const tc_plan node = {TC_PLAN_AGGREGATE, {keys + count, fields}, .aggregate = aggregation};
    return tc_plan_over(maker, input, node, terms);
}

void tc_aggregate_mark_columns(const tc_plan *node, bool *used, bool *read)
{
    const tc_aggregation *aggregation = &node->aggregate;
    const size_t keys = tc_aggregation_key_width(aggregation);
    memset(used, true, keys);
    memset(read, true, aggregation->key_count);
    if (aggregation->takes_states) {
        memcpy(read, used, node->schema.count);
        return;
    }
    for (size_t i = 0; i < aggregation->call_count; i++) {
        const tc_aggregate_call *call = &aggregation->calls[i];
        for (size_t a = 0; a < call->argument_count; a++)
            read[call->arguments[a].column] |= used[keys + i];
        if (call->filter != TC_NO_FILTER)
            read[call->filter] |= used[keys + i];
    }
}

const tc_plan *tc_aggregate_narrow(tc_expr_maker maker, const tc_plan *node, const bool *used,
                                   const tc_plan *input, const tc_expr *const *columns)
{
    tc_aggregation narrow = node->aggregate;
    tc_aggregate_call *calls = tc_new_array(maker, narrow.call_count, tc_aggregate_call);
    if (!calls)
        return NULL;
    narrow.calls = calls;
    narrow.call_count = 0;
    for (size_t i = 0; i < node->aggregate.call_count; i++) {
        if (!used[tc_aggregation_key_width(&narrow) + i])
            continue;
        tc_aggregate_call *call = &calls[narrow.call_count++];
        *call = node->aggregate.calls[i];
        if (!narrow.takes_states && tc_aggregate_call_move(maker, call, columns) != TC_OK)
            return NULL;
    }
    return tc_plan_aggregate(maker, input, narrow);
}

tc_status tc_aggregate_call_move(tc_expr_maker maker, tc_aggregate_call *call,
                                 const tc_expr *const *columns)
{
    tc_sort_key *arguments = tc_new_array(maker, call->argument_count, tc_sort_key);
    if (!arguments)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < call->argument_count; i++) {
        arguments[i] = call->arguments[i];
        arguments[i].column = columns[arguments[i].column]->column;
    }
    call->arguments = arguments;
    if (call->filter != TC_NO_FILTER)
        call->filter = columns[call->filter]->column;
    return TC_OK;
}

static void explain_keys(const tc_plan *node, const tc_grouping_set *set, tc_buffer *out)
{
    const char *separator = "";
    for (size_t i = 0; i < node->aggregate.key_count; i++) {
        if (!set || set->keys >> i & 1) {
            tc_buffer_printf(out, "%s%s", separator, node->schema.fields[i].name);
            separator = ", ";
        }
    }
}

void tc_aggregate_explain(const tc_plan *node, tc_buffer *out)
{
    static const char *const steps[2][2] = {{"Aggregate", "Partial aggregate"},
                                            {"Final aggregate", "Merge aggregate"}};
    const tc_aggregation *aggregation = &node->aggregate;
    const size_t keys = tc_aggregation_key_width(aggregation);
    tc_buffer_printf(out, "%s%s", steps[aggregation->takes_states][aggregation->gives_states],
                     keys ? " by " : "");
    if (aggregation->set_count == 0)
        explain_keys(node, NULL, out);
    for (size_t i = 0; i < aggregation->set_count; i++) {
        tc_buffer_add(out, i ? ", (" : "sets (");
        explain_keys(node, &aggregation->sets[i], out);
        tc_buffer_add(out, ")");
    }
    for (size_t i = keys; i < node->schema.count; i++)
        tc_buffer_printf(out, "%s%s", i > keys ? ", " : ": ", node->schema.fields[i].name);
}
