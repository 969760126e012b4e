/* Rebuilds a plan with the constructors that the binder uses, so it passes the same checks. */
#include "base/message.h"
#include "data/types/value_codec.h"
#include "plan/codec/aggregate_codec.h"
#include "plan/codec/plan_codec.h"
#include "plan/codec/sort_key_codec.h"
#include "plan/codec/window_codec.h"
#include "plan/gapfill.h"
#include "plan/join.h"
#include "plan/physical/access_path.h"
#include "plan/rewrite/asof_join.h"
#include "plan/rewrite/expressions.h"
#include "proto/plan.pb-c.h"

typedef struct {
    tc_expr_maker maker;
    const tc_plan_resolver *resolver;
    const Tercet__Plan *message;
    const tc_table **tables; /* decoded when first scanned */
} decoder;

static void *malformed(const decoder *self, const char *what)
{
    tc_error_set(self->maker.err, TC_ERR_DATA, "malformed plan: %s", what);
    return NULL;
}

static const tc_expr *decode_term(const decoder *self, const Tercet__PlanTerm *term,
                                  const tc_schema *input, const tc_expr *const *arguments)
{
    tc_expr_maker maker = self->maker;
    maker.sql_position = term->sql_position;
    const size_t count = term->argument_count;
    tc_value value;
    if (term->kind == TC_EXPR_COLUMN && count == 0 && term->column < input->count)
        return tc_expr_column(maker, term->column, input->fields[term->column].type);
    if (term->kind == TC_EXPR_CONSTANT && count == 0 && term->constant)
        return tc_value_from_message(term->constant, &value, maker.err) == TC_OK
                   ? tc_expr_constant(maker, &value)
                   : NULL;
    if (term->kind == TC_EXPR_CALL && term->function)
        return tc_expr_call(maker, term->function, arguments, count);
    if (term->kind == TC_EXPR_CAST && count == 1)
        return tc_type_unpack(term->cast_type, &value.type, maker.err) == TC_OK
                   ? tc_expr_cast(maker, arguments[0], value.type)
                   : NULL;
    if (term->kind >= TC_EXPR_IN && term->kind <= TC_EXPR_COALESCE)
        return tc_expr_form(maker, (tc_expr_kind)term->kind, arguments, count);
    return malformed(self, "a term");
}

/* There must be exactly `count`. */
static const tc_expr **decode_expressions(const decoder *self, const Tercet__PlanNode *node,
                                          const tc_schema *input, size_t count)
{
    const tc_expr **stack = tc_new_array(self->maker, node->n_terms, const tc_expr *);
    if (!stack)
        return NULL;
    size_t height = 0;
    for (size_t i = 0; i < node->n_terms; i++, height++) {
        if (node->terms[i]->argument_count > height)
            return malformed(self, "a term lacks arguments");
        height -= node->terms[i]->argument_count;
        if (tc_context_check(self->maker.context, self->maker.err) != TC_OK ||
            !(stack[height] = decode_term(self, node->terms[i], input, stack + height)))
            return NULL;
    }
    return height == count ? stack : malformed(self, "the number of expressions");
}

static const tc_plan *decode_scan(const decoder *self, const Tercet__PlanNode *node)
{
    if (node->table >= self->message->n_tables)
        return malformed(self, "a table's number");
    const Tercet__PlanTable *table = self->message->tables[node->table];
    if (table->kind > TC_TABLE_STORED)
        return malformed(self, "a table's kind");
    const tc_table **decoded = &self->tables[node->table];
    if (!*decoded && self->resolver->decode_table(self->resolver->self, (tc_table_kind)table->kind,
                                                  table->encoding.data, table->encoding.len,
                                                  decoded, self->maker.err) != TC_OK)
        return NULL;
    return tc_plan_scan(self->maker, *decoded, node->columns, node->n_columns);
}

static const tc_plan *decode_table_call(const decoder *self, const Tercet__PlanNode *node,
                                        const tc_plan *input)
{
    const char *name = node->function ? node->function : "";
    const tc_table_function_signature *function =
        strcmp(name, tc_gapfill_signature.name) == 0
            ? &tc_gapfill_signature
            : tc_table_function_signature_find(self->resolver->functions, name);
    if (!function || node->n_arguments != function->parameter_count)
        return malformed(self, "a table function");
    tc_argument *arguments = tc_new_array(self->maker, node->n_arguments, tc_argument);
    if (!arguments)
        return NULL;
    for (size_t i = 0; i < node->n_arguments; i++) {
        const Tercet__PlanArgument *given = node->arguments[i];
        tc_argument *argument = &arguments[i];
        *argument = (tc_argument){given->value != NULL, given->is_descriptor != 0,
                                  .sql_position = given->sql_position};
        if (given->value &&
            tc_value_from_message(given->value, &argument->value, self->maker.err) != TC_OK)
            return NULL;
        if (argument->is_descriptor &&
            (argument->value.type.id != TC_TYPE_STRING || argument->value.is_null))
            return malformed(self, "a descriptor");
    }
    const tc_table_call call = {function,        node->sql_position, NULL, node->columns,
                                node->n_columns, arguments,          NULL};
    return tc_plan_table_call(self->maker, input, call);
}

static tc_status decode_ordering(const decoder *self, const Tercet__PlanNode *node,
                                 tc_ordering *out)
{
    out->count = node->n_sort_keys;
    return tc_sort_keys_from_message(node->sort_keys, out->count, self->maker.arena, &out->keys,
                                     self->maker.err);
}

static const tc_plan *decode_sort(const decoder *self, const Tercet__PlanNode *node,
                                  const tc_plan *input)
{
    tc_ordering ordering;
    return decode_ordering(self, node, &ordering) == TC_OK
               ? tc_plan_sort(self->maker, input, ordering)
               : NULL;
}

static const tc_plan *decode_window(const decoder *self, const Tercet__PlanNode *node,
                                    const tc_plan *input)
{
    tc_window_spec spec;
    if (decode_ordering(self, node, &spec.order) != TC_OK ||
        tc_window_calls_from_message(node, self->maker.arena, &spec, self->maker.err) != TC_OK)
        return NULL;
    return tc_plan_window(self->maker, input, node->columns, node->n_columns, spec);
}

static const tc_plan *decode_union(const decoder *self, const tc_plan *const *inputs, size_t count)
{
    const tc_plan **kept = tc_new_array(self->maker, count, const tc_plan *);
    for (size_t i = 0; kept && i < count; i++)
        kept[i] = inputs[i];
    return kept ? tc_plan_union(self->maker, kept, count) : NULL;
}

static tc_expr_maker maker_at(const decoder *self, const Tercet__PlanNode *node)
{
    tc_expr_maker maker = self->maker;
    maker.sql_position = node->sql_position;
    return maker;
}

/* The caller refuses the node if the condition was read over other columns than the join has. */
static const tc_plan *decode_join(const decoder *self, const Tercet__PlanNode *node,
                                  const tc_schema *schema, const tc_plan *const *inputs)
{
    if (schema->count != inputs[0]->schema.count + inputs[1]->schema.count ||
        node->join_kind > TC_JOIN_SINGLE)
        return malformed(self, "a join");
    const tc_expr **condition = decode_expressions(self, node, schema, 1);
    return tc_plan_join(maker_at(self, node), (tc_join_kind)node->join_kind, inputs[0], inputs[1],
                        condition ? *condition : NULL);
}

/* Its windows are made anew, so their paths are chosen again, as the coordinator chose them. */
static const tc_plan *decode_asof_join(const decoder *self, const Tercet__PlanNode *node,
                                       const tc_plan *const *inputs)
{
    if (node->asof_direction >= TC_ASOF_DIRECTIONS)
        return malformed(self, "an as-of join");
    const tc_plan *join = tc_plan_asof_join(
        self->maker, inputs[0], inputs[1],
        (tc_asof_join){node->count, (tc_asof_direction)node->asof_direction, node->is_outer != 0});
    return join ? tc_plan_choose_paths(join, self->maker.arena, self->maker.err) : NULL;
}

static const tc_plan *decode_over(const decoder *self, const Tercet__PlanNode *node,
                                  const tc_schema *schema, const tc_plan *input)
{
    const tc_expr **expressions;
    switch (node->kind) {
    case TC_PLAN_FILTER:
        expressions = decode_expressions(self, node, &input->schema, 1);
        return expressions ? tc_plan_filter(self->maker, input, expressions[0]) : NULL;
    case TC_PLAN_PROJECT:
        expressions = decode_expressions(self, node, &input->schema, schema->count);
        return tc_plan_project(self->maker, input, schema->fields, expressions, schema->count);
    case TC_PLAN_TABLE_CALL:
        return (node->n_window_calls ? decode_window : decode_table_call)(self, node, input);
    case TC_PLAN_AGGREGATE:
        return tc_aggregate_from_message(self->maker, node->aggregation, input);
    case TC_PLAN_SORT:
        return decode_sort(self, node, input);
    case TC_PLAN_EXPAND:
        return tc_plan_expand(maker_at(self, node), input,
                              node->function ? tc_srf_find(node->function) : NULL, node->count,
                              node->is_outer != 0);
    case TC_PLAN_NUMBER_ROWS:
        return tc_plan_number_rows(self->maker, input);
    case TC_PLAN_LIMIT:
        return tc_plan_limit(self->maker, input, node->offset, node->count);
    default:
        return malformed(self, "a node's kind");
    }
}

/* Adds what the coordinator chose for the node. */
static const tc_plan *decode_choices(const decoder *self, const Tercet__PlanNode *node,
                                     const tc_plan *plan)
{
    if (!plan || !(node->has_path || node->has_wanted || node->is_partial || node->unrouted_keys))
        return plan;
    const tc_plan **inputs;
    tc_plan *chosen = tc_plan_copy(plan, self->maker.arena, &inputs, self->maker.err);
    if (!chosen)
        return NULL;
    chosen->path = (tc_access_path)node->path;
    chosen->unrouted_keys = node->unrouted_keys;
    if (plan->kind == TC_PLAN_SORT && node->has_wanted)
        chosen->sort.wanted = node->wanted;
    if (plan->kind == TC_PLAN_TABLE_CALL)
        chosen->table_function.has_partial = node->is_partial != 0;
    return tc_plan_choices_fit(chosen) ? chosen : malformed(self, "an access path");
}

static const tc_plan *decode_node(const decoder *self, const Tercet__PlanNode *node,
                                  const tc_plan *const *inputs)
{
    tc_schema schema;
    if (tc_schema_from_message(node->fields, node->n_fields, self->maker.arena, &schema,
                               self->maker.err) != TC_OK)
        return NULL;
    const tc_plan *plan;
    if (node->kind == TC_PLAN_UNION)
        plan = decode_union(self, inputs, node->input_count);
    else if (node->input_count == 1)
        plan = decode_choices(self, node, decode_over(self, node, &schema, inputs[0]));
    else if (node->input_count == 0 && node->kind == TC_PLAN_SCAN)
        plan = decode_scan(self, node);
    else if (node->input_count == 2 && node->kind == TC_PLAN_JOIN)
        plan = decode_join(self, node, &schema, inputs);
    else if (node->input_count == 2 && node->kind == TC_PLAN_ASOF_JOIN)
        plan = decode_asof_join(self, node, inputs);
    else if (node->input_count == 0 && node->kind == TC_PLAN_ROWS)
        plan = tc_plan_rows(self->maker, schema, node->rows.data, node->rows.len);
    else if (node->input_count == 0 && node->kind == TC_PLAN_ONE_ROW)
        plan = tc_plan_one_row(self->maker);
    else
        return malformed(self, "a node's inputs");
    return !plan || tc_schema_has_types(&plan->schema, &schema) ? plan
                                                                : malformed(self, "a node's types");
}

static const tc_plan *decode_tree(decoder *self)
{
    const Tercet__Plan *message = self->message;
    const tc_plan **stack = tc_new_array(self->maker, message->n_nodes, const tc_plan *);
    if (!stack || !(self->tables = tc_new_array(self->maker, message->n_tables, const tc_table *)))
        return NULL;
    size_t height = 0;
    for (size_t i = 0; i < message->n_nodes; i++, height++) {
        if (message->nodes[i]->input_count > height)
            return malformed(self, "a node lacks inputs");
        height -= message->nodes[i]->input_count;
        if (!(stack[height] = decode_node(self, message->nodes[i], stack + height)))
            return NULL;
    }
    return height == 1 ? stack[0] : malformed(self, "it is not one tree");
}

tc_status tc_plan_decode(tc_context *context, const void *bytes, size_t length,
                         const tc_plan_resolver *resolver, tc_arena *arena, const tc_plan **out,
                         tc_error *err)
{
    *out = NULL;
    Tercet__Plan *message;
    TC_TRY(
        tc_message_unpack(&tercet__plan__descriptor, bytes, length, arena, (void *)&message, err));
    decoder self = {{context, arena, err, 0}, resolver, message, NULL};
    *out = decode_tree(&self);
    return *out ? TC_OK : err->status;
}
