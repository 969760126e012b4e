/* For kernels that work a row at a time. */
#pragma once
#include "base/text/utf8.h"
#include "functions/expr/expr.h"

/* Defines the kernel `name` from the body that follows, which computes one row that is wanted. */
#define TC_ROWWISE(name)                                                                \
    static inline tc_status name##_row(const tc_call *call, size_t row, tc_error *err); \
    static tc_status name(const tc_call *given, tc_error *err)                          \
    {                                                                                   \
        const tc_call call = *given; /* which no store can alias */                     \
        for (size_t row = 0; row < call.rows; row++)                                    \
            if (!call.skip[row])                                                        \
                TC_TRY(name##_row(&call, row, err));                                    \
        return TC_OK;                                                                   \
    }                                                                                   \
    static inline tc_status name##_row(const tc_call *call, size_t row,                 \
                                       __attribute__((unused)) tc_error *err)

#define TC_RESULT(call, type, row) (((type *)(call)->out)[row])

/* An argument and the result, of any type. */
static inline const void *tc_cell_argument(const tc_call *call, size_t index, size_t row)
{
    return tc_vector_at(&call->operands[index].vector, row & call->operands[index].row_mask);
}

static inline void *tc_cell_result(const tc_call *call, size_t row)
{
    return (char *)call->out + row * tc_type_of(call->expr->type)->width;
}

/* An argument of any integer type, or a BOOLEAN. */
static inline int64_t tc_integer_argument(const tc_call *call, size_t index, size_t row)
{
    switch (call->operands[index].vector.type.id) {
    case TC_TYPE_INT64:
        return TC_ARGUMENT(call, index, int64_t, row);
    case TC_TYPE_INT32:
        return TC_ARGUMENT(call, index, int32_t, row);
    case TC_TYPE_INT16:
        return TC_ARGUMENT(call, index, int16_t, row);
    default:
        return TC_ARGUMENT(call, index, int8_t, row);
    }
}

/* Stores a result of any integer type, or fails if it does not fit. */
static inline tc_status tc_integer_result(const tc_call *call, size_t row, int64_t value,
                                          tc_error *err)
{
    bool fits = true;
    switch (call->expr->type.id) {
    case TC_TYPE_INT64:
        TC_RESULT(call, int64_t, row) = value;
        break;
    case TC_TYPE_INT32:
        fits = (TC_RESULT(call, int32_t, row) = (int32_t)value) == value;
        break;
    case TC_TYPE_INT16:
        fits = (TC_RESULT(call, int16_t, row) = (int16_t)value) == value;
        break;
    default:
        fits = (TC_RESULT(call, int8_t, row) = (int8_t)value) == value;
    }
    return fits ? TC_OK : tc_fail_range(call->expr->type, err);
}

static inline double tc_float_argument(const tc_call *call, size_t index, size_t row)
{
    return call->operands[index].vector.type.id == TC_TYPE_DOUBLE
               ? TC_ARGUMENT(call, index, double, row)
               : TC_ARGUMENT(call, index, float, row);
}

/* Stores a REAL or a DOUBLE, and returns it as it was rounded. */
static inline double tc_float_result(const tc_call *call, size_t row, double value)
{
    if (call->expr->type.id == TC_TYPE_DOUBLE)
        return TC_RESULT(call, double, row) = value;
    return TC_RESULT(call, float, row) = (float)value;
}

/* A string's bytes, which for a short one lie in the operand. */
typedef struct {
    const char *bytes;
    size_t length;
} tc_string_view;

static inline tc_string_view tc_text_argument(const tc_call *call, size_t index, size_t row)
{
    const tc_string *string = &TC_ARGUMENT(call, index, tc_string, row);
    return (tc_string_view){tc_string_bytes(string), tc_string_length(string)};
}

/* How much of it an error shows, for "%.*s". */
static inline int tc_string_view_shown(tc_string_view text)
{
    return (int)tc_utf8_prefix(text.bytes, text.length, 80);
}

/* Copies it with a NUL. False if it holds one, or does not fit. */
static inline bool tc_string_view_copy(tc_string_view text, char *out, size_t size)
{
    if (text.length >= size || memchr(text.bytes, 0, text.length))
        return false;
    memcpy(out, text.bytes, text.length);
    out[text.length] = '\0';
    return true;
}

/* A `result_type` for functions that give STRING[]. */
tc_status tc_result_is_text_array(const tc_expr *const *arguments, tc_type *out, tc_error *err);
