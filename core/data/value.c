#include "data/value.h"

tc_value tc_value_at(const tc_vector *vector, size_t row)
{
    tc_value value;
    memset(&value, 0, sizeof value);
    value.type = vector->type;
    value.is_null = tc_vector_is_null(vector, row);
    memcpy(&value.as, tc_vector_at(vector, row), tc_type_of(vector->type)->width);
    return value;
}

tc_vector tc_value_vector(const tc_value *value)
{
    return (tc_vector){value->type, (void *)&value->as,
                       value->is_null ? (uint8_t *)&value->is_null : NULL};
}

int64_t tc_value_integer(const tc_value *value)
{
    return tc_integer_load(&value->as, tc_type_of(value->type)->width);
}

void tc_value_print(const tc_value *value, const tc_zone *zone, tc_buffer *out)
{
    if (value->is_null)
        tc_buffer_add(out, "NULL");
    else
        tc_type_print(value->type, &value->as, zone, out);
}
