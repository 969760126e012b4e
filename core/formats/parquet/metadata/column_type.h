/* A column of a Parquet file, and which SQL type it is read as. */
#pragma once
#include "data/type.h"
#include "formats/parquet/bytes.h"

/* A logical type, or the one that a converted type stands for. */
typedef struct {
    int kind; /* TC_LOGICAL_* */
    int unit; /* of a time */
    bool is_instant, is_unsigned;
    int64_t bits, precision, scale;
} tc_parquet_annotation;

/* What makes a SQL value of a physical one. */
typedef enum {
    TC_PARQUET_AS_IS,
    TC_PARQUET_FROM_INTEGER, /* from `least` to `greatest`, times `factor` */
    TC_PARQUET_FROM_UINT64,
    TC_PARQUET_FROM_NANOS, /* from `least` to `greatest`, to microseconds */
    TC_PARQUET_FROM_INT96,
    TC_PARQUET_FROM_BIG_ENDIAN, /* a decimal */
    TC_PARQUET_FROM_FLOAT16,
    TC_PARQUET_FROM_UUID,
    TC_PARQUET_FROM_INTERVAL,
    TC_PARQUET_FROM_UTF8,
    TC_PARQUET_FROM_JSON,
    TC_PARQUET_FROM_WKB,
    TC_PARQUET_FROM_NOTHING, /* there may be only NULLs */
} tc_parquet_conversion;

typedef struct {
    const char *name;
    /* NULL for a flat column or a list of flat values. Else what it is, such as "a struct", and
     * only `type` and `leaf` are set. */
    const char *unreadable;
    bool is_absent; /* from this file, so its values are NULL. It counts as unreadable. */
    uint32_t leaf;  /* which chunk of a row group it has */
    tc_parquet_physical_type physical;
    uint32_t length; /* of a fixed-length value or an INT96 */
    tc_parquet_annotation annotation;
    bool has_order; /* that the file names and we know, so that min_value and max_value hold */

    /* The definition levels from which a list is not NULL, and a value is not. Between them lies
     * the one from which a list is not empty. */
    bool is_list;
    uint8_t list_level, value_level;

    tc_type type, value_type; /* which differ for a list */
    tc_type noted_type;       /* under TC_PARQUET_TYPE_KEY; else NULL */
    tc_parquet_conversion conversion;
    int64_t least, greatest, factor;
} tc_parquet_column;

/* Sets the types and the conversion from what the file says, or else `unreadable`. */
void tc_parquet_column_choose_type(tc_parquet_column *column);

/* Makes the column give the wanted type, where its physical values are a better source than a cast
 * would be: bytes as text, nanoseconds in full, NULLs of any type. */
void tc_parquet_column_prefer(tc_parquet_column *column, tc_type wanted);

/* Byte arrays and INT96s are decoded into tc_strings, and booleans into bytes. */
size_t tc_parquet_physical_width(tc_parquet_physical_type physical);

static inline bool tc_parquet_is_bytes(tc_parquet_physical_type physical)
{
    return physical == TC_PARQUET_INT96 || physical >= TC_PARQUET_BYTE_ARRAY;
}
