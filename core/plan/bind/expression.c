/* Binds expressions. */
#include <strings.h>

#include "base/text/names.h"
#include "data/types/array.h"
#include "data/types/pg_type.h"
#include "formats/file_formats.h"
#include "functions/expr/coerce.h"
#include "functions/expr/evaluator.h"
#include "functions/scalar/decimal_type.h"
#include "functions/scalar/modifier.h"
#include "plan/bind/aggregate.h"
#include "plan/bind/call/any_array.h"
#include "plan/bind/call/domain.h"
#include "plan/bind/call/gapfill.h"
#include "plan/bind/call/shorthand.h"
#include "plan/bind/call/time_bucket.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "plan/bind/set_returning.h"
#include "plan/bind/time_zone.h"
#include "plan/rewrite/expressions.h"
#include "plan/window.h"

/* The value, pairs of a match and a result, then the ELSE. */
static const tc_expr *make_simple_case(tc_expr_maker maker, const tc_expr **parts, size_t count)
{
    for (size_t i = 1; i + 1 < count; i += 2)
        if (!(parts[i] = tc_expr_binary(maker, "=", parts[0], parts[i])))
            return NULL;
    return tc_expr_form(maker, TC_EXPR_CASE, parts + 1, count - 1);
}

static const tc_expr *make_between(tc_expr_maker maker, const tc_expr *const *parts)
{
    const tc_expr *low = tc_expr_binary(maker, ">=", parts[0], parts[1]);
    const tc_expr *high = low ? tc_expr_binary(maker, "<=", parts[0], parts[2]) : NULL;
    return tc_expr_form(maker, TC_EXPR_AND, (const tc_expr *[]){low, high}, 2);
}

static const tc_expr *make_nullif(tc_expr_maker maker, const tc_expr *const *parts)
{
    const tc_expr *equal = tc_expr_binary(maker, "=", parts[0], parts[1]);
    const tc_expr *null = equal ? tc_expr_null(maker, TC_TYPE(NULL)) : NULL;
    return tc_expr_form(maker, TC_EXPR_CASE, (const tc_expr *[]){equal, null, parts[0]}, 3);
}

/* Unlike ||, it passes over NULLs. */
static const tc_expr *make_concat(tc_expr_maker maker, const tc_expr *const *parts, size_t count)
{
    const tc_expr *empty = tc_expr_constant(maker, &(tc_value){.type = TC_TYPE(STRING)});
    const tc_expr *result = empty;
    for (size_t i = 0; result && i < count; i++) {
        const tc_expr *choices[] = {tc_expr_cast(maker, parts[i], TC_TYPE(STRING)), empty};
        const tc_expr *text = tc_expr_form(maker, TC_EXPR_COALESCE, choices, 2);
        result = i == 0 ? text : tc_expr_binary(maker, "||", result, text);
    }
    return result;
}

/* The first part is the separator. */
static const tc_expr *make_concat_ws(tc_expr_maker maker, const tc_expr **parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        parts[i] = tc_expr_cast(maker, parts[i], TC_TYPE(STRING));
    return tc_expr_binary(maker, "array_to_string",
                          tc_expr_call(maker, TC_ARRAY_CONSTRUCTOR, parts + 1, count - 1),
                          parts[0]);
}

/* The plain cast decides how a literal is read, and whether the types allow a cast at all. */
static const tc_expr *make_try_cast(tc_expr_maker maker, const tc_expr *value, tc_type type)
{
    const tc_expr *cast = tc_expr_cast(maker, value, type);
    if (cast ? cast->kind != TC_EXPR_CAST || tc_type_equal(value->type, type)
             : maker.err->status != TC_ERR_DATA)
        return cast;
    const tc_expr *null = tc_expr_null(maker, type);
    return cast ? tc_expr_binary(maker, TC_TRY_CAST, cast->arguments[0], null) : null;
}

static bool calls(const tc_syntax *node, const char *name)
{
    return node->kind == TC_SYNTAX_CALL && strcasecmp(node->text, name) == 0;
}

/* Whether it rounds its first operand. `type` is that of a cast. */
static bool rounds(const tc_syntax *node, tc_type type)
{
    if (node->kind == TC_SYNTAX_CAST)
        return tc_type_is_exact(type) && !type.never_rounds;
    return calls(node, "round") || calls(node, "trunc") || calls(node, "floor") ||
           calls(node, "ceil") || calls(node, "ceiling");
}

/* A DECIMAL without parameters keeps the digits of what is exact already. Nor need it refuse places
 * that are about to go: in round(x::numeric, 2) it takes as many as there is room for, and in
 * round(x::numeric * y::numeric, 2) it leaves room for the arithmetic. */
static tc_type cast_target(const tc_binder *binder, const tc_syntax *node, const tc_expr *value,
                           tc_type type)
{
    enum {
        OPERAND_PLACES = 24
    };
    if (!tc_type_is_decimal(type) || !type.never_rounds)
        return type;
    const bool is_exact = tc_expr_decimal_type(value, &type);
    type.never_rounds = !binder->context->binds_first_release;
    if (is_exact || !type.never_rounds || !binder->rounded_operand)
        return type;
    const unsigned whole = tc_whole_digits(TC_PLAIN_DECIMAL);
    const unsigned places =
        node == binder->rounded_operand ? TC_MAX_PRECISION - whole : OPERAND_PLACES;
    return tc_decimal_type(whole + places, places);
}

static bool builds_object(const tc_syntax *node)
{
    return calls(node, "json_build_object") || calls(node, "jsonb_build_object");
}

static const tc_expr *make_object(tc_expr_maker maker, const tc_expr **parts, size_t count)
{
    if (count == 0)
        return tc_expr_cast(maker, tc_expr_untyped(maker, "{}"), TC_TYPE(JSONB));
    for (size_t i = 0; i < count; i++) {
        const tc_expr *part = i % 2 ? parts[i] : tc_expr_cast(maker, parts[i], TC_TYPE(STRING));
        if (!(parts[i] = tc_expr_call(maker, "to_jsonb", &part, 1)))
            return NULL;
    }
    return tc_expr_call(maker, "JSON OBJECT", parts, count);
}

static const tc_expr *compose(tc_binder *binder, const tc_syntax *node, const tc_expr **parts,
                              tc_type cast_type)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const size_t count = node->operands.count;
    switch (node->kind) {
    case TC_SYNTAX_CAST:
        return node->is_tried ? make_try_cast(maker, parts[0], cast_type)
                              : tc_bind_cast(binder, node, parts[0], cast_type);
    case TC_SYNTAX_AND:
        return tc_expr_form(maker, TC_EXPR_AND, parts, count);
    case TC_SYNTAX_OR:
        return tc_expr_form(maker, TC_EXPR_OR, parts, count);
    case TC_SYNTAX_IN:
        return tc_expr_form(maker, TC_EXPR_IN, parts, count);
    case TC_SYNTAX_CASE:
        return tc_expr_form(maker, TC_EXPR_CASE, parts, count);
    case TC_SYNTAX_SIMPLE_CASE:
        return make_simple_case(maker, parts, count);
    case TC_SYNTAX_BETWEEN:
        return make_between(maker, parts);
    default:
        if (calls(node, "date"))
            return tc_expr_cast(maker, parts[0], TC_TYPE(DATE));
        if (calls(node, "concat"))
            return make_concat(maker, parts, count);
        if (calls(node, "concat_ws"))
            return make_concat_ws(maker, parts, count);
        if (builds_object(node))
            return make_object(maker, parts, count);
        if (count == 2 && (calls(node, "array_position") || calls(node, "array_remove")))
            return tc_expr_search_array(maker, node->text, parts[0], parts[1]);
        if (node->kind == TC_SYNTAX_CALL && tc_bind_is_session_function(binder, node->text, true))
            return binder->catalog->call_function(binder->catalog->self, binder, node, node->text,
                                                  parts, count);
        return calls(node, "coalesce") ? tc_expr_form(maker, TC_EXPR_COALESCE, parts, count)
               : calls(node, "nullif") ? make_nullif(maker, parts)
                                       : tc_expr_call(maker, node->text, parts, count);
    }
}

/* Before the arguments, so that a misspelt count(*) is refused for its name and not its star. */
static tc_status check_function(tc_binder *binder, const tc_syntax *call)
{
    const tc_function *function;
    if (calls(call, "nullif") && call->operands.count != 2)
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_SYNTAX_ERROR,
                                   "nullif takes two arguments");
    if (calls(call, "date") && call->operands.count != 1)
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                   "date takes one argument");
    if (calls(call, "concat_ws") && call->operands.count < 2)
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                   "concat_ws takes a separator, and then one value or more");
    if (builds_object(call) && call->operands.count % 2)
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                                   "%s takes keys and values in turn", call->text);
    if (tc_window_kind_find(call->text) != TC_WINDOW_AGGREGATE)
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                   "%s is a window function: write %s(...) OVER (ORDER BY ...)",
                                   call->text, call->text);
    if (tc_srf_find(call->text))
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "%s gives rows, so it belongs in FROM: write FROM t, %s(...)",
                                   call->text, call->text);
    if (tc_table_function_signature_find(binder->catalog->functions, call->text) ||
        tc_file_format_of_reader(call->text) != TC_FILES_BY_NAME)
        return tc_refuse_status(binder, call, "%s gives a table: write SELECT * FROM %s(...)",
                                call->text, call->text);
    if (calls(call, "nullif") || calls(call, "coalesce") || calls(call, "date") ||
        calls(call, "concat") || calls(call, "concat_ws") || builds_object(call) ||
        tc_bind_is_session_function(binder, call->text, true))
        return TC_OK;
    return tc_function_find(call->text, &function, binder->err);
}

static bool constructs_array(const tc_syntax *node)
{
    return tc_syntax_is_operator(node, TC_ARRAY_CONSTRUCTOR);
}

/* ARRAY[...]::type[] casts each element, so they need not share a type, and there may be none. */
static const tc_expr *bind_typed_array(tc_binder *binder, const tc_scope *scope,
                                       const tc_syntax *node, tc_type type)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    if (node->operands.count == 0)
        return tc_expr_cast(maker, tc_expr_untyped(maker, "{}"), type);
    const tc_expr **parts = tc_bind_array(binder, node->operands.count, const tc_expr *);
    size_t count = 0;
    for (const tc_syntax *element = node->operands.first; parts && element; element = element->next)
        if (!(parts[count++] = tc_bind_cast(
                  binder, node, tc_bind_expression(binder, scope, element), tc_element_type(type))))
            return NULL;
    return parts ? tc_expr_call(maker, node->text, parts, count) : NULL;
}

static const tc_expr *bind_composite(tc_binder *binder, const tc_scope *scope,
                                     const tc_syntax *node)
{
    tc_type type = {0};
    tc_type_modifier modifier = {0};
    if (tc_bind_compares_rows(binder, node))
        return tc_bind_row_comparison(binder, scope, node);
    if (tc_compares_with_array(node))
        return tc_bind_array_comparison(binder, scope, node);
    if ((node->kind == TC_SYNTAX_CAST &&
         tc_type_find_modified(node->text, &type, &modifier, binder->err) != TC_OK &&
         (node->is_tried || !tc_domain_find(node->text, &type))) ||
        (node->kind == TC_SYNTAX_CALL && check_function(binder, node) != TC_OK))
        return tc_bind_failed(binder, node);
    if (type.id == TC_TYPE_ARRAY && !node->is_tried && constructs_array(node->operands.first))
        return bind_typed_array(binder, scope, node->operands.first, type);
    if (constructs_array(node) && node->operands.count == 0)
        return tc_refuse_as(binder, node, TC_SQLSTATE_INDETERMINATE_DATATYPE,
                            "an empty array needs a type, as in ARRAY[]::INTEGER[]");
    const tc_expr **parts = tc_bind_array(binder, node->operands.count, const tc_expr *);
    if (!parts)
        return NULL;
    bool has_columns = false;
    size_t count = 0;
    for (const tc_syntax *operand = node->operands.first; operand; operand = operand->next) {
        const tc_syntax *outer = binder->rounded_operand;
        if (count == 0 && rounds(node, type))
            binder->rounded_operand = operand;
        const tc_expr *part = parts[count++] = tc_bind_expression(binder, scope, operand);
        binder->rounded_operand = outer;
        if (!part)
            return NULL;
        has_columns |= part->has_columns;
    }
    if (node->kind == TC_SYNTAX_CAST && count == 1)
        type = cast_target(binder, node, parts[0], type);
    else if (tc_bind_domain_operands(binder, node, parts) != TC_OK)
        return NULL;
    const tc_expr *result = tc_bind_zone_argument(
        binder, node,
        tc_bind_domain_result(binder, node, parts, compose(binder, node, parts, type)));
    result = tc_expr_cut(tc_maker_at(binder, node), result, modifier);
    binder->blames_types = !result && has_columns;
    return result ? result : tc_bind_failed(binder, node);
}

static const tc_expr *bind_call(tc_binder *binder, const tc_scope *scope, const tc_syntax *call)
{
    uint32_t column;
    if (scope->schema && tc_scope_find_row_call(scope, call, &column))
        return tc_expr_column(tc_maker_at(binder, call), column,
                              scope->schema->fields[column].type);
    /* A function that was declared before a built-in one took its name keeps its meaning. */
    const tc_declaration *function =
        tc_bind_find_declared(binder, TC_DECLARED_FUNCTION, call->text);
    if (function && !call->call.over && !call->call.nulls && !call->call.is_distinct &&
        !call->call.filter && !call->call.is_ordered_set)
        return tc_bind_function_call(binder, scope, function, call);
    if (calls(call, "array") && call->operands.count == 1 &&
        call->operands.first->kind == TC_SYNTAX_QUERY)
        return tc_bind_array_query(binder, scope, call->operands.first);
    if (!(call = tc_expand_shorthand(binder, call)))
        return NULL;
    if (call->kind == TC_SYNTAX_CALL && tc_is_aggregate_call(call))
        return tc_bind_aggregate(binder, scope, call);
    if (calls(call, "time_bucket_gapfill") || calls(call, "date_bin_gapfill"))
        return tc_bind_gapfill_key(binder, scope, call);
    if (calls(call, "locf") || calls(call, "interpolate"))
        return tc_bind_fill(binder, scope, call);
    return calls(call, "time_bucket") ? tc_bind_time_bucket(binder, scope, call, NULL)
                                      : bind_composite(binder, scope, call);
}

static const tc_expr *bind_parameter(tc_binder *binder, const tc_syntax *node)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    if (node->parameter >= binder->parameter_count)
        return tc_refuse_as(binder, node, TC_SQLSTATE_UNDEFINED_PARAMETER,
                            "there is no parameter $%s", node->text);
    const tc_parameter *given = &binder->parameters[node->parameter];
    tc_value value = {given->type, .is_null = !given->text};
    if (value.type.id == TC_TYPE_NULL)
        return tc_expr_parameter(maker, given->text,
                                 binder->wanted_types ? &binder->wanted_types[node->parameter]
                                                      : NULL);
    const size_t length = given->text ? strlen(given->text) : 0;
    tc_numeral numeral;
    if (tc_type_is_decimal(value.type) && given->text &&
        tc_numeral_read(given->text, length, &numeral))
        tc_numeral_type(&numeral, &value.type);
    if (given->text && tc_type_parse(value.type, given->text, length, binder->context->zone,
                                     binder->arena, &value.as, binder->err) != TC_OK)
        return tc_bind_failed(binder, node);
    return tc_expr_constant(maker, &value);
}

static const tc_expr *bind_node(tc_binder *binder, const tc_scope *scope, const tc_syntax *node)
{
    switch (node->kind) {
    case TC_SYNTAX_NULL:
        return tc_expr_null(tc_maker_at(binder, node), TC_TYPE(NULL));
    case TC_SYNTAX_NUMBER:
        return tc_expr_number(tc_maker_at(binder, node), node->text);
    case TC_SYNTAX_STRING:
        return tc_expr_untyped(tc_maker_at(binder, node), node->text);
    case TC_SYNTAX_PARAMETER:
        return bind_parameter(binder, node);
    case TC_SYNTAX_NAME:
        return tc_bind_column(binder, scope, node);
    case TC_SYNTAX_FIELD:
        return tc_bind_column(binder, scope, node->operands.first);
    case TC_SYNTAX_STAR:
        return tc_refuse(binder, node, "* cannot be an argument here");
    case TC_SYNTAX_CALL:
        return bind_call(binder, scope, node);
    case TC_SYNTAX_SORT_KEY:
        return tc_refuse(binder, node, "ASC and DESC belong after ORDER BY");
    case TC_SYNTAX_ARGUMENT:
        return tc_refuse(
            binder, node,
            "only table functions take =>, PARTITION BY or ORDER BY in their arguments");
    case TC_SYNTAX_QUERY:
        return tc_bind_value_query(binder, scope, node, "subquery", TC_JOIN_SINGLE);
    case TC_SYNTAX_IN_QUERY:
        return tc_bind_in_query(binder, scope, node);
    case TC_SYNTAX_EXISTS:
        return tc_bind_exists(binder, scope, node);
    case TC_SYNTAX_ROW:
        return tc_refuse_as(binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                            "a row value is not supported here: it can only be compared");
    case TC_SYNTAX_DEFAULT:
        return tc_refuse_as(binder, node, TC_SQLSTATE_SYNTAX_ERROR,
                            "DEFAULT is a value only in the VALUES of an INSERT, and in SET");
    case TC_SYNTAX_TABLE:
        return tc_refuse(binder, node, "TABLE(...) belongs in FROM");
    default:
        return bind_composite(binder, scope, node);
    }
}

const tc_expr *tc_bind_expression(tc_binder *binder, const tc_scope *scope, const tc_syntax *node)
{
    if (tc_context_check(binder->context, binder->err) != TC_OK)
        return NULL;
    if (binder->expression_depth >= TC_MAX_EXPR_DEPTH) {
        tc_error_set_as(binder->err, TC_ERR_LIMIT, TC_SQLSTATE_STATEMENT_TOO_COMPLEX,
                        "an expression is nested more than %d deep", TC_MAX_EXPR_DEPTH);
        return tc_bind_failed(binder, node);
    }
    binder->expression_depth++;
    const tc_expr *result = bind_node(binder, scope, node);
    binder->expression_depth--;
    return result;
}

const tc_expr *tc_bind_condition(tc_binder *binder, const tc_scope *scope, const tc_syntax *node,
                                 const char *place)
{
    const tc_expr *value = tc_bind_expression(binder, scope, node);
    const tc_expr *condition = tc_expr_condition(tc_maker_at(binder, node), value, place);
    binder->blames_types |= value && !condition && value->has_columns;
    return condition;
}

tc_status tc_bind_constant(tc_binder *binder, const tc_syntax *node, const char *place,
                           tc_value *out)
{
    const tc_expr *expr = tc_bind_expression(binder, &(tc_scope){.name = place}, node);
    const tc_status status =
        expr ? tc_evaluate_constant(binder->context, expr, binder->arena, out, binder->err)
             : binder->err->status;
    if (status == TC_ERR_DATA)
        tc_error_wrap(binder->err, "%s", place);
    return status;
}
