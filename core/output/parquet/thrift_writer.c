#include "output/parquet/thrift_writer.h"

#include <assert.h>
#include <string.h>

#define LONG_LIST 15

static void add_byte(tc_buffer *out, size_t byte)
{
    tc_buffer_append(out, &(uint8_t){(uint8_t)byte}, 1);
}

void tc_varint_append(tc_buffer *out, uint64_t value)
{
    uint8_t bytes[10];
    size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (uint8_t)(value | 0x80);
    bytes[length++] = (uint8_t)value;
    tc_buffer_append(out, bytes, length);
}

void tc_zigzag_append(tc_buffer *out, int64_t value)
{
    tc_varint_append(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void tc_thrift_binary_append(tc_buffer *out, const void *bytes, size_t length)
{
    tc_varint_append(out, length);
    tc_buffer_append(out, bytes, length);
}

void tc_thrift_add_field(tc_thrift_struct *to, int id, tc_thrift_type type)
{
    assert(id > to->last_id && id - to->last_id <= 15);
    add_byte(to->out, (size_t)(id - to->last_id) << 4 | type);
    to->last_id = id;
}

void tc_thrift_add_i32(tc_thrift_struct *to, int id, int32_t value)
{
    tc_thrift_add_field(to, id, TC_THRIFT_I32);
    tc_zigzag_append(to->out, value);
}

void tc_thrift_add_i64(tc_thrift_struct *to, int id, uint64_t value)
{
    tc_thrift_add_field(to, id, TC_THRIFT_I64);
    tc_zigzag_append(to->out, (int64_t)value);
}

void tc_thrift_add_boolean(tc_thrift_struct *to, int id, bool value)
{
    tc_thrift_add_field(to, id, value ? TC_THRIFT_TRUE : TC_THRIFT_FALSE);
}

void tc_thrift_add_binary(tc_thrift_struct *to, int id, const void *bytes, size_t length)
{
    tc_thrift_add_field(to, id, TC_THRIFT_BINARY);
    tc_thrift_binary_append(to->out, bytes, length);
}

void tc_thrift_add_text(tc_thrift_struct *to, int id, const char *text)
{
    tc_thrift_add_binary(to, id, text, strlen(text));
}

void tc_thrift_add_list(tc_thrift_struct *to, int id, tc_thrift_type element, size_t count)
{
    tc_thrift_add_field(to, id, TC_THRIFT_LIST);
    add_byte(to->out, TC_MIN(count, LONG_LIST) << 4 | element);
    if (count >= LONG_LIST)
        tc_varint_append(to->out, count);
}

tc_thrift_struct tc_thrift_add_struct(tc_thrift_struct *to, int id)
{
    tc_thrift_add_field(to, id, TC_THRIFT_STRUCT);
    return (tc_thrift_struct){.out = to->out};
}

void tc_thrift_add_choice(tc_thrift_struct *to, int id, int chosen)
{
    tc_thrift_struct choice = tc_thrift_add_struct(to, id);
    const tc_thrift_struct empty = tc_thrift_add_struct(&choice, chosen);
    tc_thrift_end(&empty);
    tc_thrift_end(&choice);
}

void tc_thrift_end(const tc_thrift_struct *finished)
{
    add_byte(finished->out, TC_THRIFT_STOP);
}
