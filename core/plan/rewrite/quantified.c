#include "plan/rewrite/quantified.h"

#include "plan/rewrite/correlated_subquery.h"
#include "plan/rewrite/reshape.h"

/* The first pair that is not equal decides. */
static const tc_expr *compare_in_order(tc_expr_maker maker, const char *comparison,
                                       tc_row_value left, tc_row_value right)
{
    size_t i = left.count - 1;
    const tc_expr *result = tc_expr_binary(maker, comparison, left.values[i], right.values[i]);
    while (result && i-- > 0) {
        const tc_expr *a = left.values[i], *b = right.values[i];
        const tc_expr *decides = tc_expr_binary(maker, comparison[0] == '<' ? "<" : ">", a, b);
        const tc_expr *ties = decides ? tc_expr_binary(maker, "=", a, b) : NULL;
        result = tc_expr_logic(maker, TC_EXPR_OR, decides,
                               tc_expr_logic(maker, TC_EXPR_AND, ties, result));
    }
    return result;
}

const tc_expr *tc_expr_compare_rows(tc_expr_maker maker, const char *comparison, tc_row_value left,
                                    tc_row_value right)
{
    if (strchr("<>", comparison[0]) && strcmp(comparison, "<>") != 0)
        return compare_in_order(maker, comparison, left, right);
    const tc_expr **pairs = tc_new_array(maker, left.count, const tc_expr *);
    for (size_t i = 0; i < left.count; i++)
        if (!pairs ||
            !(pairs[i] = tc_expr_binary(maker, comparison, left.values[i], right.values[i])))
            return NULL;
    return tc_expr_form(maker, comparison[0] == '=' ? TC_EXPR_AND : TC_EXPR_OR, pairs, left.count);
}

const tc_plan *tc_plan_for_exists(tc_expr_maker maker, const tc_plan *plan)
{
    return plan ? tc_plan_arrange(maker, tc_plan_mark_rows(maker, plan),
                                  &(tc_column_range){plan->schema.count, 1}, 1)
                : NULL;
}

static const tc_expr *exists(tc_expr_maker maker, const tc_plan *plan, const tc_expr *condition,
                             const tc_captures *captures)
{
    plan = tc_plan_for_exists(maker, tc_plan_filter(maker, plan, condition));
    return tc_expr_test(maker, "IS TRUE",
                        tc_expr_subquery(maker, "subquery", TC_JOIN_FIRST, plan, captures));
}

static const tc_expr *has_null(tc_expr_maker maker, tc_row_value row)
{
    const tc_expr **tests = tc_new_array(maker, row.count, const tc_expr *);
    for (size_t i = 0; tests && i < row.count; i++)
        tests[i] = tc_expr_test(maker, "IS NULL", row.values[i]);
    return tests ? tc_expr_form(maker, TC_EXPR_OR, tests, row.count) : NULL;
}

/* The result is TRUE if a comparison is, and else NULL if a comparison is. That takes a NULL on one
 * side or the other, and asking for each side apart spares all other pairs of rows. */
const tc_expr *tc_expr_compare_any(tc_expr_maker maker, const char *comparison, tc_row_value row,
                                   const tc_plan *plan, tc_captures *captures)
{
    const tc_expr **references = tc_new_array(maker, row.count, const tc_expr *);
    for (size_t i = 0; i < row.count; i++)
        if (!references || !(references[i] = tc_capture(maker, captures, row.values[i], "value")))
            return NULL;
    const tc_row_value outer = {references, row.count};
    const tc_row_value inner = {tc_plan_columns(maker, &plan->schema), row.count};
    const tc_expr *holds =
        inner.values ? tc_expr_compare_rows(maker, comparison, outer, inner) : NULL;
    const tc_expr *is_true = exists(maker, plan, holds, captures);
    if (!is_true)
        return NULL;
    const tc_expr *is_unknown =
        row.count == 1 ? tc_expr_boolean(maker, true) : tc_expr_test(maker, "IS NULL", holds);
    const tc_expr *by_outer_null =
        row.count == 1
            ? tc_expr_logic(maker, TC_EXPR_AND, has_null(maker, row),
                            exists(maker, plan, is_unknown, captures))
            : exists(maker, plan,
                     tc_expr_logic(maker, TC_EXPR_AND, has_null(maker, outer), is_unknown),
                     captures);
    const tc_expr *by_inner_null =
        exists(maker, plan, tc_expr_logic(maker, TC_EXPR_AND, has_null(maker, inner), is_unknown),
               captures);
    const tc_expr *null = tc_expr_null(maker, TC_TYPE(BOOLEAN));
    return tc_expr_logic(
        maker, TC_EXPR_OR, is_true,
        tc_expr_logic(maker, TC_EXPR_AND,
                      tc_expr_logic(maker, TC_EXPR_OR, by_outer_null, by_inner_null), null));
}
