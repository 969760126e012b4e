/* Reading and testing parts of JSONB. A part that is not there is NULL. */
#include <math.h>

#include "data/numeric/number.h"
#include "data/types/array.h"
#include "data/types/jsonb.h"
#include "functions/rowwise.h"
#include "functions/scalar/casts.h"

static tc_array texts_argument(const tc_call *call, size_t row)
{
    return tc_array_open(call->operands[1].vector.type, tc_cell_argument(call, 1, row));
}

/* Each step is a key, or in an array an index. */
static bool follow_path(const tc_string *whole, tc_array path, tc_string *out)
{
    *out = *whole;
    for (size_t i = 0; i < path.count; i++) {
        const tc_string from = *out;
        tc_string step;
        int64_t index;
        if (!tc_array_get(&path, i, &step))
            return false;
        const char *text = tc_string_bytes(&step);
        if (!(tc_jsonb_kind(&from) == TC_JSON_ARRAY
                  ? tc_parse_int64(text, tc_string_length(&step), &index) &&
                        tc_jsonb_element(&from, index, out)
                  : tc_jsonb_member(&from, text, tc_string_length(&step), out)))
            return false;
    }
    return true;
}

static bool find_part(const tc_call *call, size_t row, tc_string *out)
{
    const tc_string *whole = tc_cell_argument(call, 0, row);
    if (call->operands[1].vector.type.id == TC_TYPE_ARRAY)
        return follow_path(whole, texts_argument(call, row), out);
    if (call->operands[1].vector.type.id != TC_TYPE_STRING)
        return tc_jsonb_element(whole, TC_ARGUMENT(call, 1, int64_t, row), out);
    const tc_string_view key = tc_text_argument(call, 1, row);
    return tc_jsonb_member(whole, key.bytes, key.length, out);
}

TC_ROWWISE(part_as_jsonb)
{
    call->skip[row] = !find_part(call, row, tc_cell_result(call, row));
    return TC_OK;
}

TC_ROWWISE(part_as_text)
{
    tc_string part;
    call->skip[row] = !find_part(call, row, &part) || tc_jsonb_kind(&part) == TC_JSON_NULL;
    return call->skip[row] ? TC_OK
                           : tc_jsonb_text(&part, call->strings, tc_cell_result(call, row), err);
}

/* The variant is the argument that contains the other. */
TC_ROWWISE(contains)
{
    const size_t whole = (size_t)call->variant;
    bool result;
    TC_TRY(tc_jsonb_contains(call->context, tc_cell_argument(call, whole, row),
                             tc_cell_argument(call, 1 - whole, row), &result, err));
    TC_RESULT(call, uint8_t, row) = result;
    return TC_OK;
}

TC_ROWWISE(has_key)
{
    const tc_string_view key = tc_text_argument(call, 1, row);
    TC_RESULT(call, uint8_t, row) =
        tc_jsonb_has_key(tc_cell_argument(call, 0, row), key.bytes, key.length);
    return TC_OK;
}

/* The variant is whether it must have all of them. NULLs do not count. */
TC_ROWWISE(has_keys)
{
    const tc_array keys = texts_argument(call, row);
    bool result = call->variant;
    for (size_t i = 0; i < keys.count && result == (call->variant != 0); i++) {
        tc_string key;
        if (tc_array_get(&keys, i, &key))
            result = tc_jsonb_has_key(tc_cell_argument(call, 0, row), tc_string_bytes(&key),
                                      tc_string_length(&key));
    }
    TC_RESULT(call, uint8_t, row) = result;
    return TC_OK;
}

TC_ROWWISE(from_jsonb)
{
    const tc_string *value = tc_cell_argument(call, 0, row);
    call->skip[row] = tc_jsonb_kind(value) == TC_JSON_NULL;
    return call->skip[row] ? TC_OK
                           : tc_jsonb_convert(value, call->expr->type, call->context->zone,
                                              call->strings, tc_cell_result(call, row), err);
}

tc_status tc_cast_from_jsonb(const tc_call *call, tc_error *err)
{
    return from_jsonb(call, err);
}

/* Reads the JSON into the row's result, and releases it. */
static tc_status keep_json(const tc_call *call, size_t row, tc_buffer *json, tc_error *err)
{
    tc_status status = tc_buffer_check(json, err);
    if (status == TC_OK)
        status = tc_type_parse(TC_TYPE(JSONB), json->data, json->length, NULL, call->strings,
                               tc_cell_result(call, row), err);
    if (status == TC_OK)
        status = tc_strings_keep(tc_cell_result(call, row), 1, call->strings, err);
    tc_buffer_release(json);
    return status;
}

/* NaN and the infinities become strings. */
TC_ROWWISE(to_jsonb)
{
    const tc_type type = call->operands[0].vector.type;
    tc_buffer json = {.memory = call->strings->memory};
    tc_spelling text;
    tc_spell(&text, type, tc_cell_argument(call, 0, row), NULL, json.memory);
    const bool is_string = tc_type_of(type)->family == TC_FAMILY_FLOAT
                               ? !isfinite(tc_float_argument(call, 0, row))
                               : type.id == TC_TYPE_STRING;
    if (is_string)
        tc_jsonb_add_string(text.bytes, text.length, &json);
    else
        tc_buffer_append(&json, text.bytes, text.length);
    json.failed |= !tc_spelling_release(&text);
    return keep_json(call, row, &json, err);
}

static tc_status check_convertible(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)out;
    const tc_type type = arguments[0]->type;
    return tc_type_is_number(type) || type.id <= TC_TYPE_STRING || type.id == TC_TYPE_JSONB
               ? TC_OK
               : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                            "making JSON of %s is not supported: cast it to TEXT",
                            tc_type_name(type));
}

/* Its arguments are JSONB already: keys and values in turn. */
TC_ROWWISE(build_object)
{
    tc_buffer json = {.memory = call->strings->memory};
    for (size_t i = 0; i < call->expr->argument_count; i++) {
        const tc_operand *operand = &call->operands[i];
        const tc_string *part = tc_cell_argument(call, i, row);
        const bool is_null = tc_vector_is_null(&operand->vector, row & operand->row_mask);
        if (i % 2 == 0 && (is_null || tc_jsonb_kind(part) != TC_JSON_STRING)) {
            tc_buffer_release(&json);
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                              "the key of a JSON object must be text, and not NULL");
        }
        tc_buffer_add(&json, i == 0 ? "{" : i % 2 ? ":" : ",");
        tc_buffer_add(&json, is_null ? "null" : "");
        tc_buffer_append(&json, tc_string_bytes(part), tc_string_length(part));
    }
    tc_buffer_add(&json, "}");
    return keep_json(call, row, &json, err);
}

#define JSONB TC_TYPE_JSONB
#define TEXT TC_TYPE_STRING

const tc_function tc_jsonb_functions[] = {
    {"->", JSONB, {JSONB, TEXT}, .kernel = part_as_jsonb},
    {"->", JSONB, {JSONB, TC_TYPE_INT64}, .kernel = part_as_jsonb},
    {"->>", TEXT, {JSONB, TEXT}, .kernel = part_as_text},
    {"->>", TEXT, {JSONB, TC_TYPE_INT64}, .kernel = part_as_text},
    {"#>", JSONB, {JSONB, TC_TEXT_ARRAY}, .kernel = part_as_jsonb},
    {"#>>", TEXT, {JSONB, TC_TEXT_ARRAY}, .kernel = part_as_text},
    {"@>", TC_TYPE_BOOLEAN, {JSONB, JSONB}, 0, contains, .variant = 0},
    {"<@", TC_TYPE_BOOLEAN, {JSONB, JSONB}, 0, contains, .variant = 1},
    {"?", TC_TYPE_BOOLEAN, {JSONB, TEXT}, .kernel = has_key},
    {"?|", TC_TYPE_BOOLEAN, {JSONB, TC_TEXT_ARRAY}, 0, has_keys, .variant = false},
    {"?&", TC_TYPE_BOOLEAN, {JSONB, TC_TEXT_ARRAY}, 0, has_keys, .variant = true},
    {"to_jsonb", JSONB, {TC_ANY_TYPE}, TC_CAN_FAIL, to_jsonb, .result_type = check_convertible},
    {"JSON OBJECT",
     JSONB,
     {JSONB},
     TC_CAN_FAIL | TC_SEES_NULLS | TC_VARIADIC,
     .kernel = build_object},
    {0},
};
