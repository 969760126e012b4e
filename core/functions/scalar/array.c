/* Making arrays, and reading them. Subscripts start at 1. */
#include "data/types/array.h"
#include "functions/expr/coerce.h"
#include "functions/rowwise.h"
#include "functions/scalar/casts.h"

/* Room for `count` elements with their NULL flags. Free `values`. */
static tc_status make_room(const tc_call *call, tc_type type, size_t count, tc_vector *out,
                           tc_error *err)
{
    const size_t width = tc_type_of(type)->width;
    uint8_t *room = tc_alloc_zeroed(call->strings->memory, count, width + 1, err);
    *out = (tc_vector){type, room, room ? room + count * width : NULL};
    return room ? TC_OK : TC_ERR_MEMORY;
}

static tc_status construct(const tc_call *call, tc_error *err)
{
    const size_t count = call->expr->argument_count;
    tc_vector elements;
    tc_status status = make_room(call, tc_element_type(call->expr->type), count, &elements, err);
    for (size_t row = 0; row < call->rows && status == TC_OK; row++) {
        if (call->skip[row])
            continue;
        for (size_t i = 0; i < count; i++) {
            const tc_operand *operand = &call->operands[i];
            elements.nulls[i] = tc_vector_is_null(&operand->vector, row & operand->row_mask);
            memcpy(tc_vector_at(&elements, i), tc_cell_argument(call, i, row),
                   tc_type_of(operand->vector.type)->width);
        }
        status = tc_array_make(&elements, count, call->strings, tc_cell_result(call, row), err);
    }
    tc_free(elements.values);
    return status;
}

static tc_status constructed_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    if (arguments[0]->type.id == TC_TYPE_ARRAY)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "arrays have only one dimension");
    *out =
        tc_array_type(arguments[0]->type.id == TC_TYPE_NULL ? TC_TYPE(STRING) : arguments[0]->type);
    return TC_OK;
}

static tc_array array_argument(const tc_call *call, size_t row)
{
    return tc_array_open(call->operands[0].vector.type, tc_cell_argument(call, 0, row));
}

TC_ROWWISE(subscript)
{
    const tc_array array = array_argument(call, row);
    const uint64_t index = (uint64_t)TC_ARGUMENT(call, 1, int64_t, row) - 1;
    call->skip[row] =
        index >= array.count || !tc_array_get(&array, index, tc_cell_result(call, row));
    return TC_OK;
}

static tc_status element_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)err;
    *out = tc_element_type(arguments[0]->type);
    return TC_OK;
}

TC_ROWWISE(cardinality)
{
    TC_RESULT(call, int32_t, row) = (int32_t)array_argument(call, row).count;
    return TC_OK;
}

/* As in PostgreSQL, an empty array has no dimensions at all. */
TC_ROWWISE(array_length)
{
    const size_t count = array_argument(call, row).count;
    TC_RESULT(call, int32_t, row) = (int32_t)count;
    call->skip[row] = count == 0 || TC_ARGUMENT(call, 1, int64_t, row) != 1;
    return TC_OK;
}

/* Runs the elements' own cast on them, as if they were rows. */
static tc_status cast_elements(const tc_call *call, const tc_array *array, tc_vector from,
                               tc_vector to, tc_error *err)
{
    const tc_function *cast = tc_cast_find(from.type, to.type);
    const tc_expr expr = {.kind = TC_EXPR_CAST, .type = to.type};
    for (size_t i = 0; i < array->count; i++)
        to.nulls[i] = from.nulls[i] = !tc_array_get(array, i, tc_vector_at(&from, i));
    for (size_t first = 0; first < array->count; first += TC_KERNEL_ROWS) {
        const tc_operand operand = {tc_vector_from(&from, first), SIZE_MAX};
        const tc_call part = {.context = call->context,
                              .expr = &expr,
                              .variant = cast->variant,
                              .operands = &operand,
                              .rows = TC_MIN(array->count - first, TC_KERNEL_ROWS),
                              .skip = to.nulls + first,
                              .out = tc_vector_at(&to, first),
                              .strings = call->strings};
        TC_TRY(cast->kernel(&part, err));
    }
    for (size_t i = 0; i < array->count; i++)
        if (to.nulls[i])
            memset(tc_vector_at(&to, i), 0, tc_type_of(to.type)->width);
    return TC_OK;
}

TC_ROWWISE(array_to_array)
{
    const tc_array array = array_argument(call, row);
    tc_vector from, to = {0};
    tc_status status =
        make_room(call, tc_element_type(call->operands[0].vector.type), array.count, &from, err);
    if (status == TC_OK)
        status = make_room(call, tc_element_type(call->expr->type), array.count, &to, err);
    if (status == TC_OK)
        status = cast_elements(call, &array, from, to, err);
    if (status == TC_OK)
        status = tc_array_make(&to, array.count, call->strings, tc_cell_result(call, row), err);
    tc_free(from.values);
    tc_free(to.values);
    return status;
}

tc_status tc_cast_array_to_array(const tc_call *call, tc_error *err)
{
    return array_to_array(call, err);
}

/* NULLs are left out. */
TC_ROWWISE(join_elements)
{
    const tc_array array = array_argument(call, row);
    const tc_type type = tc_element_type(call->operands[0].vector.type);
    const tc_string_view separator = tc_text_argument(call, 1, row);
    tc_buffer text = {.memory = call->strings->memory};
    for (size_t i = 0, count = 0; i < array.count && text.length <= TC_MAX_VALUE_BYTES; i++) {
        _Alignas(16) char element[TC_WIDEST_VALUE];
        if (!tc_array_get(&array, i, element))
            continue;
        tc_buffer_append(&text, separator.bytes, count++ > 0 ? separator.length : 0);
        tc_type_print(type, element, call->context->zone, &text);
    }
    const tc_status status =
        tc_type_keep(TC_TYPE(STRING), &text, call->strings, tc_cell_result(call, row), err);
    tc_buffer_release(&text);
    return status;
}

const tc_function tc_array_functions[] = {
    {TC_ARRAY_CONSTRUCTOR,
     0,
     {TC_ANY_SAME},
     TC_SEES_NULLS | TC_VARIADIC,
     construct,
     .result_type = constructed_type},
    {"[]", 0, {TC_ANY_ARRAY, TC_TYPE_INT64}, 0, subscript, .result_type = element_type},
    {"cardinality", TC_TYPE_INT32, {TC_ANY_ARRAY}, .kernel = cardinality},
    {"array_length", TC_TYPE_INT32, {TC_ANY_ARRAY, TC_TYPE_INT64}, .kernel = array_length},
    {"array_to_string", TC_TYPE_STRING, {TC_ANY_ARRAY, TC_TYPE_STRING}, .kernel = join_elements},
    {0},
};
