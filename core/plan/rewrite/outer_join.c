#include "plan/rewrite/outer_join.h"

#include "plan/rewrite/reshape.h"

/* The condition over the right columns and then the left ones. */
static const tc_expr *swap_sides(tc_expr_maker maker, const tc_schema *left, const tc_schema *right,
                                 const tc_expr *condition)
{
    const size_t count = left->count + right->count;
    const tc_expr **columns = tc_new_array(maker, count, const tc_expr *);
    if (!columns)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const tc_field *field =
            i < left->count ? &left->fields[i] : &right->fields[i - left->count];
        columns[i] = tc_expr_column(maker, (uint32_t)((i + right->count) % count), field->type);
    }
    return tc_expr_substitute(maker, condition, columns);
}

const tc_plan *tc_plan_right_join(tc_expr_maker maker, const tc_plan *left, const tc_plan *right,
                                  const tc_expr *condition)
{
    const tc_expr *swapped = swap_sides(maker, &left->schema, &right->schema, condition);
    return tc_plan_rotate(maker, tc_plan_join(maker, TC_JOIN_LEFT, right, left, swapped),
                          right->schema.count);
}

static const tc_plan *unmatched_right_rows(tc_expr_maker maker, const tc_plan *left,
                                           const tc_plan *right, const tc_expr *condition)
{
    const size_t width = right->schema.count;
    const tc_plan *plan = tc_plan_join(maker, TC_JOIN_FIRST, right, tc_plan_mark_rows(maker, left),
                                       swap_sides(maker, &left->schema, &right->schema, condition));
    const tc_expr *found =
        tc_expr_column(maker, (uint32_t)(width + left->schema.count), TC_TYPE(BOOLEAN));
    plan = tc_plan_filter(maker, plan, tc_expr_test(maker, "IS NULL", found));
    plan = tc_plan_arrange(maker, plan, &(tc_column_range){0, width}, 1);
    return tc_plan_rotate(maker, tc_plan_append_nulls(maker, plan, &left->schema), width);
}

const tc_plan *tc_plan_full_join(tc_expr_maker maker, const tc_plan *left, const tc_plan *right,
                                 const tc_expr *condition)
{
    const tc_plan **parts = tc_new_array(maker, 2, const tc_plan *);
    if (!parts || !(parts[0] = tc_plan_join(maker, TC_JOIN_LEFT, left, right, condition)))
        return NULL;
    parts[1] = unmatched_right_rows(maker, left, right, condition);
    return tc_plan_union(maker, parts, 2);
}
