/* Reads Thrift's compact protocol. The first fault sets `failed`, and all later reads give zeros
 * and empty things, so one check at the end is enough. A function is told which type the bytes
 * claim to be, and fails if that is not the one it reads. */
#pragma once
#include "formats/parquet/bytes.h"

typedef struct {
    tc_byte_range bytes;
    bool failed;
} tc_thrift;

typedef struct {
    int id;
    tc_thrift_type type;
} tc_thrift_field;

/* Loops over the fields of a struct. The body must read or skip each. */
#define TC_THRIFT_FIELDS(in, claimed, field)                             \
    for (tc_thrift_field field = tc_thrift_open_struct((in), (claimed)); \
         tc_thrift_next_field((in), &(field));)

tc_thrift_field tc_thrift_open_struct(tc_thrift *in, tc_thrift_type type);
bool tc_thrift_next_field(tc_thrift *in, tc_thrift_field *field);

/* The number of elements, which is at most that of the bytes left, and their type. */
size_t tc_thrift_list(tc_thrift *in, tc_thrift_type type, tc_thrift_type *element);
/* Of any width. A boolean in a list counts as one, and is 1 if true. */
int64_t tc_thrift_integer(tc_thrift *in, tc_thrift_type type);
/* An integer from 0 to `most`. */
uint64_t tc_thrift_count(tc_thrift *in, tc_thrift_type type, uint64_t most);
tc_byte_range tc_thrift_binary(tc_thrift *in, tc_thrift_type type);
/* A field's value. */
void tc_thrift_skip(tc_thrift *in, tc_thrift_type type);
/* Skips a union, and returns the id of the field that it has. */
int tc_thrift_choice(tc_thrift *in, tc_thrift_type type);
