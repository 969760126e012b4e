#include "data/types/jsonb.h"

#include "base/text/ascii.h"

/* Searching a longer one is worth a look at the clock. */
#define LONG_VALUE 1024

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

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_strings(const tc_string *left, const tc_string *right)
{
    characters a = characters_of(left), b = characters_of(right);
    while (a.at < a.end && b.at < b.end) {
        const uint8_t x = (uint8_t)take_character(&a), y = (uint8_t)take_character(&b);
        if (x != y)
            return x - y;
    }
    return (a.at < a.end) - (b.at < b.end);
}

/* A number's digits, and how many of them stand before its point. */
typedef struct {
    const char *at, *end;
    size_t whole;
    bool is_negative;
} numeral;

static numeral numeral_of(const tc_string *number)
{
    const char *bytes = tc_string_bytes(number), *end = bytes + tc_string_length(number);
    const bool is_negative = *bytes == '-';
    const char *at = bytes + is_negative, *point = memchr(at, '.', (size_t)(end - at));
    return (numeral){at, end, (size_t)((point ? point : end) - at), is_negative};
}

/* Zeros follow the last digit. */
static int take_digit(numeral *number)
{
    number->at += number->at < number->end && *number->at == '.';
    return number->at < number->end ? *number->at++ & 15 : 0;
}

static int compare_numbers(const tc_string *left, const tc_string *right)
{
    numeral a = numeral_of(left), b = numeral_of(right);
    if (a.is_negative != b.is_negative)
        return b.is_negative - a.is_negative;
    int order = compare_sizes(a.whole, b.whole);
    while (order == 0 && (a.at < a.end || b.at < b.end))
        order = take_digit(&a) - take_digit(&b);
    return a.is_negative ? -order : order;
}

static const uint8_t kind_places[] = {
    [TC_JSON_NULL] = 0,    [TC_JSON_STRING] = 1, [TC_JSON_NUMBER] = 2,
    [TC_JSON_BOOLEAN] = 3, [TC_JSON_ARRAY] = 4,  [TC_JSON_OBJECT] = 5};

/* `depth` bounds the recursion whatever the bytes are. */
static int compare_values(const tc_string *a, const tc_string *b, unsigned depth)
{
    const tc_json_kind kind = tc_jsonb_kind(a);
    int order = kind_places[kind] - kind_places[tc_jsonb_kind(b)];
    if (order != 0 || depth > TC_MAX_JSON_DEPTH || tc_string_equal(a, b))
        return order;
    if (kind == TC_JSON_STRING)
        return compare_strings(a, b);
    if (kind == TC_JSON_NUMBER)
        return compare_numbers(a, b);
    if (kind == TC_JSON_BOOLEAN)
        return *tc_string_bytes(a) - *tc_string_bytes(b);
    order = compare_sizes(tc_jsonb_count(a), tc_jsonb_count(b));
    tc_jsonb_walk left = tc_jsonb_open(a), right = tc_jsonb_open(b);
    tc_string keys[2], values[2];
    while (order == 0 && tc_jsonb_next(&left, &keys[0], &values[0]) &&
           tc_jsonb_next(&right, &keys[1], &values[1]))
        if ((order = compare_strings(&keys[0], &keys[1])) == 0)
            order = compare_values(&values[0], &values[1], depth + 1);
    return order;
}

int tc_compare_jsonb(const void *a, const void *b)
{
    const int order = compare_values(a, b, 0);
    return order != 0 ? order : tc_types[TC_TYPE_STRING].compare(a, b);
}

/* 56 bits: a string's first bytes, or a number's sign, size and first digits. */
static uint64_t rank_within_kind(const tc_string *cell, tc_json_kind kind)
{
    const uint64_t zero = UINT64_C(1) << 55;
    uint64_t rank = 0;
    if (kind == TC_JSON_STRING) {
        characters text = characters_of(cell);
        for (int i = 0; i < 7; i++)
            rank = rank << 8 | (text.at < text.end ? (uint8_t)take_character(&text) : 0);
    } else if (kind == TC_JSON_NUMBER) {
        numeral number = numeral_of(cell);
        rank = number.whole & 0x7ff;
        for (int i = 0; i < 11; i++)
            rank = rank << 4 | (uint64_t)take_digit(&number);
        rank = number.is_negative ? zero - rank : zero + rank;
    }
    return rank;
}

void tc_rank_jsonb(const void *values, size_t count, uint64_t *ranks)
{
    const tc_string *cells = values;
    for (size_t i = 0; i < count; i++) {
        const tc_json_kind kind = tc_jsonb_kind(&cells[i]);
        ranks[i] = (uint64_t)kind_places[kind] << 56 | rank_within_kind(&cells[i], kind);
    }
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

bool tc_jsonb_has_key(const tc_string *cell, const char *key, size_t length)
{
    if (tc_jsonb_kind(cell) == TC_JSON_STRING)
        return spells(cell, key, length);
    tc_jsonb_walk walk = tc_jsonb_open(cell);
    for (tc_string name, value; tc_jsonb_next(&walk, &name, &value);)
        if (walk.is_object ? spells(&name, key, length)
                           : tc_jsonb_kind(&value) == TC_JSON_STRING && spells(&value, key, length))
            return true;
    return false;
}

typedef struct {
    const tc_context *context;
    tc_error *err;
    tc_status status;
} containment;

static bool contains(containment *job, const tc_string *whole, const tc_string *part,
                     unsigned depth);

/* Whether a part of `whole` has this key, which is empty in an array, and contains the value. */
static bool has_containing_part(containment *job, const tc_string *whole, const tc_string *key,
                                const tc_string *value, unsigned depth)
{
    if (job->status != TC_OK || (tc_string_length(whole) > LONG_VALUE &&
                                 (job->status = tc_context_check(job->context, job->err)) != TC_OK))
        return false;
    tc_jsonb_walk walk = tc_jsonb_open(whole);
    for (tc_string own_key, own; tc_jsonb_next(&walk, &own_key, &own);)
        if (tc_string_equal(&own_key, key) && contains(job, &own, value, depth + 1))
            return true;
    return false;
}

static bool contains(containment *job, const tc_string *whole, const tc_string *part,
                     unsigned depth)
{
    const tc_json_kind kind = tc_jsonb_kind(whole);
    if (kind != tc_jsonb_kind(part) || depth > TC_MAX_JSON_DEPTH)
        return false;
    if (kind < TC_JSON_ARRAY)
        return compare_values(whole, part, depth) == 0;
    tc_jsonb_walk walk = tc_jsonb_open(part);
    for (tc_string key, value; tc_jsonb_next(&walk, &key, &value);)
        if (!has_containing_part(job, whole, &key, &value, depth))
            return false;
    return true;
}

tc_status tc_jsonb_contains(const tc_context *context, const tc_string *whole,
                            const tc_string *part, bool *out, tc_error *err)
{
    containment job = {context, err, TC_OK};
    const tc_string no_key = tc_string_borrow("", 0);
    /* Only at the top does an array contain its plain elements. */
    *out = tc_jsonb_kind(whole) == TC_JSON_ARRAY && tc_jsonb_kind(part) < TC_JSON_ARRAY
               ? has_containing_part(&job, whole, &no_key, part, 0)
               : contains(&job, whole, part, 0);
    return job.status;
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
