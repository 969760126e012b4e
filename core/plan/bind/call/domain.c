#include "plan/bind/call/domain.h"

#include <stdio.h>
#include <strings.h>

#include "data/types/array.h"
#include "data/types/pg_type.h"
#include "functions/expr/coerce.h"
#include "plan/bind/common.h"

static bool names_object(tc_type type)
{
    return type.domain >= TC_DOMAIN_REGCLASS;
}

/* Calls regclassin, regtypeout or the like. */
static const tc_expr *convert(tc_binder *binder, const tc_syntax *at, const tc_expr *value,
                              tc_domain domain, const char *direction)
{
    const tc_catalog *catalog = binder->catalog;
    char name[32];
    snprintf(name, sizeof name, "%s%s", tc_domain_name(domain), direction);
    if (!catalog->call_function)
        return tc_refuse_as(binder, at, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                            "the type %s needs a session, so it cannot be used here",
                            tc_domain_name(domain));
    return catalog->call_function(catalog->self, binder, at, name, &value, 1);
}

/* Any other value stays as it is. */
static const tc_expr *show(tc_binder *binder, const tc_syntax *at, const tc_expr *value)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    if (value && value->type.domain == TC_DOMAIN_VECTOR)
        return tc_expr_binary(maker, "array_to_string", value, tc_expr_untyped(maker, " "));
    if (!value || !names_object(value->type))
        return value;
    const tc_expr *text = convert(binder, at, value, value->type.domain, "out");
    return value->type.id == TC_TYPE_ARRAY
               ? tc_expr_cast(maker, text, tc_array_type(TC_TYPE(STRING)))
               : text;
}

const tc_expr *tc_bind_cast(tc_binder *binder, const tc_syntax *at, const tc_expr *value,
                            tc_type type)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    if (!value)
        return NULL;
    const bool is_text = value->type.id == TC_TYPE_STRING || tc_expr_is_open(value);
    if (is_text && names_object(type) && type.id != TC_TYPE_ARRAY)
        return convert(binder, at, value, type.domain, "in");
    if (is_text && type.domain == TC_DOMAIN_VECTOR)
        value = tc_expr_binary(maker, "string_to_array", value, tc_expr_untyped(maker, " "));
    else if (type.id == TC_TYPE_STRING ||
             (type.element == TC_TYPE_STRING && names_object(value->type)))
        value = show(binder, at, value);
    if (value && type.id == TC_TYPE_INT64 && type.domain && !value->type.domain) {
        value = tc_expr_cast(maker, value, type);
        value = tc_expr_call(maker, "AS OID", &value, 1);
    }
    return tc_expr_cast(maker, value, type);
}

const tc_plan *tc_bind_shown(tc_binder *binder, const tc_syntax *at, const tc_plan *plan)
{
    bool changes = false;
    for (size_t i = 0; plan && i < plan->schema.count; i++)
        changes |= plan->schema.fields[i].type.domain >= TC_DOMAIN_VECTOR;
    if (!changes)
        return plan;
    const tc_expr_maker maker = tc_maker_at(binder, at);
    const tc_expr **columns = tc_plan_columns(maker, &plan->schema);
    for (size_t i = 0; columns && i < plan->schema.count; i++)
        if (!(columns[i] = show(binder, at, columns[i])))
            return NULL;
    return tc_plan_project(maker, plan, plan->schema.fields, columns, plan->schema.count);
}

static bool is_one_of(const tc_syntax *node, const char *const *names)
{
    while (node->text && *names && strcasecmp(node->text, *names) != 0)
        names++;
    return node->text && *names;
}

#define IS_ONE_OF(node, ...) is_one_of(node, (const char *const[]){__VA_ARGS__, NULL})

static const tc_expr *add(tc_binder *binder, const tc_syntax *at, const tc_expr *value,
                          const char *number)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    return tc_expr_binary(maker, "+", value, tc_expr_number(maker, number));
}

tc_status tc_bind_domain_operands(tc_binder *binder, const tc_syntax *node,
                                  const tc_expr **operands)
{
    const size_t count = node->operands.count;
    tc_type reference = {0};
    for (size_t i = 0; i < count; i++)
        reference = operands[i]->type.domain >= TC_DOMAIN_VECTOR ? operands[i]->type : reference;
    if (!reference.domain)
        return TC_OK;
    const bool prints =
        IS_ONE_OF(node, "||", "concat", "concat_ws", "array_to_string", "quote_literal");
    const bool compares =
        node->kind == TC_SYNTAX_IN || IS_ONE_OF(node, "=", "<>", "IS DISTINCT FROM");
    for (size_t i = 0; i < count; i++) {
        if (prints && names_object(operands[i]->type))
            operands[i] = show(binder, node, operands[i]);
        else if (compares && tc_expr_is_open(operands[i]))
            operands[i] = tc_bind_cast(binder, node, operands[i], reference);
        else if (operands[0]->type.domain == TC_DOMAIN_VECTOR &&
                 ((i == 1 && IS_ONE_OF(node, "[]")) || (i == 2 && IS_ONE_OF(node, TC_SUBSCRIPTS))))
            operands[i] = add(binder, node, operands[i], i == 1 ? "1" : "-1");
        if (!operands[i])
            return binder->err->status;
    }
    return TC_OK;
}

const tc_expr *tc_bind_domain_result(tc_binder *binder, const tc_syntax *node,
                                     const tc_expr *const *operands, const tc_expr *result)
{
    return result && node->operands.count > 0 && operands[0]->type.domain == TC_DOMAIN_VECTOR &&
                   IS_ONE_OF(node, "array_lower", "array_upper")
               ? add(binder, node, result, "-1")
               : result;
}
