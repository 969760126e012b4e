#include "plan/bind/call/any_array.h"

#include <strings.h>

#include "data/numeric/decimal.h"
#include "data/types/array.h"
#include "functions/expr/coerce.h"
#include "functions/expr/evaluator.h"
#include "plan/bind/common.h"

bool tc_compares_with_array(const tc_syntax *node)
{
    const bool is_equality = tc_syntax_is_operator(node, "=");
    if (!is_equality && !tc_syntax_is_operator(node, "<>"))
        return false;
    const tc_syntax *call = node->operands.last;
    return call->kind == TC_SYNTAX_CALL && call->operands.count == 1 &&
           strcasecmp(call->text, is_equality ? "any" : "all") == 0;
}

const tc_expr *tc_expr_search_array(tc_expr_maker maker, const char *name, const tc_expr *array,
                                    const tc_expr *value)
{
    if (array->type.id == TC_TYPE_ARRAY && value->type.id != TC_TYPE_ARRAY) {
        const tc_expr *element = tc_expr_column(maker, 0, tc_element_type(array->type));
        tc_unifier unifier = {0};
        if (!element || !tc_unifier_add(&unifier, element) ||
            tc_unifier_require(&unifier, value, name, maker.err) != TC_OK)
            return NULL;
        const tc_type type = tc_unifier_result(&unifier);
        if (!(array = tc_expr_cast(maker, array, tc_array_type(type))))
            return NULL;
        value = tc_expr_cast(maker, value, type);
    }
    return tc_expr_binary(maker, name, array, value);
}

/* As an IN, so that stored tables can skip by it. */
static const tc_expr *search_constant(tc_binder *binder, tc_expr_maker maker, const tc_syntax *list,
                                      const tc_expr *array, const tc_expr *value)
{
    tc_value whole;
    if (tc_evaluate_constant(binder->context, array, binder->arena, &whole, binder->err) != TC_OK)
        return NULL;
    const tc_array elements = tc_array_open(whole.type, &whole.as.string);
    if (elements.count == 0)
        return tc_expr_constant(maker, &(tc_value){TC_TYPE(BOOLEAN), .is_null = whole.is_null});
    const tc_expr **parts = tc_bind_array(binder, elements.count + 1, const tc_expr *);
    if (!parts)
        return NULL;
    parts[0] = value;
    const bool has_literals = array->origin && tc_syntax_is_operator(list, TC_ARRAY_CONSTRUCTOR);
    for (size_t i = 0; i < elements.count; i++) {
        tc_value element = {.type = tc_element_type(whole.type)};
        element.is_null = !tc_array_get(&elements, i, &element.as);
        parts[i + 1] =
            has_literals ? array->origin->arguments[i] : tc_expr_constant(maker, &element);
        if (!parts[i + 1])
            return NULL;
    }
    return tc_expr_form(maker, TC_EXPR_IN, parts, elements.count + 1);
}

const tc_expr *tc_bind_array_comparison(tc_binder *binder, const tc_scope *scope,
                                        const tc_syntax *node)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const tc_syntax *list = node->operands.last->operands.first;
    const tc_expr *value = tc_bind_expression(binder, scope, node->operands.first);
    const tc_expr *array = value ? tc_bind_expression(binder, scope, list) : NULL;
    if (array && tc_expr_is_open(array) && value->type.id != TC_TYPE_NULL &&
        value->type.id != TC_TYPE_ARRAY) {
        tc_type type = tc_array_type(value->type);
        /* Rounded, an element would match values that it does not equal. */
        type.never_rounds = tc_type_is_decimal(value->type);
        array = tc_expr_cast(maker, array, type);
    }
    if (!array)
        return NULL;
    if (array->type.id != TC_TYPE_ARRAY) {
        (void)tc_refuse_as(binder, list, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                           "ANY and ALL take an array or a query, not %s",
                           tc_type_name(array->type));
        return NULL;
    }
    const tc_expr *result = array->has_columns || (binder->outer && array->kind != TC_EXPR_CONSTANT)
                                ? tc_expr_search_array(maker, TC_EQUALS_ANY, array, value)
                                : search_constant(binder, maker, list, array, value);
    binder->blames_types = !result;
    return tc_syntax_is_operator(node, "=") ? result : tc_expr_call(maker, "NOT", &result, 1);
}
