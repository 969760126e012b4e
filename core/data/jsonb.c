#include "data/jsonb.h"

#include "base/ascii.h"

tc_json_kind tc_jsonb_kind(const tc_string *cell)
{
    switch (*tc_string_bytes(cell)) {
    case '{':
        return TC_JSON_OBJECT;
    case '[':
        return TC_JSON_ARRAY;
    case '"':
        return TC_JSON_STRING;
    case 't':
    case 'f':
        return TC_JSON_BOOLEAN;
    case 'n':
    case '\0':
        return TC_JSON_NULL;
    default:
        return TC_JSON_NUMBER;
    }
}

const char *tc_json_kind_name(tc_json_kind kind)
{
    static const char *const names[] = {"null", "boolean", "number", "string", "array", "object"};
    return names[kind];
}

tc_jsonb_walk tc_jsonb_open(const tc_string *cell)
{
    const char *bytes = tc_string_bytes(cell);
    const tc_json_kind kind = tc_jsonb_kind(cell);
    if (tc_string_length(cell) < 2 || (kind != TC_JSON_ARRAY && kind != TC_JSON_OBJECT))
        return (tc_jsonb_walk){bytes, bytes, false};
    return (tc_jsonb_walk){bytes + 1, bytes + tc_string_length(cell) - 1, kind == TC_JSON_OBJECT};
}

/* Takes what lies before the next comma or colon of this level, and skips that and its space. */
static tc_string take_part(tc_jsonb_walk *walk)
{
    const char *start = walk->at, *at = start;
    bool in_string = false;
    for (ptrdiff_t depth = 0; at < walk->end; at++) {
        if (*at == '\\' && at + 1 < walk->end)
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && depth == 0 && (*at == ',' || *at == ':'))
            break;
        else if (!in_string)
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
    walk->at = at + TC_MIN(walk->end - at, 2);
    return tc_string_borrow(start, (size_t)(at - start));
}

bool tc_jsonb_next(tc_jsonb_walk *walk, tc_string *key, tc_string *value)
{
    if (walk->at == walk->end)
        return false;
    *key = walk->is_object ? take_part(walk) : tc_string_borrow("", 0);
    *value = take_part(walk);
    return true;
}

/* The bytes between a JSON string's quotes. */
typedef struct {
    const char *at, *end;
} characters;

static characters characters_of(const tc_string *string)
{
    const char *bytes = tc_string_bytes(string);
    const size_t length = tc_string_length(string);
    return length < 2 ? (characters){bytes, bytes} : (characters){bytes + 1, bytes + length - 1};
}

static char take_character(characters *text)
{
    static const char meanings[UINT8_MAX + 1] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r',
        ['t'] = '\t', ['"'] = '"',  ['\\'] = '\\'};
    const char first = *text->at++;
    if (first != '\\' || text->at == text->end)
        return first;
    const char letter = *text->at++;
    if (letter != 'u' || text->end - text->at < 4)
        return meanings[(uint8_t)letter];
    text->at += 4;
    return (char)tc_hex_byte(text->at - 2);
}

static bool spells(const tc_string *string, const char *wanted, size_t length)
{
    characters text = characters_of(string);
    for (size_t i = 0; i < length; i++)
        if (text.at == text.end || take_character(&text) != wanted[i])
            return false;
    return text.at == text.end;
}

bool tc_jsonb_member(const tc_string *cell, const char *key, size_t length, tc_string *out)
{
    tc_jsonb_walk walk = tc_jsonb_open(cell);
    for (tc_string name; walk.is_object && tc_jsonb_next(&walk, &name, out);)
        if (spells(&name, key, length))
            return true;
    return false;
}

size_t tc_jsonb_count(const tc_string *cell)
{
    tc_jsonb_walk walk = tc_jsonb_open(cell);
    size_t count = 0;
    for (tc_string key, value; tc_jsonb_next(&walk, &key, &value);)
        count++;
    return count;
}

bool tc_jsonb_element(const tc_string *cell, int64_t index, tc_string *out)
{
    tc_jsonb_walk walk = tc_jsonb_open(cell);
    if (index < 0)
        index += (int64_t)tc_jsonb_count(cell);
    for (tc_string key; !walk.is_object && index >= 0 && tc_jsonb_next(&walk, &key, out); index--)
        if (index == 0)
            return true;
    return false;
}

tc_status tc_jsonb_text(const tc_string *cell, tc_arena *arena, tc_string *out, tc_error *err)
{
    if (tc_jsonb_kind(cell) != TC_JSON_STRING) {
        *out = *cell;
        return TC_OK;
    }
    characters text = characters_of(cell);
    size_t length = (size_t)(text.end - text.at);
    if (!memchr(text.at, '\\', length)) {
        *out = tc_string_borrow(text.at, length);
        return TC_OK;
    }
    char *plain = tc_arena_take(arena, length, 1, err);
    if (!plain)
        return TC_ERR_MEMORY;
    for (length = 0; text.at < text.end; length++)
        plain[length] = take_character(&text);
    *out = tc_string_borrow(plain, length);
    return TC_OK;
}
