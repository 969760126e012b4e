#include "formats/parquet/decode/conversion.h"

#include "base/text/utf8.h"
#include "data/batch.h"
#include "data/numeric/decimal.h"
#include "data/numeric/half.h"
#include "data/time/calendar.h"
#include "data/types/bytea.h"

#define JULIAN_DAY_OF_EPOCH 2440588
#define HIGH_BITS UINT64_C(0x8080808080808080)

static tc_status fail_range(const tc_parquet_column *column, tc_error *err)
{
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                      "a value is out of the range of %s", tc_type_name(column->value_type));
}

static tc_status fail_nanos(const tc_parquet_column *column, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                    "a value has nanoseconds, which %s does not hold",
                    tc_type_name(column->value_type));
    tc_error_hint(err, "declare the column as %s with CREATE EXTERNAL TABLE",
                  column->value_type.id == TC_TYPE_TIME ? "BIGINT" : "TIMESTAMP_NS");
    return TC_ERR_DATA;
}

static inline bool scale(const tc_parquet_column *column, const void *from, size_t count,
                         size_t width, char *out)
{
    const bool is_long = column->physical == TC_PARQUET_INT64;
    const int64_t mask = column->annotation.is_unsigned ? (int64_t)UINT32_MAX : -1;
    const int64_t least = column->least, greatest = column->greatest;
    const uint64_t factor = (uint64_t)column->factor;
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        const int64_t value =
            is_long ? ((const int64_t *)from)[i] : ((const int32_t *)from)[i] & mask;
        const uint64_t scaled = (uint64_t)value * factor;
        fits &= (value >= least) & (value <= greatest);
        memcpy(out + i * width, &scaled, TC_MIN(width, sizeof scaled));
    }
    return fits;
}

static tc_status from_nanos(const tc_parquet_column *column, const int64_t *from, size_t count,
                            int64_t *out, tc_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (from[i] < column->least || from[i] > column->greatest)
            return fail_range(column, err);
        out[i] = from[i] / 1000;
        if (out[i] * 1000 != from[i])
            return fail_nanos(column, err);
    }
    return TC_OK;
}

static tc_status from_int96(const tc_parquet_column *column, const char *bytes, int64_t *out,
                            tc_error *err)
{
    int64_t nanos;
    int32_t julian_day;
    memcpy(&nanos, bytes, sizeof nanos);
    memcpy(&julian_day, bytes + sizeof nanos, sizeof julian_day);
    const __int128_t days = (__int128_t)julian_day - JULIAN_DAY_OF_EPOCH;
    if (column->value_type.id == TC_TYPE_TIMESTAMP_NS)
        return __builtin_add_overflow(days * TC_NANOS_PER_DAY, nanos, out) ? fail_range(column, err)
                                                                           : TC_OK;
    /* Spark's own sum wraps around when it writes the latest times, and this undoes that. */
    *out = (int64_t)(days * TC_MICROS_PER_DAY + nanos / 1000);
    return nanos % 1000 == 0 ? TC_OK : fail_nanos(column, err);
}

static bool from_big_endian(tc_type type, const char *bytes, size_t length, void *out)
{
    _Alignas(16) char reversed[TC_WIDEST_VALUE];
    const char sign = length > 0 && (bytes[0] & 0x80) ? (char)0xff : 0;
    for (; length > sizeof reversed; bytes++, length--)
        if (bytes[0] != sign || ((bytes[1] ^ sign) & 0x80))
            return false;
    memset(reversed, sign, sizeof reversed);
    for (size_t i = 0; i < length; i++)
        reversed[i] = bytes[length - 1 - i];
    if (length <= sizeof(__int128_t) && type.id != TC_TYPE_DECIMAL256) {
        const __int128_t value = tc_int128_load(reversed, sizeof value);
        TC_BY_WIDTH(tc_type_of(type)->width, memcpy(out, reversed, WIDTH));
        return value < tc_wide_tens[type.precision] && value > -tc_wide_tens[type.precision];
    }
    tc_wide value;
    tc_wide_load(&value, reversed, sizeof reversed);
    return tc_decimal_store(type, &value, out);
}

static bool from_interval(const char *bytes, tc_interval *out)
{
    uint32_t parts[3]; /* months, days and milliseconds */
    memcpy(parts, bytes, sizeof parts);
    *out = (tc_interval){(int32_t)parts[0], (int32_t)parts[1], parts[2] * INT64_C(1000000)};
    return out->months >= 0 && out->days >= 0;
}

/* By way of the hexadecimal form, whose reader knows both byte orders. */
static tc_status from_wkb(const tc_string *wkb, tc_arena *arena, void *out, tc_error *err)
{
    tc_buffer text = {.memory = arena->memory};
    tc_bytea_write(TC_TYPE(BYTEA), wkb, NULL, &text);
    tc_status status = tc_buffer_check(&text, err);
    if (status == TC_OK)
        status = tc_type_parse(TC_TYPE(GEOMETRY), text.data, text.length, NULL, arena, out, err);
    tc_buffer_release(&text);
    return status;
}

static tc_status from_bytes(const tc_parquet_column *column, const tc_string *from, tc_arena *arena,
                            void *out, tc_error *err)
{
    const char *bytes = tc_string_bytes(from);
    const size_t length = tc_string_length(from);
    switch (column->conversion) {
    case TC_PARQUET_FROM_INT96:
        return from_int96(column, bytes, out, err);
    case TC_PARQUET_FROM_BIG_ENDIAN:
        return from_big_endian(column->value_type, bytes, length, out) ? TC_OK
                                                                       : fail_range(column, err);
    case TC_PARQUET_FROM_FLOAT16:
        *(float *)out = tc_half_to_float((uint16_t)((uint8_t)bytes[0] | (uint8_t)bytes[1] << 8));
        return TC_OK;
    case TC_PARQUET_FROM_UUID:
        for (size_t i = 0; i < length; i++)
            ((char *)out)[i] = bytes[length - 1 - i];
        return TC_OK;
    case TC_PARQUET_FROM_INTERVAL:
        return from_interval(bytes, out) ? TC_OK : fail_range(column, err);
    case TC_PARQUET_FROM_JSON:
        return tc_type_parse(column->value_type, bytes, length, NULL, arena, out, err);
    default:
        return from_wkb(from, arena, out, err);
    }
}

static tc_status check_strings(const tc_parquet_column *column, const tc_string *strings,
                               size_t count, tc_error *err)
{
    const bool is_text =
        column->conversion == TC_PARQUET_FROM_UTF8 || column->conversion == TC_PARQUET_FROM_JSON;
    for (const tc_string *at = strings; at < strings + count; at++) {
        if (tc_string_is_inline(at) && !((at->words[0] | at->words[1]) & HIGH_BITS))
            continue;
        if (tc_string_length(at) > TC_MAX_VALUE_BYTES)
            return tc_fail_value_size(column->value_type, err);
        if (is_text && !tc_utf8_is_valid(tc_string_bytes(at), tc_string_length(at))) {
            tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                            "the text is not UTF-8");
            tc_error_hint(err, "declare the column as BYTEA with CREATE EXTERNAL TABLE");
            return TC_ERR_DATA;
        }
    }
    return TC_OK;
}

tc_status tc_parquet_convert(const tc_parquet_column *column, const void *from, size_t count,
                             tc_arena *arena, void *out, tc_error *err)
{
    const size_t width = tc_type_of(column->value_type)->width;
    bool fits = true;
    if (tc_parquet_is_bytes(column->physical) && tc_type_is_variable(column->value_type))
        TC_TRY(check_strings(column, from, count, err));
    switch (column->conversion) {
    case TC_PARQUET_AS_IS:
    case TC_PARQUET_FROM_UTF8:
        if (from != out)
            memcpy(out, from, count * width);
        break;
    case TC_PARQUET_FROM_INTEGER:
        TC_BY_WIDTH(width, fits = scale(column, from, count, WIDTH, out));
        break;
    case TC_PARQUET_FROM_UINT64:
        for (size_t i = 0; i < count; i++)
            memcpy((char *)out + i * width, (uint64_t[]){((const uint64_t *)from)[i], 0}, 16);
        break;
    case TC_PARQUET_FROM_NANOS:
        return from_nanos(column, from, count, out, err);
    case TC_PARQUET_FROM_NOTHING:
        return count == 0 ? TC_OK : tc_parquet_fail_damaged("a column of NULLs has a value", err);
    default:
        for (size_t i = 0; i < count; i++)
            TC_TRY(from_bytes(column, (const tc_string *)from + i, arena, (char *)out + i * width,
                              err));
    }
    return fits ? TC_OK : fail_range(column, err);
}
