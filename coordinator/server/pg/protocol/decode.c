#include "coordinator/server/pg/protocol/decode.h"

#include <inttypes.h>

#include "base/text/ascii.h"
#include "base/text/utf8.h"
#include "data/time/calendar.h"
#include "data/value.h"

#define NUMERIC_NAN 0xC000
#define NUMERIC_INFINITY 0xD000
#define NUMERIC_MINUS_INFINITY 0xF000
/* Beyond any DOUBLE, and so that eight bytes cannot ask for a long text. */
#define MOST_NUMERIC_PLACES 400
/* The days of 0001-01-01 and 9999-12-31, counted from 2000. */
#define FIRST_DAY INT64_C(-730119)
#define LAST_DAY INT64_C(2921939)

/* Groups of four digits, the first of which counts 10000^weight. */
static bool spell_numeric(tc_pg_bytes *value, tc_buffer *out)
{
    const int64_t count = (int64_t)tc_pg_take_unsigned(value, 2);
    const int64_t weight = tc_pg_take_signed(value, 2);
    const uint64_t sign = tc_pg_take_unsigned(value, 2);
    const int64_t scale = (int64_t)tc_pg_take_unsigned(value, 2);
    const tc_pg_bytes groups = tc_pg_take(value, 2 * (size_t)count);
    if (sign == NUMERIC_NAN || sign == NUMERIC_INFINITY || sign == NUMERIC_MINUS_INFINITY) {
        tc_buffer_add(out, sign == NUMERIC_NAN        ? "NaN"
                           : sign == NUMERIC_INFINITY ? "Infinity"
                                                      : "-Infinity");
        return true;
    }
    if (groups.failed || (sign && sign != TC_PG_NUMERIC_NEGATIVE) || scale > MOST_NUMERIC_PLACES ||
        4 * weight > MOST_NUMERIC_PLACES)
        return false;
    tc_buffer_add(out, sign ? "-" : "");
    for (int64_t power = TC_MAX(weight, 0); 4 * (power + 1) > -scale; power--) {
        const int64_t index = weight - power;
        tc_pg_bytes group = tc_pg_bytes_of("\0", 2);
        if (index >= 0 && index < count)
            group = tc_pg_bytes_of(groups.at + 2 * index, 2);
        const unsigned digits = (unsigned)tc_pg_take_unsigned(&group, 2);
        const char places[] = {(char)('0' + digits / 1000), (char)('0' + digits / 100 % 10),
                               (char)('0' + digits / 10 % 10), (char)('0' + digits % 10)};
        if (digits >= TC_PG_NUMERIC_BASE)
            return false;
        tc_buffer_add(out, power == -1 ? "." : "");
        if (power == TC_MAX(weight, 0))
            tc_buffer_printf(out, "%u", digits);
        else
            tc_buffer_append(out, places, (size_t)TC_MIN(4, scale + 4 * (power + 1)));
    }
    return true;
}

static void take_reversed(tc_pg_bytes *value, size_t width, uint8_t *out)
{
    for (tc_pg_bytes taken = tc_pg_take(value, width); taken.at < taken.end;)
        *out++ = (uint8_t) * --taken.end;
}

/* Only the address of a host, since we have no type for a network. */
static bool take_inet(tc_pg_bytes *value, tc_value *out)
{
    const bool is_v4 = tc_pg_take_unsigned(value, 1) == TC_PG_INET_V4;
    const size_t width = is_v4 ? 4 : 16, bits = tc_pg_take_unsigned(value, 1);
    tc_pg_take(value, 1);
    const size_t length = tc_pg_take_unsigned(value, 1);
    out->type = is_v4 ? TC_TYPE(IPV4) : TC_TYPE(IPV6);
    take_reversed(value, width, out->as.bytes);
    return length == width && bits == 8 * width;
}

static bool take_time(tc_pg_bytes *value, tc_value *out)
{
    const bool is_date = out->type.id == TC_TYPE_DATE;
    const int64_t day = is_date ? 1 : TC_MICROS_PER_DAY;
    const int64_t time = is_date ? tc_pg_take_signed(value, 4) : tc_pg_take_signed(value, 8);
    if (time < FIRST_DAY * day || time >= (LAST_DAY + 1) * day)
        return false;
    out->as.int64 = time + TC_PG_EPOCH_DAYS * day;
    return true;
}

static bool take_interval(tc_pg_bytes *value, tc_interval *out)
{
    const int64_t micros = tc_pg_take_signed(value, 8);
    out->days = (int32_t)tc_pg_take_signed(value, 4);
    out->months = (int32_t)tc_pg_take_signed(value, 4);
    return !__builtin_mul_overflow(micros, 1000, &out->nanos);
}

static bool has_fixed_width(const tc_pg_type *type)
{
    return type->size > 0 || type->oid == TC_PG_INET;
}

/* For a type of fixed width. */
static inline bool take_fixed(const tc_pg_type *type, tc_pg_bytes bytes, tc_value *out)
{
    bool is_valid = true;
    *out = (tc_value){{.id = type->own}, .as.bytes = {0}};
    switch (type->oid) {
    case TC_PG_BOOL:
        out->as.boolean = tc_pg_take_unsigned(&bytes, 1) != 0;
        break;
    case TC_PG_INT4:
    case TC_PG_FLOAT4:
        out->as.int64 = (int64_t)tc_pg_take_unsigned(&bytes, 4);
        break;
    case TC_PG_INT8:
    case TC_PG_FLOAT8:
        out->as.int64 = (int64_t)tc_pg_take_unsigned(&bytes, 8);
        break;
    case TC_PG_INET:
        is_valid = take_inet(&bytes, out);
        break;
    case TC_PG_DATE:
    case TC_PG_TIMESTAMP:
    case TC_PG_TIMESTAMPTZ:
        is_valid = take_time(&bytes, out);
        break;
    case TC_PG_TIME:
        out->as.int64 = tc_pg_take_signed(&bytes, 8);
        is_valid = out->as.int64 >= 0 && out->as.int64 <= TC_MICROS_PER_DAY;
        break;
    case TC_PG_INTERVAL:
        is_valid = take_interval(&bytes, &out->as.interval);
        break;
    default:
        take_reversed(&bytes, (size_t)type->size, out->as.bytes);
    }
    return is_valid && tc_pg_is_used_up(&bytes);
}

static bool spell(const tc_pg_type *type, tc_pg_bytes bytes, tc_buffer *out)
{
    if (type->oid == TC_PG_NUMERIC)
        return spell_numeric(&bytes, out) && tc_pg_is_used_up(&bytes);
    if (has_fixed_width(type)) {
        tc_value value;
        if (!take_fixed(type, bytes, &value))
            return false;
        tc_value_print(&value, NULL, out);
        return true;
    }
    if (type->oid == TC_PG_BYTEA) {
        tc_hex_append(bytes.at, tc_pg_left(&bytes), out);
        return true;
    }
    const bool is_valid = type->oid != TC_PG_JSONB || tc_pg_take_unsigned(&bytes, 1) == 1;
    tc_buffer_append(out, bytes.at, tc_pg_left(&bytes));
    return is_valid;
}

static void add_element(const tc_buffer *element, tc_buffer *out)
{
    tc_buffer_add(out, "\"");
    for (size_t i = 0; i < element->length; i++) {
        if (element->data[i] == '"' || element->data[i] == '\\')
            tc_buffer_add(out, "\\");
        tc_buffer_append(out, element->data + i, 1);
    }
    tc_buffer_add(out, "\"");
    out->failed |= element->failed;
}

/* The bytes name the elements' type, which need not be the array's own. */
static bool spell_array(tc_pg_bytes bytes, tc_buffer *out)
{
    bool is_nested;
    const uint64_t dimensions = tc_pg_take_unsigned(&bytes, 4);
    tc_pg_take(&bytes, 4);
    const tc_pg_type *type = tc_pg_type_find((uint32_t)tc_pg_take_unsigned(&bytes, 4), &is_nested);
    const uint64_t count = dimensions ? tc_pg_take_unsigned(&bytes, 8) >> 32 : 0;
    bool is_valid = dimensions <= 1 && type && !is_nested;
    tc_buffer element = {.memory = out->memory};
    tc_buffer_add(out, "{");
    for (uint64_t i = 0; i < count && is_valid && !bytes.failed; i++) {
        tc_pg_bytes value;
        tc_buffer_add(out, i ? "," : "");
        if (!tc_pg_take_value(&bytes, &value)) {
            tc_buffer_add(out, "NULL");
            continue;
        }
        tc_buffer_clear(&element);
        is_valid = spell(type, value, &element);
        add_element(&element, out);
    }
    tc_buffer_add(out, "}");
    tc_buffer_release(&element);
    return is_valid && tc_pg_is_used_up(&bytes);
}

tc_status tc_pg_decode(uint32_t oid, tc_pg_bytes value, tc_buffer *out, tc_error *err)
{
    bool is_array;
    const tc_pg_type *type = tc_pg_type_find(oid, &is_array);
    if (!type)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "PostgreSQL's type %u is not supported", oid);
    if (!(is_array ? spell_array(value, out) : spell(type, value, out)))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_BINARY_REPRESENTATION,
                          "the binary %s%s is malformed or out of range", type->name,
                          is_array ? " array" : "");
    return tc_buffer_check(out, err);
}

/* A value that is not already of its column's type, such as a numeric or an array, is read as its
 * literal would be. So it is rounded and refused by the same rules. */
static tc_status convert(tc_pg_row_decoder *decoder, tc_pg_bytes bytes, tc_binary_row *row,
                         tc_value *out, tc_error *err)
{
    tc_buffer *text = &decoder->spelling;
    tc_buffer_clear(text);
    tc_buffer_append(text, "", 0);
    TC_TRY(tc_pg_decode(tc_pg_oid_for(out->type), bytes, text, err));
    if (!tc_utf8_is_valid(text->data, text->length))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                          "the text is not UTF-8");
    TC_TRY(
        tc_type_parse(out->type, text->data, text->length, row->zone, &row->arena, &out->as, err));
    return tc_type_is_variable(out->type) ? tc_strings_keep(&out->as.string, 1, &row->arena, err)
                                          : TC_OK;
}

static tc_status decode_cell(tc_pg_row_decoder *decoder, size_t column, tc_pg_bytes *cells,
                             tc_binary_row *row, tc_error *err)
{
    const tc_type type = decoder->columns->fields[column].type;
    const tc_pg_type *sent = decoder->types[column];
    tc_value *out = &row->values[column];
    tc_pg_bytes bytes;
    const bool is_null = !tc_pg_take_value(cells, &bytes);
    if (!is_null && has_fixed_width(sent) && take_fixed(sent, bytes, out) &&
        out->type.id == type.id)
        return TC_OK;
    *out = (tc_value){type, is_null, .as.bytes = {0}};
    if (is_null)
        return TC_OK;
    if (type.id != TC_TYPE_STRING || !tc_utf8_is_valid(bytes.at, tc_pg_left(&bytes)))
        return convert(decoder, bytes, row, out, err);
    out->as.string = tc_string_borrow(bytes.at, tc_pg_left(&bytes));
    return TC_OK;
}

/* These take nothing unless all of it is there. */

static tc_status take_header(tc_pg_row_decoder *decoder, tc_pg_bytes *bytes, tc_error *err)
{
    const tc_schema *columns = decoder->columns;
    tc_pg_bytes rest = *bytes;
    const tc_pg_bytes signature = tc_pg_take(&rest, sizeof TC_PG_COPY_SIGNATURE);
    const uint64_t vital_flags = tc_pg_take_unsigned(&rest, 4) >> 16;
    if (!signature.failed &&
        (vital_flags || memcmp(signature.at, TC_PG_COPY_SIGNATURE, tc_pg_left(&signature)) != 0))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                          "the COPY data does not begin as the binary format does");
    tc_pg_take(&rest, tc_pg_take_unsigned(&rest, 4));
    if (rest.failed)
        return TC_OK;
    if (!(decoder->types = tc_alloc(decoder->memory, columns->count, sizeof *decoder->types, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < columns->count; i++)
        decoder->types[i] = tc_pg_type_for(columns->fields[i].type);
    decoder->spelling.memory = decoder->memory;
    *bytes = rest;
    return TC_OK;
}

static tc_status take_row(tc_pg_row_decoder *decoder, tc_pg_bytes *bytes, tc_binary_row *out,
                          tc_error *err)
{
    const tc_schema *columns = decoder->columns;
    tc_pg_bytes cells = *bytes, value;
    const int64_t count = tc_pg_take_signed(&cells, 2);
    if (cells.failed)
        return TC_OK;
    if (decoder->is_past_trailer)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                          "the COPY data goes on after its end");
    decoder->is_past_trailer = count == -1;
    if (count != -1 && (size_t)count != columns->count)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                          "the row has %" PRId64 " cells, but the table has %zu", count,
                          columns->count);
    tc_pg_bytes rest = cells;
    for (int64_t i = 0; i < count; i++)
        tc_pg_take_value(&rest, &value);
    if (rest.failed)
        return TC_OK;
    *bytes = rest;
    out->is_row = count != -1;
    for (size_t i = 0; out->is_row && i < columns->count; i++) {
        if (decode_cell(decoder, i, &cells, out, err) != TC_OK) {
            tc_error_wrap(err, "in column \"%s\"", columns->fields[i].name);
            return err->status;
        }
    }
    return TC_OK;
}

tc_status tc_pg_decode_row(tc_pg_row_decoder *decoder, tc_pg_bytes bytes, tc_binary_row *out,
                           tc_error *err)
{
    const char *start = bytes.at;
    out->is_row = false;
    const tc_status status =
        decoder->types ? take_row(decoder, &bytes, out, err) : take_header(decoder, &bytes, err);
    out->length = (size_t)(bytes.at - start);
    return status;
}

void tc_pg_row_decoder_release(tc_pg_row_decoder *decoder)
{
    tc_free(decoder->types);
    tc_buffer_release(&decoder->spelling);
}
