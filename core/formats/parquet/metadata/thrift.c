#include "formats/parquet/metadata/thrift.h"

#define MOST_DEPTH 32
#define LONG_LIST 15

static bool require(tc_thrift *in, bool is_sound)
{
    if (!is_sound) {
        in->failed = true;
        in->bytes.at = in->bytes.end;
    }
    return !in->failed;
}

static uint8_t take_byte(tc_thrift *in)
{
    return require(in, in->bytes.at < in->bytes.end) ? *in->bytes.at++ : 0;
}

/* Of things that have a byte or more each. */
static size_t take_size(tc_thrift *in)
{
    uint64_t size;
    const bool is_whole = tc_range_take_varint(&in->bytes, &size);
    return require(in, is_whole && size <= tc_range_length(in->bytes)) ? size : 0;
}

static bool is_boolean(tc_thrift_type type)
{
    return type == TC_THRIFT_TRUE || type == TC_THRIFT_FALSE;
}

tc_thrift_field tc_thrift_open_struct(tc_thrift *in, tc_thrift_type type)
{
    require(in, type == TC_THRIFT_STRUCT);
    return (tc_thrift_field){0};
}

bool tc_thrift_next_field(tc_thrift *in, tc_thrift_field *field)
{
    const uint8_t byte = take_byte(in);
    field->type = (tc_thrift_type)(byte & 15);
    if (field->type == TC_THRIFT_STOP)
        return false;
    field->id =
        (int16_t)(byte >> 4 ? field->id + (byte >> 4) : tc_thrift_integer(in, TC_THRIFT_I16));
    return !in->failed;
}

size_t tc_thrift_list(tc_thrift *in, tc_thrift_type type, tc_thrift_type *element)
{
    require(in, type == TC_THRIFT_LIST || type == TC_THRIFT_SET);
    const uint8_t byte = take_byte(in);
    *element =
        is_boolean((tc_thrift_type)(byte & 15)) ? TC_THRIFT_BYTE : (tc_thrift_type)(byte & 15);
    const size_t count = byte >> 4 == LONG_LIST ? take_size(in) : byte >> 4;
    return require(in, count <= tc_range_length(in->bytes)) ? count : 0;
}

int64_t tc_thrift_integer(tc_thrift *in, tc_thrift_type type)
{
    uint64_t value = 0;
    if (type == TC_THRIFT_BYTE)
        return (int8_t)take_byte(in);
    const bool is_integer = type >= TC_THRIFT_I16 && type <= TC_THRIFT_I64;
    return require(in, is_integer && tc_range_take_zigzag(&in->bytes, &value)) ? (int64_t)value : 0;
}

uint64_t tc_thrift_count(tc_thrift *in, tc_thrift_type type, uint64_t most)
{
    const int64_t value = tc_thrift_integer(in, type);
    return require(in, value >= 0 && (uint64_t)value <= most) ? (uint64_t)value : 0;
}

tc_byte_range tc_thrift_binary(tc_thrift *in, tc_thrift_type type)
{
    require(in, type == TC_THRIFT_BINARY);
    const size_t length = take_size(in);
    in->bytes.at += length;
    return (tc_byte_range){in->bytes.at - length, in->bytes.at};
}

static void skip(tc_thrift *in, tc_thrift_type type, unsigned depth);

static void skip_map(tc_thrift *in, unsigned depth)
{
    const size_t count = take_size(in);
    const uint8_t types = count > 0 ? take_byte(in) : 0;
    for (size_t i = 0; i < 2 * count && !in->failed; i++) {
        const tc_thrift_type type = (tc_thrift_type)(i % 2 ? types & 15 : types >> 4);
        skip(in, is_boolean(type) ? TC_THRIFT_BYTE : type, depth);
    }
}

static void skip(tc_thrift *in, tc_thrift_type type, unsigned depth)
{
    tc_thrift_type element;
    tc_byte_range skipped;
    if (is_boolean(type) || !require(in, depth < MOST_DEPTH))
        return;
    switch (type) {
    case TC_THRIFT_DOUBLE:
        require(in, tc_range_take(&in->bytes, sizeof(double), &skipped));
        break;
    case TC_THRIFT_BINARY:
        tc_thrift_binary(in, type);
        break;
    case TC_THRIFT_LIST:
    case TC_THRIFT_SET:
        for (size_t left = tc_thrift_list(in, type, &element); left > 0 && !in->failed; left--)
            skip(in, element, depth + 1);
        break;
    case TC_THRIFT_MAP:
        skip_map(in, depth + 1);
        break;
    case TC_THRIFT_STRUCT:
        TC_THRIFT_FIELDS (in, type, field) {
            skip(in, field.type, depth + 1);
        }
        break;
    default:
        tc_thrift_integer(in, type);
    }
}

void tc_thrift_skip(tc_thrift *in, tc_thrift_type type)
{
    skip(in, type, 0);
}

int tc_thrift_choice(tc_thrift *in, tc_thrift_type type)
{
    int chosen = 0;
    TC_THRIFT_FIELDS (in, type, field) {
        chosen = field.id;
        skip(in, field.type, 0);
    }
    return chosen;
}
