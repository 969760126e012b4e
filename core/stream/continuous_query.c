#include "stream/continuous_query.h"

#include <strings.h>

#include "data/time/time_zone.h"
#include "functions/aggregate/combine.h"
#include "plan/aggregate.h"
#include "sql/parse.h"

tc_status tc_blame_definition(const Tercet__StreamDefinition *stored, tc_status status,
                              tc_error *err)
{
    if (status == TC_OK || status == TC_ERR_CANCELLED)
        return status;
    tc_error_wrap(err, "in the %s \"%s\"", tc_live_kind_name(stored->kind), stored->name);
    err->sql_position = 0;
    return status;
}

tc_statement *tc_definition_parse(tc_bind_context *binding, const Tercet__StreamDefinition *stored)
{
    const tc_statement *statement;
    if (tc_sql_parse(stored->sql, strlen(stored->sql), &binding->arena, &statement, binding->err) !=
        TC_OK)
        return NULL;
    if (statement &&
        statement->kind == (stored->kind == TC_LIVE_FUNCTION ? TC_STATEMENT_CREATE_FUNCTION
                                                             : TC_STATEMENT_CREATE_VIEW))
        return (tc_statement *)statement;
    tc_error_set(binding->err, TC_ERR_DATA, "malformed definition");
    return NULL;
}

tc_status tc_definition_enter(tc_bind_context *binding, const Tercet__StreamDefinition *stored)
{
    binding->context.binds_first_release = !stored->is_after_first_release;
    const char *zone = stored->zone + tc_zone_prefix_length(stored->zone, strlen(stored->zone));
    return tc_zone_find(zone, &binding->context.zone)
               ? TC_OK
               : tc_fail_zone(TC_ERR_DATA, zone, strlen(zone), binding->err);
}

static tc_statement *prepare(tc_bind_context *binding, const Tercet__StreamDefinition *stored,
                             tc_stream_input *stream_input)
{
    stream_input->follows = stored->follows;
    stream_input->follows_table = stored->follows_table;
    return tc_definition_enter(binding, stored) == TC_OK ? tc_definition_parse(binding, stored)
                                                         : NULL;
}

const tc_plan *tc_continuous_bind(tc_bind_context *binding, const tc_syntax *relation,
                                  tc_stream_input *stream_input)
{
    tc_binder binder = tc_bind_context_binder(binding);
    binder.stream_rows = stream_input ? &stream_input->rows : NULL;
    tc_stream_input *outer = binding->stream_input;
    binding->stream_input = stream_input;
    const tc_plan *plan = tc_bind_relation(&binder, relation);
    binding->stream_input = outer;
    return plan;
}

const tc_plan *tc_transform_bind(tc_bind_context *binding, const Tercet__StreamDefinition *stored,
                                 tc_stream_input *stream_input)
{
    const tc_statement *statement = prepare(binding, stored, stream_input);
    return statement ? tc_continuous_bind(binding, statement->source, stream_input) : NULL;
}

static bool is_window_condition(const tc_syntax *node)
{
    if (!tc_syntax_is_operator(node, ">") || node->operands.first->kind != TC_SYNTAX_NAME)
        return false;
    const tc_syntax *edge = node->operands.last, *clock = edge->operands.first;
    return tc_syntax_is_operator(edge, "-") && edge->operands.count == 2 &&
           clock->kind == TC_SYNTAX_CALL && strcasecmp(clock->text, "clock_timestamp") == 0;
}

tc_syntax *tc_find_window_condition(const tc_query_syntax *query)
{
    tc_syntax *node = (tc_syntax *)query->where;
    if (node && node->kind == TC_SYNTAX_AND)
        node = node->operands.first;
    while (node && !is_window_condition(node))
        node = node->next;
    return node;
}

/* Makes the time of a row the last item, or in a grouped query the argument of that. The window's
 * condition becomes `time IS NOT NULL`. */
static tc_status select_time(tc_bind_context *binding, const Tercet__StreamDefinition *stored,
                             tc_syntax *query)
{
    tc_syntax *nodes = tc_bind_context_array(binding, 3, tc_syntax);
    if (!nodes)
        return TC_ERR_MEMORY;
    tc_syntax *time = &nodes[0], *least = &nodes[1], *is_null = &nodes[2];
    tc_syntax *condition = tc_find_window_condition(query->query);
    *time = (tc_syntax){TC_SYNTAX_NAME, query->position, .text = stored->time_column};
    if (condition) {
        *time = *condition->operands.first;
        time->next = NULL;
        *is_null =
            (tc_syntax){TC_SYNTAX_OPERATOR, time->position, "IS NULL", .operands = {time, time, 1}};
        condition->text = "NOT";
        condition->operands = (tc_syntax_list){is_null, is_null, 1};
    }
    *least = (tc_syntax){TC_SYNTAX_CALL, time->position, "min", .operands = {time, time, 1}};
    tc_syntax_list *items = &query->query->items;
    items->last = items->last->next = stored->is_grouped ? least : time;
    items->count++;
    return TC_OK;
}

static const tc_expr *integer(tc_expr_maker maker, int64_t number)
{
    return tc_expr_constant(maker, &(tc_value){TC_TYPE(INT64), .as.int64 = number});
}

/* The microseconds at which the step of a time begins. */
static const tc_expr *step_of(tc_expr_maker maker, const tc_expr *time, int64_t step)
{
    const tc_expr *instant = tc_expr_cast(maker, time, TC_TYPE(TIMESTAMPTZ));
    const tc_expr *micros = tc_expr_call(maker, "epoch_us", &instant, 1);
    const tc_expr *size = integer(maker, step);
    const tc_expr *rest = tc_expr_binary(maker, "%", micros, size);
    rest = tc_expr_binary(maker, "%", tc_expr_binary(maker, "+", rest, size), size);
    return step == 1 ? micros : tc_expr_binary(maker, "-", micros, rest);
}

/* The same aggregation with the step as its first key, over the rows that are not too late. */
static const tc_plan *add_step(tc_bind_context *binding, const Tercet__StreamDefinition *stored,
                               const tc_plan *node, uint32_t time)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_plan *input = node->inputs[0];
    const size_t width = input->schema.count;
    tc_aggregation stepped = node->aggregate;
    if (tc_type_of(input->schema.fields[time].type)->family != TC_FAMILY_TIME) {
        tc_error_set_as(binding->err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                        "the window's column \"%s\" must be a date or a timestamp",
                        stored->time_column);
        return NULL;
    }
    if (stepped.set_count > 0 && stepped.key_count >= TC_MAX_GROUPING_KEYS) {
        tc_error_set(binding->err, TC_ERR_LIMIT,
                     "with a window, grouping sets take at most %d keys", TC_MAX_GROUPING_KEYS - 1);
        return NULL;
    }
    tc_field *fields = tc_bind_context_array(binding, width + 1, tc_field);
    const tc_expr **columns = tc_bind_context_array(binding, width + 1, const tc_expr *);
    tc_grouping_set *sets = tc_bind_context_array(binding, stepped.set_count, tc_grouping_set);
    tc_aggregate_call *calls =
        tc_bind_context_array(binding, stepped.call_count, tc_aggregate_call);
    const tc_expr **given = tc_plan_columns(maker, &input->schema);
    if (!fields || !columns || !sets || !calls || !given ||
        !(columns[0] = step_of(maker, given[time], stored->step)))
        return NULL;
    fields[0].name = "step";
    for (size_t i = 0; i < width; i++) {
        fields[i + 1] = input->schema.fields[i];
        columns[i + 1] = given[i];
    }
    input = tc_plan_project(maker, input, fields, columns, width + 1);
    const tc_expr **moved = input ? tc_plan_columns(maker, &input->schema) : NULL;
    if (!moved)
        return NULL;
    for (size_t i = 0; i < stepped.set_count; i++)
        sets[i] = (tc_grouping_set){stepped.sets[i].keys << 1 | 1, stepped.sets[i].skips_calls};
    for (size_t i = 0; i < stepped.call_count; i++) {
        calls[i] = stepped.calls[i];
        if (tc_aggregate_call_move(maker, &calls[i], moved + 1) != TC_OK)
            return NULL;
    }
    stepped.key_count++;
    stepped.sets = sets;
    stepped.calls = calls;
    const tc_expr *edge = tc_bind_context_time_ago(binding, stored->window, TC_TYPE(INT64));
    input = tc_plan_filter(maker, input, tc_expr_binary(maker, ">", moved[0], edge));
    return tc_plan_aggregate(maker, input, stepped);
}

static tc_status take_apart(tc_bind_context *binding, const tc_plan *plan, bool counts_rows,
                            tc_view_shape *out)
{
    const bool is_distinct = out->is_distinct;
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_aggregate_call count = {tc_aggregate_find("count"), .filter = TC_NO_FILTER};
    const tc_plan *below = plan->kind == TC_PLAN_PROJECT ? plan->inputs[0] : plan;
    tc_aggregation aggregation = {out->columns.count, .calls = &count, .call_count = !is_distinct};
    const bool aggregates = below->kind == TC_PLAN_AGGREGATE;
    if (aggregates && is_distinct)
        return tc_fail_as(binding->err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "a continuous view cannot have both DISTINCT and aggregates or GROUP BY");
    out->is_grouped = aggregates;
    out->values = aggregates ? plan->project.expressions : tc_plan_columns(maker, &out->columns);
    aggregation = aggregates ? below->aggregate : aggregation;
    if (counts_rows && (aggregates || is_distinct)) {
        tc_aggregate_call *calls =
            tc_bind_context_array(binding, aggregation.call_count + 1, tc_aggregate_call);
        if (!calls)
            return TC_ERR_MEMORY;
        for (size_t i = 0; i < aggregation.call_count; i++)
            calls[i] = aggregation.calls[i];
        calls[aggregation.call_count++] = count;
        aggregation.calls = calls;
    }
    aggregation.gives_states = true;
    out->unstepped = tc_plan_aggregate(maker, aggregates ? below->inputs[0] : plan, aggregation);
    out->column_calls = tc_bind_context_array(binding, out->columns.count, int32_t);
    if (!out->values || !out->unstepped || !out->column_calls)
        return binding->err->status;
    const size_t keys = tc_aggregation_key_width(&aggregation);
    for (size_t i = 0; i < out->columns.count; i++) {
        const tc_expr *value = out->values[i];
        const bool is_call = value->kind == TC_EXPR_COLUMN && value->column >= keys;
        out->column_calls[i] = is_call ? (int32_t)(value->column - keys) : -1;
    }
    return TC_OK;
}

tc_status tc_view_bind(tc_bind_context *binding, const Tercet__StreamDefinition *stored,
                       tc_stream_input *stream_input, tc_view_shape *out)
{
    const tc_statement *statement = prepare(binding, stored, stream_input);
    if (!statement)
        return binding->err->status;
    tc_syntax *query = statement->source->operands.first;
    const bool is_distinct = query->query->is_distinct;
    query->query->is_distinct = false;
    if (stored->window)
        TC_TRY(select_time(binding, stored, query));
    else if (tc_find_window_condition(query->query))
        query->query->where = NULL; /* while the view is being created, to learn its shape */
    const tc_plan *plan = tc_continuous_bind(binding, query, stream_input);
    if (!plan)
        return binding->err->status;
    const size_t count = plan->schema.count - (stored->window != 0);
    *out = (tc_view_shape){.is_distinct = is_distinct,
                           .has_step = stored->window != 0,
                           .columns = {count, plan->schema.fields}};
    TC_TRY(take_apart(binding, plan, stored->follows_table, out));
    out->partial = out->unstepped;
    if (!stored->window)
        return TC_OK;
    const tc_aggregation *aggregation = &out->unstepped->aggregate;
    uint32_t time = (uint32_t)count;
    if (out->is_grouped)
        time =
            aggregation->calls[out->values[count]->column - tc_aggregation_key_width(aggregation)]
                .arguments->column;
    return (out->partial = add_step(binding, stored, out->unstepped, time)) ? TC_OK
                                                                            : binding->err->status;
}

static bool has_same_states(const tc_aggregation *now, const tc_aggregation *then)
{
    bool is_same = now->call_count == then->call_count;
    for (size_t i = 0; is_same && i < now->call_count; i++) {
        const tc_aggregate_call *a = tc_combined_call(&now->calls[i]), *b = &then->calls[i];
        is_same = a->function == b->function && a->argument_count == b->argument_count;
        for (size_t k = 0; is_same && k < a->argument_count; k++)
            is_same = tc_type_equal(a->types[k], b->types[k]);
    }
    return is_same;
}

tc_status tc_view_bind_again(tc_bind_context *binding, const tc_live_definition *view,
                             tc_stream_input *stream_input, tc_view_shape *out)
{
    TC_TRY(tc_view_bind(binding, view->stored, stream_input, out));
    if (!tc_schema_has_types(&out->columns, &view->columns) ||
        !tc_schema_has_types(&out->partial->schema, &view->merging->schema) ||
        !has_same_states(&out->partial->aggregate, &view->merging->aggregate))
        return tc_fail_changed_types(binding->err);
    const tc_schema *names = tc_bind_context_schema(binding, &view->columns, false);
    if (!names)
        return TC_ERR_MEMORY;
    out->columns = *names;
    return TC_OK;
}

tc_status tc_fail_changed_types(tc_error *err)
{
    tc_error_set(err, TC_ERR_QUERY, "its types have changed since it was created");
    tc_error_hint(err, "restore the view or function that was replaced, or create it anew");
    return TC_ERR_QUERY;
}

tc_status tc_check_clauses(const tc_syntax *query, bool may_group, const char *what, tc_error *err)
{
    const tc_query_syntax *parts = query->query;
    const struct {
        bool is_there;
        const char *name;
        const tc_syntax *at;
    } clauses[] = {
        {parts->with.count > 0, "WITH", parts->with.first},
        {parts->kind == TC_QUERY_VALUES, "VALUES", query},
        {parts->kind == TC_QUERY_UNION,
         parts->items.count > 1 ? "UNION, INTERSECT or EXCEPT" : "parentheses around its query",
         query},
        {!may_group && parts->is_distinct, "DISTINCT", query},
        {!may_group && parts->group_by.count > 0, "GROUP BY", parts->group_by.first},
        {parts->having != NULL, "HAVING", parts->having},
        {parts->order_by.count > 0, "ORDER BY", parts->order_by.first},
        {parts->limit != NULL, "LIMIT", parts->limit},
        {parts->offset != NULL, "OFFSET", parts->offset},
    };
    for (size_t i = 0; i < TC_COUNT(clauses); i++) {
        if (!clauses[i].is_there)
            continue;
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED, "a %s cannot have %s",
                        what, clauses[i].name);
        tc_error_hint(err, may_group ? "put that in the query that reads the view"
                                     : "it sees each row alone and stores nothing; a continuous "
                                       "view can aggregate");
        err->sql_position = clauses[i].at->position;
        return TC_ERR_QUERY;
    }
    return TC_OK;
}

static const char *name_step(const tc_plan *node)
{
    switch (node->kind) {
    case TC_PLAN_FILTER:
    case TC_PLAN_PROJECT:
    case TC_PLAN_JOIN:
    case TC_PLAN_EXPAND:
        return NULL;
    case TC_PLAN_AGGREGATE:
        return "aggregates or DISTINCT";
    case TC_PLAN_ASOF_JOIN:
        return "ASOF JOIN";
    case TC_PLAN_SORT:
        return "ORDER BY";
    case TC_PLAN_LIMIT:
        return "LIMIT";
    case TC_PLAN_TABLE_CALL:
        return node->table_function.call.function->name;
    default: /* a FULL JOIN is planned as a union too */
        return "UNION or FULL JOIN";
    }
}

tc_status tc_check_operators(const tc_plan *plan, const tc_stream_input *stream_input,
                             const char *what, tc_error *err)
{
    for (; plan != stream_input->rows; plan = plan->inputs[0]) {
        if (plan->input_count > 0 && name_step(plan)) {
            tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                            "a %s cannot have %s over the rows of \"%s\"", what, name_step(plan),
                            stream_input->source);
            tc_error_hint(err, "only the outermost SELECT of a continuous view can aggregate them, "
                               "and it cannot look values up for its groups");
            return TC_ERR_QUERY;
        }
        if (plan->input_count == 2 && tc_plan_holds(plan->inputs[0], stream_input->rows) &&
            tc_plan_holds(plan->inputs[1], stream_input->rows))
            return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                              "a %s cannot have a subquery that must read the rows of \"%s\" a "
                              "second time, as one with an aggregate does",
                              what, stream_input->source);
        if (plan->input_count == 0 || !tc_plan_holds(plan->inputs[0], stream_input->rows))
            return tc_fail_as(
                err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                "a %s cannot have \"%s\" on the right of a LEFT JOIN, or in a subquery "
                "outside FROM",
                what, stream_input->source);
    }
    return TC_OK;
}
