/* Reading parts of JSONB. A part that is not there is NULL. */
#include "data/types/jsonb.h"
#include "functions/rowwise.h"
#include "functions/scalar/casts.h"

static bool find_part(const tc_call *call, size_t row, tc_string *out)
{
    const tc_string *whole = tc_cell_argument(call, 0, row);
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

#define JSONB TC_TYPE_JSONB
#define TEXT TC_TYPE_STRING

const tc_function tc_jsonb_functions[] = {
    {"->", JSONB, {JSONB, TEXT}, .kernel = part_as_jsonb},
    {"->", JSONB, {JSONB, TC_TYPE_INT64}, .kernel = part_as_jsonb},
    {"->>", TEXT, {JSONB, TEXT}, .kernel = part_as_text},
    {"->>", TEXT, {JSONB, TC_TYPE_INT64}, .kernel = part_as_text},
    {0},
};
