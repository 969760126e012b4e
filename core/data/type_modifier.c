#include "data/type_modifier.h"

#include "base/text/utf8.h"
#include "data/time/calendar.h"

/* As in PostgreSQL. */
#define MOST_CHARACTERS 10485760
#define MOST_PLACES 6
#define MICROS_OF_2000 (10957 * TC_MICROS_PER_DAY)

#define MOST_BYTES_SHOWN 40

bool tc_modifier_suits(tc_type_modifier modifier, tc_type type)
{
    switch (modifier.kind) {
    case TC_MODIFIER_NONE:
        return true;
    case TC_MODIFIER_VARCHAR:
    case TC_MODIFIER_CHAR:
        return type.id == TC_TYPE_STRING && modifier.limit >= 1 &&
               modifier.limit <= MOST_CHARACTERS;
    case TC_MODIFIER_PRECISION:
        return modifier.limit <= MOST_PLACES &&
               (type.id == TC_TYPE_TIMESTAMP || type.id == TC_TYPE_TIMESTAMPTZ ||
                type.id == TC_TYPE_TIME);
    }
    return false;
}

static const char *name_of(tc_type_modifier modifier, tc_type type)
{
    return modifier.kind == TC_MODIFIER_VARCHAR ? "VARCHAR"
           : modifier.kind == TC_MODIFIER_CHAR  ? "CHAR"
                                                : tc_type_name(type);
}

void tc_modifier_print(tc_type_modifier modifier, tc_type type, tc_buffer *out)
{
    tc_buffer_add(out, name_of(modifier, type));
    if (modifier.kind != TC_MODIFIER_NONE)
        tc_buffer_printf(out, "(%u)", modifier.limit);
}

/* PostgreSQL rounds a half away from the start of 2000, from which it counts its timestamps. */
static tc_status round_time(uint32_t places, tc_type type, int64_t *micros, tc_error *err)
{
    static const int64_t steps[MOST_PLACES + 1] = {1000000, 100000, 10000, 1000, 100, 10, 1};
    const int64_t step = steps[places], rest = tc_floor_mod(*micros, step);
    const bool half_rises = type.id == TC_TYPE_TIME || *micros >= MICROS_OF_2000;
    const bool rises = 2 * rest > step || (2 * rest == step && half_rises);
    return __builtin_add_overflow(*micros, rises ? step - rest : -rest, micros)
               ? tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                            "%s out of range", tc_type_name(type))
               : TC_OK;
}

static tc_status fit_text(tc_type_modifier modifier, tc_string *cell, tc_error *err)
{
    const tc_string given = *cell;
    const char *bytes = tc_string_bytes(&given);
    const size_t length = tc_string_length(&given);
    const size_t room =
        length <= modifier.limit ? length : tc_utf8_skip(bytes, length, modifier.limit);
    size_t kept = length;
    while (kept > (modifier.kind == TC_MODIFIER_CHAR ? 0 : room) && bytes[kept - 1] == ' ')
        kept--;
    if (kept > room) {
        const size_t shown = tc_utf8_prefix(bytes, length, MOST_BYTES_SHOWN);
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_STRING_DATA_RIGHT_TRUNCATION,
                          "'%.*s%s' is too long for %s(%u)", (int)shown, bytes,
                          shown < length ? "..." : "", name_of(modifier, TC_TYPE(STRING)),
                          modifier.limit);
    }
    if (kept < length)
        *cell = tc_string_borrow(bytes, kept);
    return TC_OK;
}

tc_status tc_modifier_apply(tc_type_modifier modifier, tc_type type, void *cell, tc_error *err)
{
    if (modifier.kind == TC_MODIFIER_NONE)
        return TC_OK;
    return modifier.kind == TC_MODIFIER_PRECISION ? round_time(modifier.limit, type, cell, err)
                                                  : fit_text(modifier, cell, err);
}
