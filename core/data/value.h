/* One value with its type: a constant, an argument, an option. */
#pragma once
#include "data/batch.h"

typedef struct {
    tc_type type;
    bool is_null;
    /* Laid out as in a vector, and all zero for NULL. A long string's bytes are borrowed. */
    union {
        uint8_t boolean;
        int8_t int8;
        int16_t int16;
        int32_t int32; /* also DATE */
        int64_t int64; /* also the timestamps */
        float real;
        double float64;
        tc_string string; /* any variable-length type */
        tc_interval interval;
        uint8_t bytes[TC_WIDEST_VALUE];
    } as;
} tc_value;

tc_value tc_value_at(const tc_vector *vector, size_t row);
/* A vector of one row that borrows *value. */
tc_vector tc_value_vector(const tc_value *value);

/* Of any integer, date or timestamp type. */
int64_t tc_value_integer(const tc_value *value);

/* Appends the output spelling; "NULL" for NULL. */
void tc_value_print(const tc_value *value, const tc_zone *zone, tc_buffer *out);

/* A name with a constant: `separator => ';'`. */
typedef struct {
    const char *name;
    tc_value value;
    int32_t sql_position; /* as in tc_error */
} tc_option;
