/* Binds a call of a table function: its arguments and its DATA. */
#include <strings.h>

#include "base/text/names.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/view_bindings.h"
#include "plan/rewrite/interval_keys.h"

typedef struct {
    const tc_table_function_signature *function;
    const tc_plan *input;
    uint32_t *keys;
    size_t key_count;
    const tc_syntax *order_by;
    tc_argument *arguments;
} call_parts;

static const char *name_of(const tc_syntax *argument)
{
    return argument->kind == TC_SYNTAX_ARGUMENT ? argument->text : NULL;
}

static const tc_syntax *value_of(const tc_syntax *argument)
{
    return argument->kind == TC_SYNTAX_ARGUMENT ? argument->operands.first : argument;
}

static bool is_bare_name(const tc_syntax *argument)
{
    return argument && !name_of(argument) && value_of(argument)->kind == TC_SYNTAX_NAME;
}

static tc_status add_key(tc_binder *binder, call_parts *parts, const tc_syntax *name)
{
    uint32_t column;
    if (tc_schema_find(&parts->input->schema, name->text, &column, binder->err) != TC_OK) {
        tc_error_wrap(binder->err, "PARTITION BY");
        tc_bind_failed(binder, name);
        return TC_ERR_QUERY;
    }
    for (size_t i = 0; i < parts->key_count; i++)
        if (parts->keys[i] == column)
            return tc_refuse_status(binder, name, "PARTITION BY names \"%s\" twice", name->text);
    parts->keys[parts->key_count++] = column;
    return TC_OK;
}

/* Moves *argument on over the further keys of PARTITION BY a, b, which parse as arguments. */
static tc_status bind_data(tc_binder *binder, call_parts *parts, const tc_syntax **argument)
{
    const tc_syntax *at = *argument;
    if (!(parts->input = tc_bind_relation(binder, value_of(at))) ||
        !(parts->keys = tc_bind_array(binder, parts->input->schema.count, uint32_t)))
        return binder->err->status;
    if (at->kind != TC_SYNTAX_ARGUMENT)
        return TC_OK;
    for (const tc_syntax *key = at->argument.partition_by; key; key = key->next)
        TC_TRY(add_key(binder, parts, key));
    parts->order_by = at->argument.order_by;
    while (parts->key_count > 0 && !parts->order_by && is_bare_name(at->next)) {
        *argument = at = at->next;
        TC_TRY(add_key(binder, parts, value_of(at)));
        if (at->kind == TC_SYNTAX_ARGUMENT && at->argument.partition_by)
            return tc_refuse_status(binder, at, "PARTITION BY is given twice");
        parts->order_by = at->kind == TC_SYNTAX_ARGUMENT ? at->argument.order_by : NULL;
    }
    if (parts->order_by && is_bare_name(at->next))
        return tc_refuse_status(binder, at->next,
                                "ORDER BY in %s takes only the time column, not also \"%s\"",
                                parts->function->name, value_of(at->next)->text);
    return TC_OK;
}

static tc_status bind_descriptor(tc_binder *binder, const tc_syntax *call, const char *parameter,
                                 tc_value *out)
{
    const tc_syntax *name = call->operands.first;
    if (call->operands.count != 1 || name->kind != TC_SYNTAX_NAME || name->qualifier)
        return tc_refuse_status(binder, call, "%s: DESCRIPTOR takes the name of one column",
                                parameter);
    *out =
        (tc_value){TC_TYPE(STRING), .as.string = tc_string_borrow(name->text, strlen(name->text))};
    return TC_OK;
}

static tc_status bind_argument(tc_binder *binder, call_parts *parts, size_t index,
                               const tc_syntax *argument)
{
    const char *parameter = parts->function->parameters[index];
    const tc_syntax *value = value_of(argument);
    tc_argument *out = &parts->arguments[index];
    if (out->is_given)
        return tc_refuse_status(binder, argument, "%s is given twice", parameter);
    if (value != argument && (argument->argument.partition_by || argument->argument.order_by))
        return tc_refuse_status(binder, argument,
                                "PARTITION BY and ORDER BY belong after DATA, not after %s",
                                parameter);
    /* By position, NULL passes over a parameter. */
    out->is_given = name_of(argument) || value->kind != TC_SYNTAX_NULL;
    out->is_descriptor =
        value->kind == TC_SYNTAX_CALL && strcasecmp(value->text, "descriptor") == 0;
    out->sql_position = argument->position;
    return out->is_descriptor ? bind_descriptor(binder, value, parameter, &out->value)
                              : tc_bind_constant(binder, value, parameter, &out->value);
}

/* DATA is 0, and the function's parameters follow. */
static tc_status find_parameter(tc_binder *binder, const tc_table_function_signature *function,
                                const tc_syntax *argument, size_t position, size_t *out)
{
    const char *name = name_of(argument);
    *out = position;
    if (!name)
        return position <= function->positional_count
                   ? TC_OK
                   : tc_refuse_status_as(binder, argument, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                         "%s takes at most %zu arguments by position",
                                         function->name, function->positional_count + 1);
    tc_suggestion suggestion = {.wanted = name};
    for (*out = 0; *out <= function->parameter_count; ++*out) {
        const char *parameter = *out ? function->parameters[*out - 1] : "DATA";
        if (strcasecmp(name, parameter) == 0)
            return TC_OK;
        tc_suggestion_offer(&suggestion, parameter);
    }
    const tc_status status =
        tc_refuse_status_as(binder, argument, TC_SQLSTATE_UNDEFINED_FUNCTION,
                            "%s has no argument named %s", function->name, name);
    tc_suggestion_hint(&suggestion, binder->err);
    return status;
}

static tc_status bind_arguments(tc_binder *binder, call_parts *parts, const tc_syntax *call)
{
    const tc_syntax *first = call->operands.first;
    size_t position = 0, index;
    for (const tc_syntax *argument = first; argument; argument = argument->next, position++) {
        if (!name_of(argument) != !name_of(first))
            return tc_refuse_status(
                binder, argument, "%s cannot mix named and positional arguments: name all or none",
                parts->function->name);
        TC_TRY(find_parameter(binder, parts->function, argument, position, &index));
        if (index == 0 && parts->input)
            return tc_refuse_status(binder, argument, "DATA is given twice");
        TC_TRY(index == 0 ? bind_data(binder, parts, &argument)
                          : bind_argument(binder, parts, index - 1, argument));
    }
    return parts->input ? TC_OK
                        : tc_refuse_status_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                              "%s needs the argument DATA", parts->function->name);
}

/* A function without a TIMECOL takes DATA's ORDER BY as its last parameter. */
static tc_status pass_order(tc_binder *binder, call_parts *parts)
{
    const tc_table_function_signature *function = parts->function;
    const size_t last = function->parameter_count - 1;
    if (!parts->order_by || strcmp(function->parameters[last], "ORDER BY") != 0)
        return TC_OK;
    const tc_syntax *name = parts->order_by->operands.first;
    if (name->kind != TC_SYNTAX_NAME)
        return tc_refuse_status(binder, name, "ORDER BY in %s takes the name of a column",
                                function->name);
    parts->arguments[last] = (tc_argument){
        .is_given = true,
        .value = {TC_TYPE(STRING), .as.string = tc_string_borrow(name->text, strlen(name->text))},
        .sql_position = name->position};
    return TC_OK;
}

static tc_status check_order(tc_binder *binder, const tc_plan *node, const tc_syntax *key)
{
    const tc_schema *input = node->table_function.call.input;
    const uint32_t time = node->table_function.binding.payload[0];
    const tc_syntax *name = key->operands.first;
    uint32_t column;
    if (name->kind == TC_SYNTAX_NAME && !key->sort.descending &&
        tc_schema_find(input, name->text, &column, binder->err) == TC_OK && column == time)
        return TC_OK;
    return tc_refuse_status(binder, key, "ORDER BY in %s must be the time column \"%s\", ascending",
                            node->table_function.call.function->name, input->fields[time].name);
}

/* What a guessed type may turn out to be. A column that looked empty passes for text. */
static tc_type widest(tc_type guess, tc_type for_text)
{
    const tc_family family = tc_type_of(guess)->family;
    return family == TC_FAMILY_STRING    ? for_text
           : family == TC_FAMILY_INTEGER ? TC_TYPE(DOUBLE)
           : family == TC_FAMILY_TIME    ? TC_TYPE(TIMESTAMP_NS)
                                         : guess;
}

/* A refusal that stays the same with wider types need not wait for every cell to be read. */
static bool depends_on_types(tc_binder *binder, const tc_schema *input, tc_table_call call)
{
    tc_error other;
    tc_table_call_binding binding;
    tc_field *fields = tc_arena_alloc(binder->arena, input->count, sizeof *fields, &other);
    if (!fields)
        return true;
    call.input = &(tc_schema){input->count, fields};
    const tc_type for_text[] = {TC_TYPE(DOUBLE), TC_TYPE(TIMESTAMP_NS)};
    for (size_t trial = 0; trial < TC_COUNT(for_text); trial++) {
        for (size_t i = 0; i < input->count; i++)
            fields[i] =
                (tc_field){input->fields[i].name, widest(input->fields[i].type, for_text[trial])};
        if (call.function->bind(binder->context, &call, binder->arena, &binding, &other) == TC_OK ||
            other.sqlstate != binder->err->sqlstate ||
            other.sql_position != binder->err->sql_position ||
            other.sqlstate == TC_SQLSTATE_DATATYPE_MISMATCH)
            return true;
    }
    return false;
}

const tc_plan *tc_bind_table_call(tc_binder *binder, const tc_table_function_signature *function,
                                  const tc_syntax *call)
{
    call_parts parts = {function,
                        .arguments = tc_bind_array(binder, function->parameter_count, tc_argument)};
    if (!parts.arguments || bind_arguments(binder, &parts, call) != TC_OK ||
        pass_order(binder, &parts) != TC_OK ||
        tc_bind_count_columns(binder, call, parts.input->schema.count) != TC_OK)
        return NULL;
    for (size_t i = 0; i < parts.input->schema.count; i++)
        tc_bind_note_use(binder, &parts.input->schema.fields[i]);
    const tc_table_call bound = {function,        call->position,  NULL, parts.keys,
                                 parts.key_count, parts.arguments, NULL};
    const tc_expr_maker maker = tc_maker_at(binder, call);
    const tc_plan *rows = tc_plan_unite_equal(maker, parts.input, parts.keys, parts.key_count);
    if (!rows)
        return tc_bind_failed(binder, call);
    const tc_plan *node = tc_plan_table_call(maker, rows, bound);
    if (!node) {
        binder->blames_types = depends_on_types(binder, &parts.input->schema, bound);
        return tc_bind_failed(binder, call);
    }
    return !parts.order_by || check_order(binder, node, parts.order_by) == TC_OK ? node : NULL;
}
