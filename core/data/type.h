/* The table of SQL types: width, order, parsing and printing. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/context.h"
#include "data/string.h"

/* The numbers are stored, and travel between processes: append only. */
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
    TC_TYPE_INT128,       /* data/numeric/decimal.h, as are the next four */
    TC_TYPE_DECIMAL32,
    TC_TYPE_DECIMAL64,
    TC_TYPE_DECIMAL128,
    TC_TYPE_DECIMAL256,
    TC_TYPE_IPV4, /* data/types/identifier.h, as are the next two */
    TC_TYPE_IPV6,
    TC_TYPE_UUID,
    TC_TYPE_ARRAY,             /* tc_string; data/types/array.h */
    TC_TYPE_JSONB,             /* tc_string; data/types/jsonb.h */
    TC_TYPE_HLL,               /* tc_string; data/sketch/hll.h */
    TC_TYPE_HLL_HASHVAL,       /* int64_t */
    TC_TYPE_GEOMETRY,          /* tc_string; data/geometry/geometry.h */
    TC_TYPE_PERCENTILE_SKETCH, /* tc_string; data/sketch/summary.h, as are the next two */
    TC_TYPE_TIME_WEIGHT_SUMMARY,
    TC_TYPE_COUNTER_SUMMARY,
    TC_TYPE_TIME,  /* int64_t microseconds since midnight, up to 24:00:00 */
    TC_TYPE_BYTEA, /* tc_string of any bytes */
    TC_TYPE_COUNT,
} tc_type_id;

/* The types of PostgreSQL's catalog. Each has the values and the operations of a base type, and so
 * counts as equal to it. A domain is neither stored nor sent to workers. */
typedef enum {
    TC_DOMAIN_NONE,
    TC_DOMAIN_OID,      /* a BIGINT that clients get in four bytes */
    TC_DOMAIN_CHAR,     /* "char", a STRING of one letter */
    TC_DOMAIN_VECTOR,   /* an array that counts from 0, and is written as "1 2" */
    TC_DOMAIN_REGCLASS, /* from here on, an oid that is written as a name */
    TC_DOMAIN_REGTYPE,
    TC_DOMAIN_REGPROC,
    TC_DOMAIN_REGNAMESPACE,
    TC_DOMAIN_REGROLE,
} tc_domain;

/* Parameters that a type lacks are 0. */
typedef struct {
    tc_type_id id;
    uint8_t precision, scale; /* of a DECIMAL, or of an array's elements */
    uint8_t element;          /* the tc_type_id of an array's elements */
    /* A DECIMAL whose places nobody declared refuses a value that it would have to round. It holds
     * the same values as one that rounds, so the two types count as equal. */
    bool never_rounds : 1;
    uint8_t domain : 7; /* a tc_domain; of an array, that of its elements, or VECTOR */
} tc_type;

#define TC_TYPE(name) ((tc_type){.id = TC_TYPE_##name})

typedef enum {
    TC_FAMILY_NULL,
    TC_FAMILY_BOOLEAN,
    TC_FAMILY_INTEGER, /* up to 8 bytes */
    TC_FAMILY_FLOAT,
    TC_FAMILY_STRING,
    TC_FAMILY_TIME, /* DATE and the timestamps */
    TC_FAMILY_INTERVAL,
    TC_FAMILY_DECIMAL,    /* the DECIMALs and LARGEINT */
    TC_FAMILY_IDENTIFIER, /* IPV4, IPV6 and UUID */
    TC_FAMILY_ARRAY,
    TC_FAMILY_JSON,
    TC_FAMILY_SKETCH, /* HLL and its hashes, and the summaries */
    TC_FAMILY_GEOMETRY,
    TC_FAMILY_TIME_OF_DAY,
    TC_FAMILY_BINARY,
} tc_family;

typedef struct {
    int32_t months, days;
    int64_t nanos;
} tc_interval;

#define TC_PRINT_MAX 96
#define TC_WIDEST_VALUE 32
/* Of a variable-length value. */
#define TC_MAX_VALUE_BYTES ((size_t)1 << 30)

typedef struct {
    const char *name;
    const char *aliases[4];
    size_t width;
    tc_family family;
    /* Its cells are tc_strings, and equal values have equal bytes. Those may come from a file or
     * another process, so whatever interprets them checks lengths. */
    bool is_variable;
    /* A total order: -0.0 below 0.0, all NaNs equal and above everything, text by bytes. */
    int (*compare)(const void *a, const void *b);
    /* Maps values to integers whose order never contradicts `compare`. With `has_exact_ranks`,
     * equal ranks mean equal values. */
    void (*rank)(const void *values, size_t count, uint64_t *ranks);
    bool has_exact_ranks;

    /* A type of fixed width has these two; so that any type will do, call tc_type_parse and
     * tc_type_print instead. The first reads SQL's spelling, without surrounding spaces, and is
     * false if that is malformed or out of range. The second writes at most TC_PRINT_MAX bytes. */
    bool (*parse)(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out);
    size_t (*print)(tc_type type, const void *value, const tc_zone *zone, char *out);
    /* A variable-length type has these instead, and no `write` if its bytes are its text. */
    tc_status (*read)(tc_type type, const char *text, size_t length, const tc_zone *zone,
                      tc_arena *arena, tc_string *out, tc_error *err);
    void (*write)(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out);
} tc_type_info;

extern const tc_type_info tc_types[TC_TYPE_COUNT];

static inline const tc_type_info *tc_type_of(tc_type type)
{
    return &tc_types[type.id];
}

static inline bool tc_type_equal(tc_type a, tc_type b)
{
    return a.id == b.id && a.precision == b.precision && a.scale == b.scale &&
           a.element == b.element;
}

static inline bool tc_type_is_variable(tc_type type)
{
    return tc_type_of(type)->is_variable;
}

/* Writes the value that has this rank, for a type with exact ranks. */
void tc_type_unrank(tc_type type, uint64_t rank, void *out);

/* With its parameters, as in DECIMAL(9,2)[]. Valid for good. */
const char *tc_type_name(tc_type type);
/* An integer, a decimal or a float. */
bool tc_type_is_number(tc_type type);

/* By name or alias in any case, words one space apart; parameters as tc_type_name has them. An
 * unknown name gets a suggestion. */
TC_MUST_CHECK tc_status tc_type_find(const char *name, tc_type *out, tc_error *err);

/* A type as one number, which is stored: from the low byte up, its id, precision, scale and
 * element, with `never_rounds` in the top bit. Unpacking refuses a number that names none. */
uint32_t tc_type_pack(tc_type type);
TC_MUST_CHECK tc_status tc_type_unpack(uint32_t packed, tc_type *out, tc_error *err);

/* Reads SQL's spelling of any type into a cell; TC_ERR_DATA if it is none. A STRING borrows the
 * text. Other types but BYTEA ignore white space around it. They put what they borrow into `arena`.
 */
TC_MUST_CHECK tc_status tc_type_parse(tc_type type, const char *text, size_t length,
                                      const tc_zone *zone, tc_arena *arena, void *out,
                                      tc_error *err);
/* Appends the spelling of any type's cell. */
void tc_type_print(tc_type type, const void *value, const tc_zone *zone, tc_buffer *out);

/* The same for callers that go on to quote or measure it. It borrows the cell, and allocates only
 * for a type that has `write`. */
typedef struct {
    const char *bytes;
    size_t length;
    char room[TC_PRINT_MAX];
    tc_buffer grown;
} tc_spelling;

void tc_spell(tc_spelling *out, tc_type type, const void *value, const tc_zone *zone,
              tc_memory *memory);
/* False if the text was cut short for lack of memory. */
bool tc_spelling_release(tc_spelling *spelling);

/* For those who make variable-length values. The first copies the bytes into a cell, unless they
 * are too many or their text has failed. `why` may be NULL. */
TC_MUST_CHECK tc_status tc_type_keep(tc_type type, const tc_buffer *bytes, tc_arena *arena,
                                     tc_string *out, tc_error *err);
tc_status tc_fail_spelling(tc_type type, const char *text, size_t length, const char *why,
                           tc_error *err);
tc_status tc_fail_value_size(tc_type type, tc_error *err);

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
