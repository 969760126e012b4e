/* The table of SQL types: width, order, parsing and printing. */
#pragma once
#include "base/context.h"
#include "data/string.h"

/* The numbers travel between processes: append only. */
typedef enum {
    TC_TYPE_NULL,         /* an untyped NULL; one byte */
    TC_TYPE_BOOLEAN,      /* uint8_t, 0 or 1 */
    TC_TYPE_INT8,         /* int8_t */
    TC_TYPE_INT16,        /* int16_t */
    TC_TYPE_INT32,        /* int32_t */
    TC_TYPE_INT64,        /* int64_t */
    TC_TYPE_REAL,         /* float */
    TC_TYPE_DOUBLE,       /* double */
    TC_TYPE_STRING,       /* tc_string, UTF-8 */
    TC_TYPE_DATE,         /* int32_t days since the epoch */
    TC_TYPE_TIMESTAMP,    /* int64_t microseconds on a wall clock */
    TC_TYPE_TIMESTAMPTZ,  /* int64_t microseconds since the epoch */
    TC_TYPE_TIMESTAMP_NS, /* int64_t nanoseconds on a wall clock */
    TC_TYPE_INTERVAL,     /* tc_interval */
    TC_TYPE_COUNT,
} tc_type_id;

/* A struct, so that a type can gain parameters. */
typedef struct {
    tc_type_id id;
} tc_type;

#define TC_TYPE(name) ((tc_type){.id = TC_TYPE_##name})

typedef enum {
    TC_FAMILY_NULL,
    TC_FAMILY_BOOLEAN,
    TC_FAMILY_INTEGER,
    TC_FAMILY_FLOAT,
    TC_FAMILY_STRING,
    TC_FAMILY_TIME, /* DATE and the timestamps */
    TC_FAMILY_INTERVAL,
} tc_family;

typedef struct {
    int32_t months, days;
    int64_t nanos;
} tc_interval;

#define TC_PRINT_MAX 96

typedef struct {
    const char *name;
    const char *aliases[4];
    size_t width;
    tc_family family;
    /* A total order: -0.0 below 0.0, all NaNs equal and above everything, text by bytes. */
    int (*compare)(const void *a, const void *b);
    /* Maps values to integers whose order never contradicts `compare`. With `has_exact_ranks`,
     * equal ranks mean equal values. */
    void (*rank)(const void *values, size_t count, uint64_t *ranks);
    bool has_exact_ranks;
    /* Reads SQL's spelling, without surrounding spaces; false if malformed or out of range.
     * A STRING borrows the text. */
    bool (*parse)(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out);
    /* Writes at most TC_PRINT_MAX bytes, without a NUL. NULL for STRING. */
    size_t (*print)(tc_type type, const void *value, const tc_zone *zone, char *out);
} tc_type_info;

extern const tc_type_info tc_types[TC_TYPE_COUNT];

static inline const tc_type_info *tc_type_of(tc_type type)
{
    return &tc_types[type.id];
}

static inline bool tc_type_equal(tc_type a, tc_type b)
{
    return a.id == b.id;
}

const char *tc_type_name(tc_type type);
bool tc_type_is_number(tc_type type);

/* By name or alias in any case, words one space apart. An unknown name gets a suggestion. */
TC_MUST_CHECK tc_status tc_type_find(const char *name, tc_type *out, tc_error *err);

/* A type as one number, for messages. Unpacking refuses a number that names none. */
uint32_t tc_type_pack(tc_type type);
TC_MUST_CHECK tc_status tc_type_unpack(uint32_t packed, tc_type *out, tc_error *err);

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are copied as little-endian");

/* A signed integer of 1, 2, 4 or 8 bytes. */
static inline int64_t tc_integer_load(const void *value, size_t width)
{
    switch (width) {
    case 1:
        return *(const int8_t *)value;
    case 2:
        return *(const int16_t *)value;
    case 4:
        return *(const int32_t *)value;
    default:
        return *(const int64_t *)value;
    }
}
