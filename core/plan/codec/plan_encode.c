#include "base/message.h"
#include "data/types/value_codec.h"
#include "functions/expr/expr.h"
#include "plan/codec/aggregate_codec.h"
#include "plan/codec/plan_codec.h"
#include "plan/codec/sort_key_codec.h"
#include "plan/codec/window_codec.h"
#include "plan/rewrite/asof_join.h"
#include "proto/plan.pb-c.h"

typedef struct {
    tc_arena arena;
    tc_error *err;
    Tercet__Plan message;
    const tc_table **tables; /* those of the message */
} encoder;

#define new_array(self, count, type) \
    ((type *)tc_arena_alloc(&(self)->arena, count, sizeof(type), (self)->err))

/* Sets *out (the address of a pointer) to a new, empty message. */
static tc_status new_message(encoder *self, const ProtobufCMessageDescriptor *descriptor, void *out)
{
    void *message = tc_arena_alloc(&self->arena, 1, descriptor->sizeof_message, self->err);
    if (!message)
        return TC_ERR_MEMORY;
    protobuf_c_message_init(descriptor, message);
    memcpy(out, (const void *)&message, sizeof message);
    return TC_OK;
}

static tc_status add_terms(encoder *self, const tc_expr *expr, Tercet__PlanNode *node)
{
    for (size_t i = 0; i < expr->argument_count; i++)
        TC_TRY(add_terms(self, expr->arguments[i], node));
    TC_TRY(new_message(self, &tercet__plan_term__descriptor, (void *)&node->terms[node->n_terms]));
    Tercet__PlanTerm *term = node->terms[node->n_terms++];
    term->kind = expr->kind;
    term->sql_position = expr->sql_position;
    term->has_argument_count = expr->argument_count > 0;
    term->argument_count = expr->argument_count;
    term->has_column = expr->kind == TC_EXPR_COLUMN;
    term->column = term->has_column ? expr->column : 0;
    term->has_cast_type = expr->kind == TC_EXPR_CAST;
    term->cast_type = tc_type_pack(expr->type);
    term->function = expr->kind == TC_EXPR_CALL ? (char *)expr->function->name : NULL;
    if (expr->kind != TC_EXPR_CONSTANT)
        return TC_OK;
    return tc_value_to_message(expr->constant, &self->arena, &term->constant, self->err);
}

static tc_status add_expressions(encoder *self, const tc_expr *const *expressions, size_t count,
                                 Tercet__PlanNode *node)
{
    size_t terms = 0;
    for (size_t i = 0; i < count; i++)
        terms += expressions[i]->terms;
    if (!(node->terms = new_array(self, terms, Tercet__PlanTerm *)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        TC_TRY(add_terms(self, expressions[i], node));
    return TC_OK;
}

static tc_status add_table(encoder *self, const tc_table *table)
{
    Tercet__PlanTable **slot = &self->message.tables[self->message.n_tables];
    TC_TRY(new_message(self, &tercet__plan_table__descriptor, (void *)slot));
    self->tables[self->message.n_tables++] = table;
    tc_buffer bytes = {.memory = self->arena.memory};
    tc_status status = table->methods->encode(table, &bytes, self->err);
    if (status == TC_OK)
        status = tc_buffer_check(&bytes, self->err);
    char *kept = status == TC_OK ? tc_arena_string(&self->arena, bytes.data ? bytes.data : "",
                                                   bytes.length, self->err)
                                 : NULL;
    (*slot)->kind = table->kind;
    (*slot)->encoding = (ProtobufCBinaryData){bytes.length, (uint8_t *)kept};
    tc_buffer_release(&bytes);
    return status == TC_OK && !kept ? TC_ERR_MEMORY : status;
}

static tc_status add_scan(encoder *self, const tc_plan *plan, Tercet__PlanNode *node)
{
    node->n_columns = plan->schema.count;
    node->columns = (uint32_t *)plan->scan.columns;
    node->has_table = true;
    while (node->table < self->message.n_tables && self->tables[node->table] != plan->scan.table)
        node->table++;
    return node->table < self->message.n_tables ? TC_OK : add_table(self, plan->scan.table);
}

static tc_status add_table_call(encoder *self, const tc_table_call *call, Tercet__PlanNode *node)
{
    node->function = (char *)call->function->name;
    node->has_sql_position = true;
    node->sql_position = call->sql_position;
    node->n_columns = call->key_count;
    node->columns = (uint32_t *)call->keys;
    node->n_arguments = call->function->parameter_count;
    if (!(node->arguments = new_array(self, node->n_arguments, Tercet__PlanArgument *)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < node->n_arguments; i++) {
        const tc_argument *argument = &call->arguments[i];
        TC_TRY(new_message(self, &tercet__plan_argument__descriptor, (void *)&node->arguments[i]));
        node->arguments[i]->is_descriptor = argument->is_descriptor;
        node->arguments[i]->sql_position = argument->sql_position;
        if (argument->is_given)
            TC_TRY(tc_value_to_message(&argument->value, &self->arena, &node->arguments[i]->value,
                                       self->err));
    }
    return TC_OK;
}

static tc_status add_sort(encoder *self, tc_ordering ordering, Tercet__PlanNode *node)
{
    node->n_sort_keys = ordering.count;
    return tc_sort_keys_to_message(ordering.keys, ordering.count, &self->arena, &node->sort_keys,
                                   self->err);
}

/* Accepts NULL. */
static tc_status add_window(encoder *self, const tc_window_spec *window, Tercet__PlanNode *node)
{
    if (!window)
        return TC_OK;
    TC_TRY(add_sort(self, window->order, node));
    return tc_window_calls_to_message(window, &self->arena, node, self->err);
}

static tc_status add_node(encoder *self, const tc_plan *plan)
{
    for (size_t i = 0; i < plan->input_count; i++)
        TC_TRY(add_node(self,
                        plan->kind == TC_PLAN_ASOF_JOIN ? tc_asof_side(plan, i) : plan->inputs[i]));
    Tercet__PlanNode **slot = &self->message.nodes[self->message.n_nodes++];
    TC_TRY(new_message(self, &tercet__plan_node__descriptor, (void *)slot));
    Tercet__PlanNode *node = *slot;
    node->kind = plan->kind;
    node->has_path = plan->path != TC_PATH_INPUT;
    node->path = plan->path;
    node->has_unrouted_keys = plan->unrouted_keys != 0;
    node->unrouted_keys = plan->unrouted_keys;
    node->input_count = (uint32_t)plan->input_count;
    node->n_fields = plan->schema.count;
    TC_TRY(tc_schema_to_message(&plan->schema, &self->arena, &node->fields, self->err));
    switch (plan->kind) {
    case TC_PLAN_SCAN:
        return add_scan(self, plan, node);
    case TC_PLAN_FILTER:
        return add_expressions(self, &plan->filter.predicate, 1, node);
    case TC_PLAN_PROJECT:
        return add_expressions(self, plan->project.expressions, plan->schema.count, node);
    case TC_PLAN_TABLE_CALL:
        node->has_is_partial = node->is_partial = plan->table_function.has_partial;
        TC_TRY(add_table_call(self, &plan->table_function.call, node));
        return add_window(self, plan->table_function.call.window, node);
    case TC_PLAN_AGGREGATE:
        return tc_aggregation_to_message(&plan->aggregate, &self->arena, &node->aggregation,
                                         self->err);
    case TC_PLAN_SORT:
        node->has_wanted = plan->sort.wanted != TC_NO_LIMIT;
        node->wanted = plan->sort.wanted;
        return add_sort(self, plan->sort.ordering, node);
    case TC_PLAN_JOIN:
        node->has_join_kind = node->has_sql_position = true;
        node->join_kind = plan->join->kind;
        node->sql_position = plan->join->sql_position;
        return add_expressions(self, &plan->join->condition, 1, node);
    case TC_PLAN_ASOF_JOIN:
        node->has_count = node->has_asof_direction = node->has_is_outer = true;
        node->count = plan->asof.key_count;
        node->asof_direction = plan->asof.direction;
        node->is_outer = plan->asof.keeps_left;
        break;
    case TC_PLAN_EXPAND:
        node->has_is_outer = node->has_count = node->has_sql_position = true;
        node->function = (char *)plan->expand.function->name;
        node->count = plan->inputs[0]->schema.count - plan->expand.kept;
        node->is_outer = plan->expand.is_outer;
        node->sql_position = plan->expand.sql_position;
        break;
    case TC_PLAN_ROWS:
        node->has_rows = true;
        node->rows = (ProtobufCBinaryData){plan->rows.length, (uint8_t *)plan->rows.bytes};
        break;
    case TC_PLAN_LIMIT:
        node->has_offset = node->has_count = true;
        node->offset = plan->limit.offset;
        node->count = plan->limit.count;
        break;
    case TC_PLAN_EXCHANGE:
    case TC_PLAN_LIMIT_BY:
    case TC_PLAN_RECURSIVE_UNION:
    case TC_PLAN_WORKING_TABLE:
        return tc_fail(self->err, TC_ERR_QUERY, "this step of a plan cannot be sent to workers");
    case TC_PLAN_ONE_ROW:
    case TC_PLAN_UNION:
    case TC_PLAN_NUMBER_ROWS:
        break;
    }
    return TC_OK;
}

static size_t count_nodes(const tc_plan *plan)
{
    size_t count = 1;
    for (size_t i = 0; i < plan->input_count; i++)
        count += count_nodes(plan->inputs[i]);
    return count;
}

tc_status tc_plan_encode(tc_memory *memory, const tc_plan *plan, tc_buffer *out, tc_error *err)
{
    const size_t count = count_nodes(plan);
    encoder self = {.arena.memory = memory, .err = err, .message = TERCET__PLAN__INIT};
    tc_status status = TC_ERR_MEMORY;
    if ((self.message.nodes = new_array(&self, count, Tercet__PlanNode *)) &&
        (self.message.tables = new_array(&self, count, Tercet__PlanTable *)) &&
        (self.tables = new_array(&self, count, const tc_table *)))
        status = add_node(&self, plan);
    if (status == TC_OK) {
        tc_message_pack(&self.message.base, out);
        status = tc_buffer_check(out, err);
    }
    tc_arena_release(&self.arena);
    return status;
}
