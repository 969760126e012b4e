#include "stream/rollups/key_filter.h"

#include "plan/join.h"

/* A column with more values is only held within their range. */
#define MOST_LISTED_VALUES 64

typedef struct {
    tc_value least, greatest, listed[MOST_LISTED_VALUES];
    size_t count; /* above MOST_LISTED_VALUES if the list is not whole */
    bool has_null;
} value_set;

static void add_value(value_set *set, tc_value value)
{
    const tc_type_info *type = tc_type_of(value.type);
    if (set->count == 0 || type->compare(&value.as, &set->least.as) < 0)
        set->least = value;
    if (set->count == 0 || type->compare(&value.as, &set->greatest.as) > 0)
        set->greatest = value;
    if (set->count > MOST_LISTED_VALUES)
        return;
    for (size_t i = 0; i < set->count; i++)
        if (type->compare(&value.as, &set->listed[i].as) == 0)
            return;
    if (set->count < MOST_LISTED_VALUES)
        set->listed[set->count] = value;
    set->count++;
}

static const tc_expr *test_values(tc_expr_maker maker, const tc_expr *column, const value_set *set)
{
    const tc_expr *parts[1 + MOST_LISTED_VALUES] = {column};
    if (set->count > MOST_LISTED_VALUES) {
        parts[0] = tc_expr_binary(maker, ">=", column, tc_expr_constant(maker, &set->least));
        parts[1] = tc_expr_binary(maker, "<=", column, tc_expr_constant(maker, &set->greatest));
        return tc_expr_form(maker, TC_EXPR_AND, parts, 2);
    }
    for (size_t i = 0; i < set->count; i++)
        parts[1 + i] = tc_expr_constant(maker, &set->listed[i]);
    return tc_expr_form(maker, TC_EXPR_IN, parts, 1 + set->count);
}

static const tc_expr *test_column(tc_expr_maker maker, const tc_batch *keys, uint32_t index)
{
    const tc_expr *column = tc_expr_column(maker, index, keys->columns[index].type);
    value_set set = {0};
    for (size_t row = 0; row < keys->rows; row++) {
        const tc_value value = tc_value_at(&keys->columns[index], row);
        set.has_null |= value.is_null;
        if (!value.is_null)
            add_value(&set, value);
    }
    if (!set.has_null)
        return test_values(maker, column, &set);
    const tc_expr *is_null = tc_expr_call(maker, "IS NULL", &column, 1);
    if (set.count == 0)
        return is_null;
    return tc_expr_form(maker, TC_EXPR_OR,
                        (const tc_expr *[]){is_null, test_values(maker, column, &set)}, 2);
}

/* For these, SQL's comparisons agree with grouping, and zone maps can use them. */
static bool is_filtered(tc_type type)
{
    const tc_family family = tc_type_of(type)->family;
    return family == TC_FAMILY_INTEGER || family == TC_FAMILY_TIME || family == TC_FAMILY_STRING ||
           family == TC_FAMILY_DECIMAL || family == TC_FAMILY_IDENTIFIER;
}

const tc_expr *tc_key_filter(tc_bind_context *binding, const tc_batch *keys)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    tc_conjuncts tests = {tc_bind_context_array(binding, keys->width, const tc_expr *), 0};
    if (!tests.items)
        return NULL;
    for (uint32_t i = 0; i < keys->width; i++)
        if (is_filtered(keys->columns[i].type) &&
            !(tests.items[tests.count++] = test_column(maker, keys, i)))
            return NULL;
    return tc_conjuncts_join(maker, tests);
}
