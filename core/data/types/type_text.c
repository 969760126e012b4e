/* Values of any type to and from text. */
#include "base/text/ascii.h"
#include "base/text/utf8.h"
#include "data/batch.h"
#include "data/numeric/decimal.h"

#define MOST_BYTES_SHOWN 80

tc_status tc_fail_spelling(tc_type type, const char *text, size_t length, const char *why,
                           tc_error *err)
{
    const size_t shown = tc_utf8_prefix(text, length, MOST_BYTES_SHOWN);
    const tc_family family = tc_type_of(type)->family;
    const tc_sqlstate sqlstate =
        family == TC_FAMILY_TIME || family == TC_FAMILY_INTERVAL || family == TC_FAMILY_TIME_OF_DAY
            ? TC_SQLSTATE_INVALID_DATETIME_FORMAT
            : TC_SQLSTATE_INVALID_TEXT_REPRESENTATION;
    return tc_fail_as(err, TC_ERR_DATA, sqlstate, "'%.*s%s' is not a valid %s%s%s", (int)shown,
                      text, shown < length ? "..." : "", tc_type_name(type), why ? ": " : "",
                      why ? why : "");
}

tc_status tc_fail_value_size(tc_type type, tc_error *err)
{
    return tc_fail(err, TC_ERR_LIMIT, "a value of type %s would be larger than 1 GiB",
                   tc_type_name(type));
}

/* Whether text that the type refused is spelt as its numbers are, so that only its size is wrong.
 */
static bool is_out_of_range(tc_type type, const char *text, size_t length)
{
    const tc_family family = tc_type_of(type)->family;
    tc_numeral numeral;
    if (!tc_numeral_read(text, length, &numeral))
        return false;
    if (tc_type_is_decimal(type) || family == TC_FAMILY_FLOAT)
        return true;
    return (family == TC_FAMILY_INTEGER || family == TC_FAMILY_DECIMAL) &&
           !memchr(text, '.', length) && !memchr(text, 'e', length) && !memchr(text, 'E', length);
}

static tc_status refuse(tc_type type, const char *text, size_t length, tc_error *err)
{
    if (tc_decimal_refuses_places(type, text, length))
        return tc_fail_places(type, text, length, err);
    const bool is_too_large = is_out_of_range(type, text, length);
    const tc_status status =
        tc_fail_spelling(type, text, length, is_too_large ? "it is out of range" : NULL, err);
    if (is_too_large)
        err->sqlstate = TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE;
    if (tc_type_of(type)->family == TC_FAMILY_TIME)
        tc_error_hint(err, "write times as in '2026-01-31' or '2026-01-31 14:30:00'");
    return status;
}

tc_status tc_type_parse(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, void *out, tc_error *err)
{
    const tc_type_info *info = tc_type_of(type);
    const bool trims = type.id != TC_TYPE_STRING && type.id != TC_TYPE_BYTEA;
    const char *start = text, *end = text + length;
    while (trims && start < end && tc_ascii_is_space(*start))
        start++;
    while (trims && start < end && tc_ascii_is_space(end[-1]))
        end--;
    if (info->read)
        return info->read(type, start, (size_t)(end - start), zone, arena, out, err);
    return info->parse(type, start, (size_t)(end - start), zone, out)
               ? TC_OK
               : refuse(type, text, length, err);
}

void tc_type_print(tc_type type, const void *value, const tc_zone *zone, tc_buffer *out)
{
    const tc_type_info *info = tc_type_of(type);
    if (info->write) {
        info->write(type, value, zone, out);
    } else if (info->is_variable) {
        tc_buffer_append(out, tc_string_bytes(value), tc_string_length(value));
    } else {
        char text[TC_PRINT_MAX];
        tc_buffer_append(out, text, info->print(type, value, zone, text));
    }
}

void tc_spell(tc_spelling *out, tc_type type, const void *value, const tc_zone *zone,
              tc_memory *memory)
{
    const tc_type_info *info = tc_type_of(type);
    out->grown = (tc_buffer){.memory = memory};
    if (info->write) {
        info->write(type, value, zone, &out->grown);
        out->bytes = out->grown.data ? out->grown.data : "";
        out->length = out->grown.length;
    } else if (info->is_variable) {
        out->bytes = tc_string_bytes(value);
        out->length = tc_string_length(value);
    } else {
        out->bytes = out->room;
        out->length = info->print(type, value, zone, out->room);
    }
}

bool tc_spelling_release(tc_spelling *spelling)
{
    const bool is_whole = !spelling->grown.failed;
    tc_buffer_release(&spelling->grown);
    return is_whole;
}

tc_status tc_type_keep(tc_type type, const tc_buffer *bytes, tc_arena *arena, tc_string *out,
                       tc_error *err)
{
    TC_TRY(tc_buffer_check(bytes, err));
    if (bytes->length > TC_MAX_VALUE_BYTES)
        return tc_fail_value_size(type, err);
    *out = tc_string_borrow(bytes->data, bytes->length);
    return tc_strings_keep(out, 1, arena, err);
}
