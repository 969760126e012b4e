#include "data/json/grammar.h"

#include "base/text/ascii.h"
#include "base/text/utf8.h"
#include "data/types/jsonb.h"

#define SHOWN_BYTES 24
#define BAD_ESCAPE UINT32_MAX

static const char escape_letters[] = "\"\\bfnrt/", escape_meanings[] = "\"\\\b\f\n\r\t/";

static uint32_t take_code_unit(const char **at, const char *end)
{
    if (end - *at < 6 || (*at)[0] != '\\' || (*at)[1] != 'u')
        return BAD_ESCAPE;
    const int high = tc_hex_byte(*at + 2), low = tc_hex_byte(*at + 4);
    *at += 6;
    return high < 0 || low < 0 ? BAD_ESCAPE : (uint32_t)(high << 8 | low);
}

/* The code point of the escape at *at. */
static uint32_t take_escape(const char **at, const char *end)
{
    const char *letter = memchr(escape_letters, (*at)[1], sizeof escape_letters - 1);
    if (letter) {
        *at += 2;
        return (uint8_t)escape_meanings[letter - escape_letters];
    }
    const uint32_t first = take_code_unit(at, end);
    if (first < 0xd800 || first > 0xdfff)
        return first;
    const uint32_t second = take_code_unit(at, end);
    return first < 0xdc00 && second >= 0xdc00 && second <= 0xdfff
               ? 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00)
               : BAD_ESCAPE;
}

static char *put_utf8(uint32_t code, char *out)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

static char *put_escape(char byte, char *out)
{
    const char *meaning = memchr(escape_meanings, byte, sizeof escape_meanings - 1);
    *out++ = '\\';
    if (meaning) {
        *out = escape_letters[meaning - escape_meanings];
        return out + 1;
    }
    const char digits[] = {'u', '0', '0', (char)('0' + byte / 16), "0123456789abcdef"[byte % 16]};
    return mempcpy(out, digits, sizeof digits);
}

size_t tc_json_unescape(const char *text, size_t length, tc_json_escaping escaping, char *out)
{
    char *to = out;
    for (const char *end = text + length; text < end;) {
        if (*text != '\\') {
            *to++ = *text++;
            continue;
        }
        const uint32_t code = take_escape(&text, end);
        if (escaping == TC_JSON_DOUBLE_QUOTES && code == '"')
            *to++ = '"';
        if (escaping == TC_JSON_ESCAPE_NEEDED && (code < ' ' || code == '"' || code == '\\'))
            to = put_escape((char)code, to);
        else
            to = put_utf8(code, to);
    }
    return (size_t)(to - out);
}

static bool refuse(tc_json_walk *walk, uint32_t token, const char *flaw)
{
    walk->at = token;
    walk->flaw = flaw;
    return false;
}

static bool check_escapes(tc_json_walk *walk, uint32_t token)
{
    const tc_json_tokens *tokens = walk->tokens;
    const char *at = tokens->text + tokens->starts[token];
    const char *end = tokens->text + tokens->starts[token + 1];
    while ((at = memchr(at, '\\', (size_t)(end - at))))
        if (take_escape(&at, end) == BAD_ESCAPE)
            return refuse(walk, token, "invalid escape");
    return true;
}

static inline const char *skip_digits(const char *at)
{
    while ((uint8_t)(*at - '0') <= 9)
        at++;
    return at;
}

/* The end of the number at `at`, or NULL. */
static inline const char *skip_number(const char *at)
{
    at += *at == '-';
    const char *end = *at == '0' ? at + 1 : skip_digits(at);
    if (end > at && *end == '.')
        end = skip_digits(at = end + 1);
    if (end > at && (*end | 0x20) == 'e')
        end = skip_digits(at = end + 1 + (end[1] == '+' || end[1] == '-'));
    return end > at ? end : NULL;
}

static const char *skip_word(const char *at, bool takes_nan)
{
    static const char *const words[] = {"null", "true", "false", "NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < (takes_nan ? TC_COUNT(words) : 3); i++)
        if (*at == words[i][0] && !strncmp(at, words[i], strlen(words[i])))
            return at + strlen(words[i]);
    return NULL;
}

static inline bool check_scalar(tc_json_walk *walk, const tc_json_tokens *tokens, uint32_t token)
{
    const char *at = tokens->text + tokens->starts[token];
    if (*at == '"')
        return !tokens->has_escapes || check_escapes(walk, token);
    const char *end = skip_number(at);
    if (!end && !(end = skip_word(at, walk->takes_nan)))
        return refuse(walk, token, "expected a value");
    return end == tokens->text + tokens->starts[token + 1] || tc_json_is_blank(*end) ||
           refuse(walk, token, "expected a value");
}

static bool skip_nested(tc_json_walk *walk, unsigned depth);

static inline bool skip_value(tc_json_walk *walk, const tc_json_tokens *tokens, uint32_t *at,
                              unsigned depth)
{
    const char sign = tc_json_sign(tokens, *at);
    if (sign != '{' && sign != '[')
        return check_scalar(walk, tokens, (*at)++);
    walk->at = *at;
    const bool is_valid = skip_nested(walk, depth + 1);
    *at = walk->at;
    return is_valid;
}

static inline bool skip_object(tc_json_walk *walk, unsigned depth, tc_json_member *out, size_t most,
                               size_t *count)
{
    const tc_json_tokens tokens = *walk->tokens;
    uint32_t at = walk->at + 1;
    size_t found = 0;
    for (bool has_more = tc_json_sign(&tokens, at) != '}'; has_more; found++) {
        const uint32_t key = at;
        if (tc_json_sign(&tokens, key) != '"')
            return refuse(walk, key, "expected a key in double quotes");
        if (tokens.has_escapes && !check_escapes(walk, key))
            return false;
        if (tc_json_sign(&tokens, key + 1) != ':')
            return refuse(walk, key + 1, "expected a colon");
        at += 2;
        if (!skip_value(walk, &tokens, &at, depth))
            return false;
        if (found < most)
            out[found] = (tc_json_member){key, at};
        if ((has_more = tc_json_sign(&tokens, at) == ','))
            at++;
    }
    if (tc_json_sign(&tokens, at) != '}')
        return refuse(walk, at, "expected a comma or the end of the object");
    walk->at = at + 1;
    *count = found;
    return true;
}

static bool skip_nested(tc_json_walk *walk, unsigned depth)
{
    const tc_json_tokens *tokens = walk->tokens;
    size_t count;
    if (depth > TC_MAX_JSON_DEPTH)
        return refuse(walk, walk->at, "it nests beyond the maximum depth of 2048");
    if (tc_json_sign(tokens, walk->at) == '{')
        return skip_object(walk, depth, NULL, 0, &count);
    uint32_t at = walk->at + 1;
    for (bool has_more = tc_json_sign(tokens, at) != ']'; has_more;) {
        if (!skip_value(walk, tokens, &at, depth))
            return false;
        if ((has_more = tc_json_sign(tokens, at) == ','))
            at++;
    }
    walk->at = at + 1;
    return tc_json_sign(tokens, at) == ']' ||
           refuse(walk, at, "expected a comma or the end of the array");
}

bool tc_json_skip_value(tc_json_walk *walk)
{
    uint32_t at = walk->at;
    if (!skip_value(walk, walk->tokens, &at, 0))
        return false;
    walk->at = at;
    return true;
}

bool tc_json_list_members(tc_json_walk *walk, tc_json_member *out, size_t most, size_t *count)
{
    return tc_json_sign(walk->tokens, walk->at) == '{'
               ? skip_object(walk, 1, out, most, count)
               : refuse(walk, walk->at, "expected an object");
}

tc_status tc_json_fail(const tc_json_walk *walk, tc_error *err)
{
    const tc_json_tokens *tokens = walk->tokens;
    if (walk->at == tokens->count)
        return tc_fail(err, TC_ERR_DATA, "%s at the end", walk->flaw);
    const char *text = tokens->text + tokens->starts[walk->at];
    const size_t length = tc_json_token_end(tokens, walk->at) - tokens->starts[walk->at];
    return tc_fail(err, TC_ERR_DATA, "%s at '%.*s'", walk->flaw,
                   (int)tc_utf8_prefix(text, length, SHOWN_BYTES), text);
}
