/* Making arrays, reading them and searching them. Subscripts start at 1. */
#include "data/types/array.h"
#include "functions/expr/coerce.h"
#include "functions/rowwise.h"
#include "functions/scalar/casts.h"
#include "functions/scalar/compare.h"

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

/* As in PostgreSQL, an empty array has no dimensions at all. A variant of 1 is array_lower. */
TC_ROWWISE(array_length)
{
    const size_t count = array_argument(call, row).count;
    TC_RESULT(call, int32_t, row) = call->variant ? 1 : (int32_t)count;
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

static bool is_null_argument(const tc_call *call, size_t index, size_t row)
{
    return tc_vector_is_null(&call->operands[index].vector, row & call->operands[index].row_mask);
}

/* Makes the row's result from the first `count` elements, and frees them. */
static tc_status finish_array(const tc_call *call, size_t row, tc_vector elements, size_t count,
                              tc_error *err)
{
    const tc_status status =
        tc_array_make(&elements, count, call->strings, tc_cell_result(call, row), err);
    tc_free(elements.values);
    return status;
}

/* Whether the element is the second argument. A NULL matches only NULL. */
static bool is_sought(const tc_call *call, size_t row, const void *element, bool is_null)
{
    if (is_null || is_null_argument(call, 1, row))
        return is_null && is_null_argument(call, 1, row);
    return tc_compare_values(call->operands[1].vector.type, element,
                             tc_cell_argument(call, 1, row)) == 0;
}

/* The subscript of the first such element; else 0. */
static size_t search(const tc_call *call, size_t row, bool *has_nulls)
{
    const tc_array array = array_argument(call, row);
    for (size_t i = 0; i < array.count; i++) {
        _Alignas(16) char element[TC_WIDEST_VALUE];
        const bool is_null = !tc_array_get(&array, i, element);
        *has_nulls |= is_null;
        if (is_sought(call, row, element, is_null))
            return i + 1;
    }
    return 0;
}

TC_ROWWISE(array_position)
{
    TC_RESULT(call, int32_t, row) = (int32_t)search(call, row, &(bool){false});
    call->skip[row] = TC_RESULT(call, int32_t, row) == 0;
    return TC_OK;
}

/* As a chain of = and OR, which is FALSE where it has no links. */
TC_ROWWISE(equals_any)
{
    const bool is_unknown = is_null_argument(call, 1, row);
    bool has_nulls = is_unknown && array_argument(call, row).count > 0;
    const bool is_found = !is_unknown && search(call, row, &has_nulls) > 0;
    TC_RESULT(call, uint8_t, row) = is_found;
    call->skip[row] = !is_found && (has_nulls || is_null_argument(call, 0, row));
    return TC_OK;
}

TC_ROWWISE(array_remove)
{
    const tc_array array = array_argument(call, row);
    tc_vector kept;
    size_t count = 0;
    if ((call->skip[row] = is_null_argument(call, 0, row)))
        return TC_OK;
    TC_TRY(make_room(call, tc_element_type(call->expr->type), array.count, &kept, err));
    for (size_t i = 0; i < array.count; i++) {
        kept.nulls[count] = !tc_array_get(&array, i, tc_vector_at(&kept, count));
        count += !is_sought(call, row, tc_vector_at(&kept, count), kept.nulls[count]);
    }
    return finish_array(call, row, kept, count, err);
}

/* The binder gives both arguments of these a common type (plan/bind/call/any_array.h). */
static tc_status check_sought(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    if (out->id == TC_TYPE_NULL)
        *out = arguments[0]->type;
    return tc_type_equal(tc_element_type(arguments[0]->type), arguments[1]->type)
               ? TC_OK
               : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                            "%s cannot be an element of %s", tc_type_name(arguments[1]->type),
                            tc_type_name(arguments[0]->type));
}

/* A NULL counts as empty, unless both are. */
TC_ROWWISE(concatenate)
{
    const tc_type type = call->expr->type;
    const tc_array parts[] = {array_argument(call, row),
                              tc_array_open(type, tc_cell_argument(call, 1, row))};
    tc_vector all;
    size_t count = 0;
    if ((call->skip[row] = is_null_argument(call, 0, row) && is_null_argument(call, 1, row)))
        return TC_OK;
    TC_TRY(make_room(call, tc_element_type(type), parts[0].count + parts[1].count, &all, err));
    for (size_t part = 0; part < TC_COUNT(parts); part++)
        for (size_t i = 0; i < parts[part].count; i++, count++)
            all.nulls[count] = !tc_array_get(&parts[part], i, tc_vector_at(&all, count));
    return finish_array(call, row, all, count, err);
}

static tc_status check_alike(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    *out = arguments[0]->type;
    out->domain = TC_DOMAIN_NONE;
    return tc_type_equal(*out, arguments[1]->type)
               ? TC_OK
               : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                            "the operator || does not take %s and %s", tc_type_name(*out),
                            tc_type_name(arguments[1]->type));
}

TC_ROWWISE(subscripts)
{
    const size_t count =
        TC_ARGUMENT(call, 1, int64_t, row) == 1 ? array_argument(call, row).count : 0;
    const uint32_t first = call->expr->argument_count > 2 ? TC_ARGUMENT(call, 2, uint32_t, row) : 1;
    tc_vector numbers;
    TC_TRY(make_room(call, TC_TYPE(INT32), count, &numbers, err));
    for (size_t i = 0; i < count; i++)
        ((uint32_t *)numbers.values)[i] = first + (uint32_t)i;
    return finish_array(call, row, numbers, count, err);
}

/* Counts the pieces, and writes them if there is room. A NULL separator parts the characters. */
static size_t find_pieces(const tc_call *call, size_t row, tc_string *out)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    const tc_string_view separator = tc_text_argument(call, 1, row);
    const char *end = text.bytes + text.length;
    size_t count = 0;
    for (const char *at = text.length ? text.bytes : NULL; at; count++) {
        const char *next = separator.length
                               ? memmem(at, (size_t)(end - at), separator.bytes, separator.length)
                               : NULL;
        if (is_null_argument(call, 1, row)) {
            for (next = at + 1; next < end && (*next & 0xC0) == 0x80;)
                next++;
            next = next < end ? next : NULL;
        }
        if (out)
            out[count] = tc_string_borrow(at, (size_t)((next ? next : end) - at));
        at = next ? next + separator.length : NULL;
    }
    return count;
}

TC_ROWWISE(split)
{
    tc_vector pieces;
    if ((call->skip[row] = is_null_argument(call, 0, row)))
        return TC_OK;
    TC_TRY(make_room(call, TC_TYPE(STRING), find_pieces(call, row, NULL), &pieces, err));
    return finish_array(call, row, pieces, find_pieces(call, row, pieces.values), err);
}

static tc_status array_of_integers(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)arguments;
    (void)err;
    *out = tc_array_type(TC_TYPE(INT32));
    return TC_OK;
}

tc_status tc_result_is_text_array(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)arguments, (void)err;
    *out = tc_array_type(TC_TYPE(STRING));
    return TC_OK;
}

#define SEARCH(name, result, function)                                      \
    {                                                                       \
        name, result, {TC_ANY_ARRAY, TC_ANY_TYPE}, TC_SEES_NULLS, function, \
            .result_type = check_sought                                     \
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
    {"array_upper", TC_TYPE_INT32, {TC_ANY_ARRAY, TC_TYPE_INT64}, .kernel = array_length},
    {"array_lower", TC_TYPE_INT32, {TC_ANY_ARRAY, TC_TYPE_INT64}, 0, array_length, .variant = 1},
    SEARCH(TC_EQUALS_ANY, TC_TYPE_BOOLEAN, equals_any),
    SEARCH("array_position", TC_TYPE_INT32, array_position),
    SEARCH("array_remove", 0, array_remove),
    {"||", 0, {TC_ANY_ARRAY, TC_ANY_ARRAY}, TC_SEES_NULLS, concatenate, .result_type = check_alike},
    {TC_SUBSCRIPTS,
     0,
     {TC_ANY_ARRAY, TC_TYPE_INT64},
     0,
     subscripts,
     .result_type = array_of_integers},
    {TC_SUBSCRIPTS,
     0,
     {TC_ANY_ARRAY, TC_TYPE_INT64, TC_TYPE_INT32},
     0,
     subscripts,
     .result_type = array_of_integers},
    {"string_to_array",
     0,
     {TC_TYPE_STRING, TC_TYPE_STRING},
     TC_SEES_NULLS,
     split,
     .result_type = tc_result_is_text_array},
    {"array_to_string", TC_TYPE_STRING, {TC_ANY_ARRAY, TC_TYPE_STRING}, .kernel = join_elements},
    {0},
};
