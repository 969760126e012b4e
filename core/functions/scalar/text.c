/* Functions of text. Positions and lengths count characters, from 1. */
#include <stdio.h>
#include <utf8proc.h>

#include "base/text/size.h"
#include "functions/rowwise.h"

#define LONGEST_RESULT ((size_t)64 << 20)
#define SHARP_S 0xDF /* has no capital in PostgreSQL, but has in utf8proc */

enum {
    LEFT = 1,
    RIGHT = 2,
    LOWER = 0,
    UPPER = 1
};

static tc_status give(const tc_call *call, size_t row, tc_string_view text)
{
    TC_RESULT(call, tc_string, row) = tc_string_borrow(text.bytes, text.length);
    return TC_OK;
}

static tc_status make_room(const tc_call *call, size_t length, char **out, tc_error *err)
{
    if (length > LONGEST_RESULT)
        return tc_fail(err, TC_ERR_LIMIT, "%s would make a text longer than the limit of %s",
                       call->expr->function->name, tc_size_print(LONGEST_RESULT).text);
    *out = tc_arena_take(call->strings, length, 1, err);
    return *out ? TC_OK : TC_ERR_MEMORY;
}

static tc_string_view after(tc_string_view text, size_t bytes)
{
    return (tc_string_view){text.bytes + bytes, text.length - bytes};
}

static size_t bytes_of(tc_string_view text, int64_t characters)
{
    return tc_utf8_skip(text.bytes, text.length, (size_t)TC_MAX(characters, 0));
}

/* Where `part` first begins, or the text's length. An empty part is never found. */
static size_t find(tc_string_view text, tc_string_view part)
{
    const char *found =
        part.length ? memmem(text.bytes, text.length, part.bytes, part.length) : NULL;
    return found ? (size_t)(found - text.bytes) : text.length;
}

static size_t count_parts(tc_string_view text, tc_string_view part)
{
    size_t count = 0;
    for (size_t at; (at = find(text, part)) < text.length; count++)
        text = after(text, at + part.length);
    return count;
}

TC_ROWWISE(concatenate)
{
    const tc_string_view a = tc_text_argument(call, 0, row), b = tc_text_argument(call, 1, row);
    char *room;
    TC_TRY(make_room(call, a.length + b.length, &room, err));
    memcpy(mempcpy(room, a.bytes, a.length), b.bytes, b.length);
    return give(call, row, (tc_string_view){room, a.length + b.length});
}

TC_ROWWISE(length_of)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    TC_RESULT(call, int32_t, row) = (int32_t)tc_utf8_count(text.bytes, text.length);
    return TC_OK;
}

TC_ROWWISE(byte_count)
{
    TC_RESULT(call, int32_t, row) = (int32_t)tc_text_argument(call, 0, row).length;
    return TC_OK;
}

/* Writes the pattern again and again, until there are `length` bytes. */
static void fill(char *out, size_t length, tc_string_view pattern)
{
    for (size_t at = 0; at < length; at += pattern.length)
        memcpy(out + at, pattern.bytes, TC_MIN(pattern.length, length - at));
}

/* A count that is sure to pass the limit is lowered, so that sizes cannot overflow. */
static size_t count_argument(const tc_call *call, size_t row)
{
    const int64_t count = TC_ARGUMENT(call, 1, int64_t, row);
    return TC_MIN((size_t)TC_MAX(count, 0), UINT32_MAX);
}

TC_ROWWISE(repeat)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    const size_t length = text.length * count_argument(call, row);
    char *room;
    TC_TRY(make_room(call, length, &room, err));
    fill(room, length, text);
    return give(call, row, (tc_string_view){room, length});
}

/* A text that is too long loses its end, whichever side is padded. */
TC_ROWWISE(pad)
{
    tc_string_view text = tc_text_argument(call, 0, row);
    const tc_string_view filler =
        call->expr->argument_count > 2 ? tc_text_argument(call, 2, row) : (tc_string_view){" ", 1};
    const size_t wanted = count_argument(call, row);
    text.length = bytes_of(text, (int64_t)wanted);
    const size_t missing = wanted - tc_utf8_count(text.bytes, text.length);
    const size_t each = tc_utf8_count(filler.bytes, filler.length);
    const size_t added =
        each ? missing / each * filler.length + bytes_of(filler, (int64_t)(missing % each)) : 0;
    char *room;
    TC_TRY(make_room(call, text.length + added, &room, err));
    memcpy(call->variant == LEFT ? room + added : room, text.bytes, text.length);
    fill(call->variant == LEFT ? room : room + text.length, added, filler);
    return give(call, row, (tc_string_view){room, text.length + added});
}

TC_ROWWISE(reverse)
{
    tc_string_view text = tc_text_argument(call, 0, row);
    const size_t length = text.length;
    char *room;
    TC_TRY(make_room(call, length, &room, err));
    while (text.length > 0) {
        const size_t size = bytes_of(text, 1);
        memcpy(room + text.length - size, text.bytes, size);
        text = after(text, size);
    }
    return give(call, row, (tc_string_view){room, length});
}

TC_ROWWISE(change_case)
{
    tc_string_view text = tc_text_argument(call, 0, row);
    /* No letter grows by more than half. */
    char *room = tc_arena_take(call->strings, text.length * 2, 1, err), *end = room;
    if (!room)
        return TC_ERR_MEMORY;
    const char first_changed = call->variant == UPPER ? 'a' : 'A';
    while (text.length > 0) {
        utf8proc_int32_t letter = (unsigned char)text.bytes[0];
        if (letter < 0x80) {
            const bool changes = letter >= first_changed && letter < first_changed + 26;
            *end++ = (char)(changes ? letter ^ ('a' - 'A') : letter);
            text = after(text, 1);
            continue;
        }
        const utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)text.bytes, (ptrdiff_t)text.length, &letter);
        if (size < 0)
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                              "the text is not valid UTF-8");
        if (letter != SHARP_S)
            letter = call->variant == UPPER ? utf8proc_toupper(letter) : utf8proc_tolower(letter);
        end += utf8proc_encode_char(letter, (uint8_t *)end);
        text = after(text, (size_t)size);
    }
    return give(call, row, (tc_string_view){room, (size_t)(end - room)});
}

TC_ROWWISE(trim)
{
    tc_string_view text = tc_text_argument(call, 0, row);
    const tc_string_view unwanted =
        call->expr->argument_count > 1 ? tc_text_argument(call, 1, row) : (tc_string_view){" ", 1};
    while ((call->variant & LEFT) && text.length > 0) {
        const tc_string_view first = {text.bytes, bytes_of(text, 1)};
        if (find(unwanted, first) == unwanted.length)
            break;
        text = after(text, first.length);
    }
    while ((call->variant & RIGHT) && text.length > 0) {
        const size_t rest = tc_utf8_prefix(text.bytes, text.length, text.length - 1);
        if (find(unwanted, after(text, rest)) == unwanted.length)
            break;
        text.length = rest;
    }
    return give(call, row, text);
}

TC_ROWWISE(substring)
{
    tc_string_view text = tc_text_argument(call, 0, row);
    const int64_t start = TC_ARGUMENT(call, 1, int64_t, row);
    if (call->expr->argument_count > 2) {
        const int64_t count = TC_ARGUMENT(call, 2, int64_t, row);
        int64_t end;
        if (count < 0)
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_SUBSTRING_ERROR,
                              "a substring cannot have a negative length");
        if (!__builtin_add_overflow(start, count, &end))
            text.length = bytes_of(text, TC_MAX(end, 1) - 1);
    }
    return give(call, row, after(text, bytes_of(text, TC_MAX(start, 1) - 1)));
}

/* A negative count is of the characters to leave out, at the other end. */
TC_ROWWISE(end_of)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    const int64_t all = (int64_t)tc_utf8_count(text.bytes, text.length);
    const int64_t count = TC_ARGUMENT(call, 1, int64_t, row);
    const int64_t kept = TC_MAX(count < 0 ? all + count : count, 0);
    return give(call, row,
                call->variant == LEFT ? (tc_string_view){text.bytes, bytes_of(text, kept)}
                                      : after(text, bytes_of(text, all - kept)));
}

TC_ROWWISE(position_of)
{
    const tc_string_view text = tc_text_argument(call, 0, row),
                         part = tc_text_argument(call, 1, row);
    const size_t at = find(text, part);
    TC_RESULT(call, int32_t, row) =
        at < text.length ? (int32_t)tc_utf8_count(text.bytes, at) + 1 : part.length == 0;
    return TC_OK;
}

TC_ROWWISE(starts_with)
{
    const tc_string_view text = tc_text_argument(call, 0, row),
                         start = tc_text_argument(call, 1, row);
    TC_RESULT(call, uint8_t, row) =
        start.length <= text.length && memcmp(text.bytes, start.bytes, start.length) == 0;
    return TC_OK;
}

TC_ROWWISE(replace)
{
    tc_string_view text = tc_text_argument(call, 0, row);
    const tc_string_view old = tc_text_argument(call, 1, row),
                         fresh = tc_text_argument(call, 2, row);
    const size_t count = count_parts(text, old);
    const size_t length = text.length - count * old.length + count * fresh.length;
    char *room;
    TC_TRY(make_room(call, length, &room, err));
    char *end = room;
    for (size_t i = 0; i < count; i++) {
        const size_t at = find(text, old);
        end = mempcpy(mempcpy(end, text.bytes, at), fresh.bytes, fresh.length);
        text = after(text, at + old.length);
    }
    memcpy(end, text.bytes, text.length);
    return give(call, row, (tc_string_view){room, length});
}

/* A negative number counts from the end. */
TC_ROWWISE(split_part)
{
    tc_string_view text = tc_text_argument(call, 0, row);
    const tc_string_view separator = tc_text_argument(call, 1, row);
    int64_t number = TC_ARGUMENT(call, 2, int64_t, row);
    if (number == 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "split_part has no part 0: the first is 1");
    const int64_t parts = (int64_t)count_parts(text, separator) + 1;
    number += number < 0 ? parts + 1 : 0;
    if (number < 1 || number > parts)
        return give(call, row, (tc_string_view){"", 0});
    for (; number > 1; number--)
        text = after(text, find(text, separator) + separator.length);
    return give(call, row, (tc_string_view){text.bytes, find(text, separator)});
}

/* A unit is used up to 10,240 of it. */
TC_ROWWISE(pretty_size)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    const int64_t bytes = TC_ARGUMENT(call, 0, int64_t, row);
    const uint64_t magnitude = bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes;
    uint64_t count = magnitude;
    size_t unit = 0;
    while (count >= 10240 && unit + 1 < TC_COUNT(units))
        count = ((magnitude >> (10 * ++unit - 1)) + 1) / 2;
    char text[32];
    const int length =
        snprintf(text, sizeof text, "%s%u %s", bytes < 0 ? "-" : "", (unsigned)count, units[unit]);
    TC_RESULT(call, tc_string, row) = tc_string_borrow(text, (size_t)length);
    return tc_strings_keep(&TC_RESULT(call, tc_string, row), 1, call->strings, err);
}

#define TEXT TC_TYPE_STRING
#define NUMBER TC_TYPE_INT64
#define TRIM(name, ends)                                     \
    {name, TEXT, {TEXT}, 0, trim, .variant = (ends)},        \
    {                                                        \
        name, TEXT, {TEXT, TEXT}, 0, trim, .variant = (ends) \
    }
#define SUBSTRING(name)                                                      \
    {name, TEXT, {TEXT, NUMBER}, .kernel = substring},                       \
    {                                                                        \
        name, TEXT, {TEXT, NUMBER, NUMBER}, TC_CAN_FAIL, .kernel = substring \
    }

const tc_function tc_text_functions[] = {
    {"||", TEXT, {TEXT, TC_ANY_AS_TEXT}, .kernel = concatenate},
    {"||", TEXT, {TC_ANY_AS_TEXT, TEXT}, .kernel = concatenate},
    {"length", TC_TYPE_INT32, {TEXT}, .kernel = length_of},
    {"char_length", TC_TYPE_INT32, {TEXT}, .kernel = length_of},
    {"octet_length", TC_TYPE_INT32, {TEXT}, .kernel = byte_count},
    {"||", TC_TYPE_BYTEA, {TC_TYPE_BYTEA, TC_TYPE_BYTEA}, .kernel = concatenate},
    {"length", TC_TYPE_INT32, {TC_TYPE_BYTEA}, .kernel = byte_count},
    {"octet_length", TC_TYPE_INT32, {TC_TYPE_BYTEA}, .kernel = byte_count},
    {"repeat", TEXT, {TEXT, NUMBER}, TC_CAN_FAIL, .kernel = repeat},
    {"lpad", TEXT, {TEXT, NUMBER}, TC_CAN_FAIL, pad, .variant = LEFT},
    {"lpad", TEXT, {TEXT, NUMBER, TEXT}, TC_CAN_FAIL, pad, .variant = LEFT},
    {"rpad", TEXT, {TEXT, NUMBER}, TC_CAN_FAIL, pad, .variant = RIGHT},
    {"rpad", TEXT, {TEXT, NUMBER, TEXT}, TC_CAN_FAIL, pad, .variant = RIGHT},
    {"reverse", TEXT, {TEXT}, .kernel = reverse},
    {"lower", TEXT, {TEXT}, 0, change_case, .variant = LOWER},
    {"upper", TEXT, {TEXT}, 0, change_case, .variant = UPPER},
    TRIM("btrim", LEFT | RIGHT),
    TRIM("ltrim", LEFT),
    TRIM("rtrim", RIGHT),
    SUBSTRING("substring"),
    SUBSTRING("substr"),
    {"left", TEXT, {TEXT, NUMBER}, 0, end_of, .variant = LEFT},
    {"right", TEXT, {TEXT, NUMBER}, 0, end_of, .variant = RIGHT},
    {"strpos", TC_TYPE_INT32, {TEXT, TEXT}, .kernel = position_of},
    {"starts_with", TC_TYPE_BOOLEAN, {TEXT, TEXT}, .kernel = starts_with},
    {"replace", TEXT, {TEXT, TEXT, TEXT}, .kernel = replace},
    {"split_part", TEXT, {TEXT, TEXT, NUMBER}, TC_CAN_FAIL, .kernel = split_part},
    {"pg_size_pretty", TEXT, {NUMBER}, .kernel = pretty_size},
    {0},
};
