/* JSONB. Its bytes are stored, so their form is fixed: UTF-8 JSON, exactly as PostgreSQL prints it.
 *
 * - The only white space is one space after each comma and colon.
 * - An object's keys are distinct, shorter ones first and then by their bytes.
 * - Strings escape only " and \, and the characters below U+0020: \b \f \n \r \t, else as \u001f.
 * - Numbers keep every digit, and have no exponent.
 *
 * So each part of a value is a value too, and is read in place. Reading stays within the cell
 * whatever its bytes are. Results borrow from what the cell borrows. */
#pragma once
#include "data/type.h"

#define TC_MAX_JSON_DEPTH 2048

typedef enum {
    TC_JSON_NULL,
    TC_JSON_BOOLEAN,
    TC_JSON_NUMBER,
    TC_JSON_STRING,
    TC_JSON_ARRAY,
    TC_JSON_OBJECT,
} tc_json_kind;

tc_json_kind tc_jsonb_kind(const tc_string *cell);
/* "null", "boolean", "number", "string", "array" or "object". */
const char *tc_json_kind_name(tc_json_kind kind);

/* Goes through an array's elements or an object's members. It borrows the cell. */
typedef struct {
    const char *at, *end;
    bool is_object;
} tc_jsonb_walk;

/* Other kinds have no parts. */
tc_jsonb_walk tc_jsonb_open(const tc_string *cell);
/* False after the last. Both results are JSONB: *key is a JSON string, or empty in an array. */
bool tc_jsonb_next(tc_jsonb_walk *walk, tc_string *key, tc_string *value);

/* These return false if there is no such part. A negative index counts from the end. */
bool tc_jsonb_member(const tc_string *cell, const char *key, size_t length, tc_string *out);
bool tc_jsonb_element(const tc_string *cell, int64_t index, tc_string *out);
size_t tc_jsonb_count(const tc_string *cell);

/* PostgreSQL's @>. It takes time in proportion to the product of the two lengths at most, and so
 * can be cancelled. */
TC_MUST_CHECK tc_status tc_jsonb_contains(const tc_context *context, const tc_string *whole,
                                          const tc_string *part, bool *out, tc_error *err);
/* PostgreSQL's ?: whether the text is a key, a string in the array, or the string itself. */
bool tc_jsonb_has_key(const tc_string *cell, const char *key, size_t length);

/* As a STRING: a JSON string's characters, made in `arena` if need be, or any other kind's JSON. */
TC_MUST_CHECK tc_status tc_jsonb_text(const tc_string *cell, tc_arena *arena, tc_string *out,
                                      tc_error *err);

/* A number as a number type, true or false as a BOOLEAN, an object as a GEOMETRY, or an array as an
 * array type, made in `arena`. TC_ERR_DATA for any other pair. */
TC_MUST_CHECK tc_status tc_jsonb_convert(const tc_string *cell, tc_type type, const tc_zone *zone,
                                         tc_arena *arena, void *out, tc_error *err);

/* For the table of types. Reading is also how JSONB is built: write any JSON, then read it. */
tc_status tc_jsonb_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, tc_string *out, tc_error *err);
/* PostgreSQL's order: null, strings, numbers, booleans, arrays, objects. Arrays and objects go by
 * their number of parts, and then by the first that differ. The text orders what is left, such as
 * 1.0 and 1.00, so only equal bytes are equal. */
int tc_compare_jsonb(const void *a, const void *b);
void tc_rank_jsonb(const void *values, size_t count, uint64_t *ranks);

/* Appends UTF-8 text as a JSON string, with its quotes and with the escapes of JSONB. */
void tc_jsonb_add_string(const char *text, size_t length, tc_buffer *out);
