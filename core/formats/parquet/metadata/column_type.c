#include "formats/parquet/metadata/column_type.h"

#include "data/numeric/decimal.h"
#include "data/time/calendar.h"
#include "data/types/array.h"

size_t tc_parquet_physical_width(tc_parquet_physical_type physical)
{
    return tc_parquet_is_bytes(physical)                                  ? sizeof(tc_string)
           : physical == TC_PARQUET_BOOLEAN                               ? 1
           : physical == TC_PARQUET_INT32 || physical == TC_PARQUET_FLOAT ? 4
                                                                          : 8;
}

static void read_as(tc_parquet_column *column, tc_type type, tc_parquet_conversion conversion)
{
    column->value_type = type;
    column->type = column->is_list ? tc_array_type(type) : type;
    column->conversion = conversion;
}

static void read_integers(tc_parquet_column *column, tc_type type, int64_t least, int64_t greatest,
                          int64_t factor)
{
    read_as(column, type, TC_PARQUET_FROM_INTEGER);
    column->least = least;
    column->greatest = greatest;
    column->factor = factor;
}

static int64_t nanos_per_unit(const tc_parquet_column *column)
{
    const int unit = column->annotation.unit;
    return unit == TC_PARQUET_MILLIS ? 1000000 : unit == TC_PARQUET_MICROS ? 1000 : 1;
}

static void read_times(tc_parquet_column *column, tc_type type)
{
    const int64_t given = nanos_per_unit(column);
    const int64_t wanted = tc_nanos_per_unit(type);
    const int64_t factor = TC_MAX(given / wanted, 1);
    if (type.id == TC_TYPE_TIME)
        read_integers(column, type, 0, TC_NANOS_PER_DAY / given, factor);
    else
        read_integers(column, type, INT64_MIN / factor, INT64_MAX / factor, factor);
    if (given < wanted)
        column->conversion = TC_PARQUET_FROM_NANOS;
    else if (given == wanted && type.id != TC_TYPE_TIME)
        column->conversion = TC_PARQUET_AS_IS;
}

static void choose_decimal(tc_parquet_column *column)
{
    const int64_t precision = column->annotation.precision, scale = column->annotation.scale;
    const bool is_bytes = tc_parquet_is_bytes(column->physical);
    if (precision < 1 || precision > (is_bytes ? TC_MAX_PRECISION : 18) || scale < 0 ||
        scale > precision) {
        column->unreadable = "a decimal whose precision or scale is out of range";
        return;
    }
    const tc_type type = tc_decimal_type((unsigned)precision, (unsigned)scale);
    const int64_t greatest = is_bytes ? 0 : (int64_t)tc_wide_tens[precision] - 1;
    if (is_bytes)
        read_as(column, type, TC_PARQUET_FROM_BIG_ENDIAN);
    else
        read_integers(column, type, -greatest, greatest, 1);
}

/* An unsigned type becomes the next wider one. */
static void choose_integer(tc_parquet_column *column)
{
    const tc_parquet_annotation *note = &column->annotation;
    const bool is_long = column->physical == TC_PARQUET_INT64;
    const int64_t bits = is_long ? 64 : note->kind == TC_LOGICAL_INTEGER ? note->bits : 32;
    if (is_long && note->is_unsigned)
        read_as(column, TC_TYPE(INT128), TC_PARQUET_FROM_UINT64);
    else if (is_long)
        read_as(column, TC_TYPE(INT64), TC_PARQUET_AS_IS);
    else if (bits == 8 && !note->is_unsigned)
        read_integers(column, TC_TYPE(INT8), INT8_MIN, INT8_MAX, 1);
    else if (bits == (note->is_unsigned ? 8 : 16))
        read_integers(column, TC_TYPE(INT16), INT16_MIN, INT16_MAX, 1);
    else if (bits == 16 || !note->is_unsigned)
        read_as(column, TC_TYPE(INT32), TC_PARQUET_AS_IS);
    else
        read_integers(column, TC_TYPE(INT64), 0, UINT32_MAX, 1);
}

static void choose_of_integers(tc_parquet_column *column)
{
    const tc_parquet_annotation *note = &column->annotation;
    const bool is_long = column->physical == TC_PARQUET_INT64;
    const bool knows_unit = note->unit >= TC_PARQUET_MILLIS && note->unit <= TC_PARQUET_NANOS;
    if (note->kind == TC_LOGICAL_DECIMAL)
        choose_decimal(column);
    else if (note->kind == TC_LOGICAL_DATE && !is_long)
        read_as(column, TC_TYPE(DATE), TC_PARQUET_AS_IS);
    else if (note->kind == TC_LOGICAL_TIME && knows_unit &&
             is_long == (note->unit != TC_PARQUET_MILLIS))
        read_times(column, TC_TYPE(TIME));
    else if (note->kind == TC_LOGICAL_TIMESTAMP && knows_unit && is_long)
        read_times(column, note->is_instant                 ? TC_TYPE(TIMESTAMPTZ)
                           : note->unit == TC_PARQUET_NANOS ? TC_TYPE(TIMESTAMP_NS)
                                                            : TC_TYPE(TIMESTAMP));
    else
        choose_integer(column);
}

static void choose_of_bytes(tc_parquet_column *column)
{
    static const struct {
        int kind;
        uint32_t length; /* 0: any */
        tc_type_id type;
        tc_parquet_conversion conversion;
    } known[] = {
        {TC_LOGICAL_STRING, 0, TC_TYPE_STRING, TC_PARQUET_FROM_UTF8},
        {TC_LOGICAL_ENUM, 0, TC_TYPE_STRING, TC_PARQUET_FROM_UTF8},
        {TC_LOGICAL_JSON, 0, TC_TYPE_JSONB, TC_PARQUET_FROM_JSON},
        {TC_LOGICAL_GEOMETRY, 0, TC_TYPE_GEOMETRY, TC_PARQUET_FROM_WKB},
        {TC_LOGICAL_GEOGRAPHY, 0, TC_TYPE_GEOMETRY, TC_PARQUET_FROM_WKB},
        {TC_LOGICAL_UUID, 16, TC_TYPE_UUID, TC_PARQUET_FROM_UUID},
        {TC_LOGICAL_INTERVAL, 12, TC_TYPE_INTERVAL, TC_PARQUET_FROM_INTERVAL},
        {TC_LOGICAL_FLOAT16, 2, TC_TYPE_REAL, TC_PARQUET_FROM_FLOAT16},
    };
    read_as(column, TC_TYPE(BYTEA), TC_PARQUET_AS_IS);
    for (size_t i = 0; i < TC_COUNT(known); i++)
        if (column->annotation.kind == known[i].kind &&
            (known[i].length == 0 || known[i].length == column->length))
            read_as(column, (tc_type){.id = known[i].type}, known[i].conversion);
    if (column->annotation.kind == TC_LOGICAL_DECIMAL)
        choose_decimal(column);
}

/* As the format asks, an annotation that is unknown or does not fit the physical type is ignored.
 */
void tc_parquet_column_choose_type(tc_parquet_column *column)
{
    const tc_parquet_physical_type physical = column->physical;
    if (column->annotation.kind == TC_LOGICAL_UNKNOWN)
        read_as(column, column->is_list ? TC_TYPE(STRING) : TC_TYPE(NULL), TC_PARQUET_FROM_NOTHING);
    else if (physical == TC_PARQUET_BOOLEAN)
        read_as(column, TC_TYPE(BOOLEAN), TC_PARQUET_AS_IS);
    else if (physical == TC_PARQUET_FLOAT)
        read_as(column, TC_TYPE(REAL), TC_PARQUET_AS_IS);
    else if (physical == TC_PARQUET_DOUBLE)
        read_as(column, TC_TYPE(DOUBLE), TC_PARQUET_AS_IS);
    else if (physical == TC_PARQUET_INT96)
        read_as(column, TC_TYPE(TIMESTAMP), TC_PARQUET_FROM_INT96);
    else if (tc_parquet_is_bytes(physical))
        choose_of_bytes(column);
    else
        choose_of_integers(column);
}

void tc_parquet_column_prefer(tc_parquet_column *column, tc_type wanted)
{
    if (column->unreadable || column->is_list != (wanted.id == TC_TYPE_ARRAY))
        return;
    const tc_type type = column->is_list ? tc_element_type(wanted) : wanted;
    const tc_type_id own = column->value_type.id;
    const bool is_bytes = own == TC_TYPE_BYTEA || own == TC_TYPE_STRING || own == TC_TYPE_JSONB ||
                          own == TC_TYPE_GEOMETRY;
    if (column->conversion == TC_PARQUET_FROM_NOTHING)
        read_as(column, type, TC_PARQUET_FROM_NOTHING);
    else if (column->conversion == TC_PARQUET_FROM_INT96 &&
             (type.id == TC_TYPE_TIMESTAMP_NS || type.id == TC_TYPE_TIMESTAMPTZ))
        read_as(column, type, TC_PARQUET_FROM_INT96);
    else if (own == TC_TYPE_TIMESTAMPTZ && type.id == TC_TYPE_TIMESTAMP_NS)
        read_times(column, type);
    else if ((column->conversion == TC_PARQUET_FROM_NANOS && type.id == TC_TYPE_INT64) ||
             (is_bytes && type.id == TC_TYPE_BYTEA))
        read_as(column, type, TC_PARQUET_AS_IS);
    else if (is_bytes && own != TC_TYPE_GEOMETRY && type.id == TC_TYPE_STRING)
        read_as(column, type, TC_PARQUET_FROM_UTF8);
    else if (own == TC_TYPE_BYTEA && type.id == TC_TYPE_GEOMETRY)
        read_as(column, type, TC_PARQUET_FROM_WKB);
}
