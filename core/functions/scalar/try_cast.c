/* try_cast: a cast that gives NULL where it would fail. Its second argument is a NULL of the wanted
 * type. */
#include "functions/expr/coerce.h"
#include "functions/rowwise.h"

static tc_status wanted_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    *out = arguments[1]->type;
    return tc_cast_find(arguments[0]->type, *out)
               ? TC_OK
               : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_CANNOT_COERCE, "cannot cast %s to %s",
                            tc_type_name(arguments[0]->type), tc_type_name(*out));
}

static tc_status try_cast(const tc_call *call, tc_error *err)
{
    const tc_operand *given = call->operands;
    const tc_function *cast = tc_cast_find(given->vector.type, call->expr->type);
    for (size_t row = 0; row < call->rows; row++) {
        const tc_operand value = {tc_vector_from(&given->vector, row & given->row_mask), 0};
        if ((call->skip[row] |= tc_vector_is_null(&value.vector, 0)))
            continue;
        tc_call one = *call;
        one.variant = cast->variant;
        one.operands = &value;
        one.rows = 1;
        one.skip += row;
        one.out = tc_cell_result(call, row);
        tc_error failure;
        const tc_status status = cast->kernel(&one, &failure);
        if (status == TC_ERR_DATA) {
            call->skip[row] = true;
        } else if (status != TC_OK) {
            *err = failure;
            return status;
        }
    }
    return TC_OK;
}

const tc_function tc_try_cast_functions[] = {
    {TC_TRY_CAST,
     0,
     {TC_ANY_TYPE, TC_ANY_TYPE},
     TC_SEES_NULLS,
     try_cast,
     .result_type = wanted_type},
    {0},
};
