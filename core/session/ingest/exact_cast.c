#include "session/ingest/exact_cast.h"

#include <math.h>

#include "base/text/utf8.h"
#include "data/numeric/decimal.h"

#define NANOS_PER_MICRO 1000
#define MOST_SHOWN_BYTES 60

static bool is_integer(tc_type type)
{
    return tc_type_of(type)->family == TC_FAMILY_INTEGER || type.id == TC_TYPE_INT128;
}

/* Between the integers and DOUBLE. Points have no integers beyond 64 bits. */
static bool cast_whole(const tc_value *value, tc_value *out)
{
    const double given = value->as.float64;
    const size_t width = tc_type_of(out->type)->width;
    if (value->type.id == TC_TYPE_DOUBLE && !(fabs(given) < 0x1p127 && given == trunc(given)))
        return false;
    const __int128_t number = value->type.id == TC_TYPE_DOUBLE
                                  ? (__int128_t)given
                                  : tc_int128_load(&value->as, tc_type_of(value->type)->width);
    if (out->type.id == TC_TYPE_DOUBLE)
        return (__int128_t)(out->as.float64 = (double)number) == number;
    memcpy(&out->as, &number, width);
    return width == sizeof number || tc_integer_load(&out->as, width) == number;
}

/* Sets *is_read if the value's spelling is one of the type of *out. */
static tc_status respell(const tc_value *value, tc_arena *arena, tc_value *out, bool *is_read,
                         tc_error *err)
{
    tc_spelling text;
    tc_spell(&text, value->type, &value->as, NULL, arena->memory);
    const char *kept = tc_arena_string(arena, text.bytes, text.length, err);
    const size_t length = text.length;
    if (!tc_spelling_release(&text) || !kept)
        return tc_fail(err, TC_ERR_MEMORY, "out of memory");
    const tc_status status = tc_type_parse(out->type, kept, length, NULL, arena, &out->as, err);
    *is_read = status == TC_OK;
    return status == TC_ERR_MEMORY ? status : TC_OK;
}

static bool are_equal(const tc_value *a, const tc_value *b)
{
    return tc_type_of(a->type)->compare(&a->as, &b->as) == 0;
}

static tc_status cast_by_text(const tc_value *value, tc_arena *arena, tc_value *out, bool *is_exact,
                              tc_error *err)
{
    tc_value back = {.type = value->type};
    /* An integer comes back from a DECIMAL's "3.00" only as a DECIMAL. */
    out->type.never_rounds = tc_type_of(out->type)->family == TC_FAMILY_DECIMAL;
    TC_TRY(respell(value, arena, out, is_exact, err));
    if (!*is_exact || (out->type.never_rounds && is_integer(value->type)))
        return TC_OK;
    TC_TRY(respell(out, arena, &back, is_exact, err));
    *is_exact = *is_exact && are_equal(value, &back);
    return TC_OK;
}

static tc_status cast(const tc_value *value, tc_arena *arena, tc_value *out, bool *is_exact,
                      tc_error *err)
{
    const tc_type from = value->type, to = out->type;
    if ((*is_exact = from.id == to.id)) {
        out->as = value->as;
    } else if (from.id == TC_TYPE_TIMESTAMP_NS) {
        out->as.int64 = value->as.int64 / NANOS_PER_MICRO;
        *is_exact = value->as.int64 % NANOS_PER_MICRO == 0;
    } else if (tc_type_is_number(from) && (is_integer(to) || to.id == TC_TYPE_DOUBLE)) {
        *is_exact = cast_whole(value, out);
    } else if (from.id == TC_TYPE_STRING || (tc_type_is_number(from) && tc_type_is_number(to))) {
        return cast_by_text(value, arena, out, is_exact, err);
    }
    return TC_OK;
}

static tc_status refuse(const tc_value *value, tc_type type, tc_type_modifier modifier,
                        tc_memory *memory, tc_error *err)
{
    tc_buffer name = {.memory = memory};
    tc_spelling text;
    tc_modifier_print(modifier, type, &name);
    tc_spell(&text, value->type, &value->as, NULL, memory);
    tc_status status = tc_buffer_check(&name, err);
    if (status == TC_OK)
        status =
            tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATATYPE_MISMATCH,
                       "its type %s cannot hold the %s %.*s", name.data, tc_type_name(value->type),
                       (int)tc_utf8_prefix(text.bytes, text.length, MOST_SHOWN_BYTES), text.bytes);
    tc_spelling_release(&text);
    tc_buffer_release(&name);
    return status;
}

tc_status tc_cast_exactly(tc_value *value, tc_type type, tc_type_modifier modifier, tc_arena *arena,
                          tc_error *err)
{
    tc_value result = {.type = type};
    bool is_exact;
    TC_TRY(cast(value, arena, &result, &is_exact, err));
    if (is_exact && modifier.kind != TC_MODIFIER_NONE) {
        tc_value fitted = result;
        is_exact = tc_modifier_apply(modifier, type, &fitted.as, err) == TC_OK &&
                   are_equal(&fitted, &result);
    }
    if (!is_exact)
        return refuse(value, type, modifier, arena->memory, err);
    *value = result;
    return TC_OK;
}
