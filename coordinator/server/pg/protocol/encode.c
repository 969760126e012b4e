#include "coordinator/server/pg/protocol/encode.h"

#include "coordinator/server/pg/protocol/bytes.h"
#include "coordinator/server/pg/protocol/types.h"
#include "data/time/calendar.h"
#include "data/types/array.h"
#include "data/value.h"

/* As t and f, since some drivers know no other spelling. */
static void add_booleans(const tc_array *array, tc_buffer *out)
{
    tc_buffer_add(out, "{");
    for (size_t i = 0; i < array->count; i++) {
        uint8_t element;
        tc_buffer_add(out, i ? "," : "");
        tc_buffer_add(out, !tc_array_get(array, i, &element) ? "NULL" : element ? "t" : "f");
    }
    tc_buffer_add(out, "}");
}

void tc_pg_encode_text(tc_type type, const void *value, const tc_zone *zone, tc_buffer *out)
{
    if (type.id == TC_TYPE_BOOLEAN) {
        tc_buffer_add(out, *(const uint8_t *)value ? "t" : "f");
    } else if (type.id == TC_TYPE_ARRAY && type.element == TC_TYPE_BOOLEAN) {
        const tc_array array = tc_array_open(type, value);
        add_booleans(&array, out);
    } else {
        tc_type_print(type, value, zone, out);
    }
}

/* Groups of four digits on both sides of the point, without the zero groups at either end. */
static void add_numeric(tc_type type, const void *value, tc_buffer *out)
{
    char text[TC_PRINT_MAX + 1];
    text[tc_type_of(type)->print(type, value, NULL, text)] = '\0';
    const char *digit = text + (text[0] == '-');
    const size_t whole = strcspn(digit, "."), whole_groups = (whole + 3) / 4;
    uint16_t groups[TC_PRINT_MAX / 4 + 2] = {0};
    size_t place = 4 * whole_groups - whole;
    for (; *digit || place % 4; digit += *digit != '\0') {
        if (*digit == '.')
            continue;
        groups[place / 4] = (uint16_t)(groups[place / 4] * 10 + (*digit ? *digit - '0' : 0));
        place++;
    }
    size_t first = 0, end = place / 4;
    while (end > 0 && groups[end - 1] == 0)
        end--;
    while (first < end && groups[first] == 0)
        first++;
    tc_pg_put(out, (int64_t)(end - first), 2);
    tc_pg_put(out, end ? (int64_t)whole_groups - 1 - (int64_t)first : 0, 2);
    tc_pg_put(out, text[0] == '-' ? TC_PG_NUMERIC_NEGATIVE : 0, 2);
    tc_pg_put(out, type.scale, 2);
    for (size_t i = first; i < end; i++)
        tc_pg_put(out, groups[i], 2);
}

static void add_reversed(const uint8_t *value, size_t width, tc_buffer *out)
{
    uint8_t reversed[TC_WIDEST_VALUE];
    for (size_t i = 0; i < width; i++)
        reversed[i] = value[width - 1 - i];
    tc_buffer_append(out, reversed, width);
}

static void add_array(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out)
{
    const tc_array array = tc_array_open(type, cell);
    tc_value element;
    bool has_nulls = false;
    for (size_t i = 0; i < array.count && !has_nulls; i++)
        has_nulls = !tc_array_get(&array, i, &element.as);
    tc_pg_put(out, array.count > 0, 4);
    tc_pg_put(out, has_nulls, 4);
    tc_pg_put(out, tc_pg_type_for(type)->oid, 4);
    if (array.count > 0) {
        tc_pg_put(out, (int64_t)array.count, 4);
        tc_pg_put(out, 1, 4); /* the first index */
    }
    for (size_t i = 0; i < array.count; i++) {
        if (!tc_array_get(&array, i, &element.as)) {
            tc_pg_put(out, -1, 4);
            continue;
        }
        const size_t begun = tc_pg_begin_value(out);
        tc_pg_encode_binary(tc_element_type(type), &element.as, zone, out);
        tc_pg_end_value(out, begun);
    }
}

void tc_pg_encode_binary(tc_type type, const void *value, const tc_zone *zone, tc_buffer *out)
{
    const size_t width = tc_type_of(type)->width;
    switch (type.id) {
    case TC_TYPE_INT8:
        tc_pg_put(out, tc_integer_load(value, width), 2);
        break;
    case TC_TYPE_DATE:
        tc_pg_put(out, tc_integer_load(value, width) - TC_PG_EPOCH_DAYS, width);
        break;
    case TC_TYPE_TIMESTAMP:
    case TC_TYPE_TIMESTAMPTZ:
        tc_pg_put(out, tc_integer_load(value, width) - TC_PG_EPOCH_DAYS * TC_MICROS_PER_DAY, width);
        break;
    case TC_TYPE_INTERVAL:
        tc_pg_put(out, ((const tc_interval *)value)->nanos / 1000, 8);
        tc_pg_put(out, ((const tc_interval *)value)->days, 4);
        tc_pg_put(out, ((const tc_interval *)value)->months, 4);
        break;
    case TC_TYPE_IPV4:
    case TC_TYPE_IPV6:
        tc_pg_put(out, type.id == TC_TYPE_IPV4 ? TC_PG_INET_V4 : TC_PG_INET_V6, 1);
        tc_pg_put(out, 8 * (int64_t)width, 1);
        tc_pg_put(out, (int64_t)width, 2); /* a zero for "not a network", then the length */
        add_reversed(value, width, out);
        break;
    case TC_TYPE_INT64:
        add_reversed(value, type.domain ? sizeof(uint32_t) : width, out); /* an oid */
        break;
    case TC_TYPE_BOOLEAN:
    case TC_TYPE_INT16:
    case TC_TYPE_INT32:
    case TC_TYPE_REAL:
    case TC_TYPE_DOUBLE:
    case TC_TYPE_TIME:
    case TC_TYPE_UUID:
        add_reversed(value, width, out);
        break;
    case TC_TYPE_BYTEA:
        tc_buffer_append(out, tc_string_bytes(value), tc_string_length(value));
        break;
    case TC_TYPE_ARRAY:
        add_array(type, value, zone, out);
        break;
    case TC_TYPE_JSONB:
        tc_pg_put(out, 1, 1); /* the version */
        tc_type_print(type, value, zone, out);
        break;
    default:
        if (tc_type_of(type)->family == TC_FAMILY_DECIMAL)
            add_numeric(type, value, out);
        else
            tc_type_print(type, value, zone, out);
    }
}

void tc_pg_escape(const char *text, size_t length, char delimiter, tc_buffer *out)
{
    char *room = tc_buffer_reserve(out, 2 * length), *to = room;
    for (size_t i = 0; room && i < length; i++) {
        const char byte = text[i];
        const bool is_control = byte >= '\b' && byte <= '\r';
        if (is_control || byte == '\\' || byte == delimiter)
            *to++ = '\\';
        *to++ = (char)(is_control ? "btnvfr"[byte - '\b'] : byte);
    }
    if (room)
        tc_buffer_commit(out, (size_t)(to - room));
}
