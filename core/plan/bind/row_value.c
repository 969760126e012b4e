/* Binds comparisons of row values, such as (a, b) < (1, 2), as conditions on their parts. */
#include <strings.h>

#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "plan/rewrite/reshape.h"

static bool is_row(const tc_binder *binder, const tc_syntax *node)
{
    return node->kind == TC_SYNTAX_ROW ||
           (node->kind == TC_SYNTAX_CALL && node->operands.count > 0 &&
            strcasecmp(node->text, "row") == 0 && !node->call.is_distinct && !node->call.filter &&
            !tc_bind_find_declared(binder, TC_DECLARED_FUNCTION, node->text));
}

tc_row_value tc_bind_row_value(tc_binder *binder, const tc_scope *scope, const tc_syntax *node)
{
    const bool has_parts = is_row(binder, node);
    const size_t count = has_parts ? node->operands.count : 1;
    const tc_expr **values = tc_bind_array(binder, count, const tc_expr *);
    const tc_syntax *part = has_parts ? node->operands.first : node;
    for (size_t i = 0; values && i < count; i++, part = part->next)
        if (!(values[i] = tc_bind_expression(binder, scope, part)))
            values = NULL;
    return (tc_row_value){values, count};
}

bool tc_bind_compares_rows(const tc_binder *binder, const tc_syntax *node)
{
    static const char *const comparisons[] = {"=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"};
    bool compares = node->kind == TC_SYNTAX_IN || node->kind == TC_SYNTAX_BETWEEN;
    for (size_t i = 0; i < TC_COUNT(comparisons); i++)
        compares |= tc_syntax_is_operator(node, comparisons[i]);
    return compares && is_row(binder, node->operands.first);
}

static const tc_expr *compare_with(tc_binder *binder, const tc_scope *scope, tc_row_value left,
                                   const char *comparison, const tc_syntax *node)
{
    tc_row_value right = {NULL, left.count};
    if (node->kind == TC_SYNTAX_QUERY)
        right.values = tc_bind_row_query(binder, scope, node, left.count);
    else
        right = tc_bind_row_value(binder, scope, node);
    if (!right.values)
        return NULL;
    if (right.count != left.count)
        return tc_refuse_as(binder, node, TC_SQLSTATE_SYNTAX_ERROR,
                            "a row of %zu values is compared with one of %zu", left.count,
                            right.count);
    const tc_expr *result =
        tc_expr_compare_rows(tc_maker_at(binder, node), comparison, left, right);
    binder->blames_types = !result;
    return result;
}

const tc_expr *tc_bind_row_comparison(tc_binder *binder, const tc_scope *scope,
                                      const tc_syntax *node)
{
    const tc_row_value left = tc_bind_row_value(binder, scope, node->operands.first);
    const tc_expr **tests =
        left.values ? tc_bind_array(binder, node->operands.count, const tc_expr *) : NULL;
    if (!tests)
        return NULL;
    size_t count = 0;
    for (const tc_syntax *right = node->operands.first->next; right; right = right->next) {
        const char *comparison = node->kind == TC_SYNTAX_OPERATOR ? node->text
                                 : node->kind == TC_SYNTAX_IN     ? "="
                                 : count == 0                     ? ">="
                                                                  : "<=";
        if (!(tests[count++] = compare_with(binder, scope, left, comparison, right)))
            return NULL;
    }
    return tc_expr_form(tc_maker_at(binder, node),
                        node->kind == TC_SYNTAX_IN ? TC_EXPR_OR : TC_EXPR_AND, tests, count);
}
