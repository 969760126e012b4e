#include "functions/scalar/modifier.h"

#include "functions/rowwise.h"

/* The arguments are the value, the limit and the column's name. The variant is the modifier's kind.
 */
TC_ROWWISE(fit)
{
    const tc_type type = call->expr->type;
    const tc_type_modifier modifier = {(tc_modifier_kind)call->variant,
                                       (uint32_t)TC_ARGUMENT(call, 1, int64_t, row)};
    if (!tc_modifier_suits(modifier, type))
        return tc_fail_range(type, err);
    void *cell = tc_cell_result(call, row);
    if (type.id == TC_TYPE_STRING)
        *(tc_string *)cell = TC_ARGUMENT(call, 0, tc_string, row);
    else
        *(int64_t *)cell = TC_ARGUMENT(call, 0, int64_t, row);
    if (tc_modifier_apply(modifier, type, cell, err) == TC_OK)
        return TC_OK;
    const tc_string_view column = tc_text_argument(call, 2, row);
    if (column.length > 0)
        tc_error_wrap(err, "column \"%.*s\"", tc_string_view_shown(column), column.bytes);
    return TC_ERR_DATA;
}

TC_ROWWISE(check_oid)
{
    const int64_t value = TC_RESULT(call, int64_t, row) = TC_ARGUMENT(call, 0, int64_t, row);
    return value >= 0 && value <= UINT32_MAX
               ? TC_OK
               : tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                            "oid out of range");
}

#define FIT(name, kind)                                                                    \
    {                                                                                      \
        name, TC_ANY_SAME, {TC_ANY_SAME, TC_TYPE_INT64, TC_TYPE_STRING}, TC_CAN_FAIL, fit, \
            .variant = (kind)                                                              \
    }

/* The first are in the order of the kinds. */
const tc_function tc_modifier_functions[] = {
    FIT("AS VARCHAR", TC_MODIFIER_VARCHAR),
    FIT("AS CHAR", TC_MODIFIER_CHAR),
    FIT("ROUNDED", TC_MODIFIER_PRECISION),
    {"AS OID", TC_TYPE_INT64, {TC_TYPE_INT64}, TC_CAN_FAIL, .kernel = check_oid},
    {0},
};

static const tc_expr *limit_of(tc_expr_maker maker, tc_type_modifier modifier)
{
    return tc_expr_constant(maker, &(tc_value){TC_TYPE(INT64), .as.int64 = modifier.limit});
}

const tc_expr *tc_expr_fit(tc_expr_maker maker, const tc_expr *value, tc_type_modifier modifier,
                           const char *column)
{
    if (!value || modifier.kind == TC_MODIFIER_NONE)
        return value;
    const tc_value name = {TC_TYPE(STRING), .as.string = tc_string_borrow(column, strlen(column))};
    const tc_expr *arguments[] = {value, limit_of(maker, modifier), tc_expr_constant(maker, &name)};
    return tc_expr_call(maker, tc_modifier_functions[modifier.kind - 1].name, arguments,
                        TC_COUNT(arguments));
}

const tc_expr *tc_expr_cut(tc_expr_maker maker, const tc_expr *value, tc_type_modifier modifier)
{
    if (modifier.kind != TC_MODIFIER_VARCHAR && modifier.kind != TC_MODIFIER_CHAR)
        return tc_expr_fit(maker, value, modifier, "");
    const tc_expr *start = tc_expr_binary(maker, "left", value, limit_of(maker, modifier));
    return modifier.kind == TC_MODIFIER_CHAR ? tc_expr_call(maker, "rtrim", &start, 1) : start;
}
