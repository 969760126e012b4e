/* Writes Thrift's compact protocol into a buffer, which the caller checks at the end. A struct's
 * fields must come in the order of their ids. */
#pragma once
#include "base/buffer.h"
#include "formats/parquet/spec.h"

/* A struct that is being written. Start one that is no field with {.out = buffer}. */
typedef struct {
    tc_buffer *out;
    int last_id;
} tc_thrift_struct;

/* Only the field's header: its value must follow. A boolean has none. */
void tc_thrift_add_field(tc_thrift_struct *to, int id, tc_thrift_type type);
void tc_thrift_add_i32(tc_thrift_struct *to, int id, int32_t value);
void tc_thrift_add_i64(tc_thrift_struct *to, int id, uint64_t value);
void tc_thrift_add_boolean(tc_thrift_struct *to, int id, bool value);
void tc_thrift_add_binary(tc_thrift_struct *to, int id, const void *bytes, size_t length);
void tc_thrift_add_text(tc_thrift_struct *to, int id, const char *text);
/* The elements must follow. */
void tc_thrift_add_list(tc_thrift_struct *to, int id, tc_thrift_type element, size_t count);
tc_thrift_struct tc_thrift_add_struct(tc_thrift_struct *to, int id);
/* A union whose chosen field is an empty struct. */
void tc_thrift_add_choice(tc_thrift_struct *to, int id, int chosen);
void tc_thrift_end(const tc_thrift_struct *finished);

/* Values without a header, as in a list. Parquet's encodings have the same integers. */
void tc_varint_append(tc_buffer *out, uint64_t value);
void tc_zigzag_append(tc_buffer *out, int64_t value);
void tc_thrift_binary_append(tc_buffer *out, const void *bytes, size_t length);
