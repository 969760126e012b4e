#include "functions/aggregate/state.h"

#define MORE 0x80

void tc_state_put_number(tc_buffer *out, uint64_t number)
{
    uint8_t *bytes = (uint8_t *)tc_buffer_reserve(out, 10);
    size_t length = 0;
    if (!bytes)
        return;
    for (; number >= MORE; number >>= 7)
        bytes[length++] = (uint8_t)(number | MORE);
    bytes[length++] = (uint8_t)number;
    tc_buffer_commit(out, length);
}

uint64_t tc_state_take_number(tc_state_reader *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; !in->failed && shift < 64 && in->at < in->end; shift += 7) {
        const uint8_t byte = *in->at++;
        number |= (uint64_t)(byte & ~MORE) << shift;
        if (byte < MORE && (shift < 63 || byte <= 1))
            return number;
    }
    in->failed = true;
    return 0;
}

const uint8_t *tc_state_take_bytes(tc_state_reader *in, uint64_t length)
{
    in->failed |= length > (size_t)(in->end - in->at);
    if (in->failed)
        return NULL;
    in->at += length;
    return in->at - length;
}

void tc_state_take_count(tc_state_reader *in, int64_t *count)
{
    int64_t total;
    in->failed |= __builtin_add_overflow(*count, tc_state_take_number(in), &total);
    if (!in->failed)
        *count = total;
}

void tc_state_put_value(tc_buffer *out, const tc_vector *vector, size_t row)
{
    if (tc_vector_is_null(vector, row)) {
        tc_state_put_number(out, 0);
        return;
    }
    const void *cell = tc_vector_at(vector, row);
    const bool is_variable = tc_type_is_variable(vector->type);
    const size_t length = is_variable ? tc_string_length(cell) : tc_type_of(vector->type)->width;
    tc_state_put_number(out, 1 + length);
    tc_buffer_append(out, is_variable ? tc_string_bytes(cell) : cell, length);
}

tc_value tc_state_take_value(tc_state_reader *in, tc_type type)
{
    tc_value value = {type, true, .as.bytes = {0}};
    const uint64_t code = tc_state_take_number(in), length = code - 1;
    const uint8_t *bytes = code > 0 ? tc_state_take_bytes(in, length) : NULL;
    if (!bytes)
        return value;
    const bool is_variable = tc_type_is_variable(type);
    in->failed = is_variable ? length > TC_MAX_VALUE_BYTES
                             : length != tc_type_of(type)->width || type.id == TC_TYPE_NULL ||
                                   (type.id == TC_TYPE_BOOLEAN && bytes[0] > 1);
    value.is_null = in->failed;
    if (!in->failed && is_variable)
        value.as.string = tc_string_borrow((const char *)bytes, length);
    else if (!in->failed)
        memcpy(&value.as, bytes, length);
    return value;
}
