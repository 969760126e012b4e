/* JSONB as a value of another type. */
#include "data/numeric/decimal.h"
#include "data/types/array.h"
#include "data/types/jsonb.h"

static tc_status round_to_integer(const tc_string *cell, tc_type type, void *out, tc_error *err)
{
    const char *text = tc_string_bytes(cell);
    const size_t length = tc_string_length(cell);
    uint8_t whole[TC_WIDEST_VALUE];
    if (tc_decimal_parse(tc_decimal_type(TC_MAX_PRECISION, 0), text, length, NULL, whole)) {
        tc_wide value;
        tc_wide_load(&value, whole, sizeof whole);
        if (tc_decimal_store(type, &value, out))
            return TC_OK;
    }
    const tc_status status = tc_fail_spelling(type, text, length, "it is out of range", err);
    err->sqlstate = TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE;
    return status;
}

/* A string is read as the type's text, since JSON has no other way to hold a time or NaN. */
static tc_status convert_element(const tc_string *cell, tc_type type, const tc_zone *zone,
                                 tc_arena *arena, void *out, tc_error *err)
{
    if (type.id == TC_TYPE_JSONB) {
        *(tc_string *)out = *cell;
        return TC_OK;
    }
    if (type.id != TC_TYPE_STRING && tc_jsonb_kind(cell) != TC_JSON_STRING)
        return tc_jsonb_convert(cell, type, zone, arena, out, err);
    tc_string text;
    TC_TRY(tc_jsonb_text(cell, arena, &text, err));
    return tc_type_parse(type, tc_string_bytes(&text), tc_string_length(&text), zone, arena, out,
                         err);
}

static tc_status convert_elements(const tc_string *cell, tc_type type, const tc_zone *zone,
                                  tc_arena *scratch, tc_arena *arena, tc_string *out, tc_error *err)
{
    const size_t count = tc_jsonb_count(cell), width = tc_type_of(type)->width;
    uint8_t *room = tc_arena_alloc(scratch, count + 1, width + 1, err);
    if (!room)
        return TC_ERR_MEMORY;
    const tc_vector elements = {type, room, room + count * width};
    tc_jsonb_walk walk = tc_jsonb_open(cell);
    tc_string key, element;
    for (size_t i = 0; tc_jsonb_next(&walk, &key, &element); i++) {
        elements.nulls[i] = tc_jsonb_kind(&element) == TC_JSON_NULL;
        if (!elements.nulls[i])
            TC_TRY(convert_element(&element, type, zone, scratch, room + i * width, err));
    }
    return tc_array_make(&elements, count, arena, out, err);
}

tc_status tc_jsonb_convert(const tc_string *cell, tc_type type, const tc_zone *zone,
                           tc_arena *arena, void *out, tc_error *err)
{
    const tc_json_kind kind = tc_jsonb_kind(cell);
    if (kind == TC_JSON_ARRAY && type.id == TC_TYPE_ARRAY) {
        tc_arena scratch = {.memory = arena->memory};
        const tc_status status =
            convert_elements(cell, tc_element_type(type), zone, &scratch, arena, out, err);
        tc_arena_release(&scratch);
        return status;
    }
    if (kind == TC_JSON_NUMBER && tc_type_is_exact(type) && !tc_type_is_decimal(type))
        return round_to_integer(cell, type, out, err);
    if ((kind == TC_JSON_NUMBER && tc_type_is_number(type)) ||
        (kind == TC_JSON_OBJECT && type.id == TC_TYPE_GEOMETRY) ||
        (kind == TC_JSON_BOOLEAN && type.id == TC_TYPE_BOOLEAN))
        return tc_type_parse(type, tc_string_bytes(cell), tc_string_length(cell), zone, arena, out,
                             err);
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                    "cannot cast a JSON %s to %s", tc_json_kind_name(kind), tc_type_name(type));
    if (kind == TC_JSON_STRING)
        tc_error_hint(err, "take its text with ->>, and cast that");
    return TC_ERR_DATA;
}
