/* Checks that tokens form JSON values, and reads strings. A token is named by its number. */
#pragma once
#include <string.h>

#include "data/json/tokens.h"

static inline bool tc_json_is_blank(char byte)
{
    return (uint8_t)byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

/* Its first byte. After the last token, a NUL or a line feed. */
static inline char tc_json_sign(const tc_json_tokens *tokens, uint32_t token)
{
    return tokens->text[tokens->starts[token]];
}

/* The offset after its last byte. */
static inline uint32_t tc_json_token_end(const tc_json_tokens *tokens, uint32_t token)
{
    uint32_t end = tokens->starts[token + 1];
    while (tc_json_is_blank(tokens->text[end - 1]))
        end--;
    return end;
}

/* Whether it is exactly this string, which has its quotes. */
static inline bool tc_json_token_is(const tc_json_tokens *tokens, uint32_t token,
                                    const char *quoted)
{
    return tokens->starts[token + 1] - tokens->starts[token] >= strlen(quoted) &&
           !memcmp(tokens->text + tokens->starts[token], quoted, strlen(quoted));
}

/* An object's member. A colon follows the key, and the value is the tokens from there to `end`. */
typedef struct {
    uint32_t key, end;
} tc_json_member;

typedef struct {
    const tc_json_tokens *tokens;
    uint32_t at;
    bool takes_nan;   /* and Infinity and -Infinity, without quotes, as Python writes them */
    const char *flaw; /* after a failure, what is wrong at that token */
} tc_json_walk;

/* Moves past one value, if it is valid. */
bool tc_json_skip_value(tc_json_walk *walk);
/* The same for the object at the walk. Counts all its members, and lists the first `most`. */
bool tc_json_list_members(tc_json_walk *walk, tc_json_member *out, size_t most, size_t *count);
/* TC_ERR_DATA, with the walk's flaw and the text at it. */
TC_MUST_CHECK tc_status tc_json_fail(const tc_json_walk *walk, tc_error *err);

typedef enum {
    TC_JSON_ESCAPE_NOTHING,
    TC_JSON_ESCAPE_NEEDED, /* what a JSON string cannot hold */
    TC_JSON_DOUBLE_QUOTES,
} tc_json_escaping;

/* Rewrites the inside of a valid string, and returns its new length, which is no greater. `out` may
 * be `text`, or lie before it. */
size_t tc_json_unescape(const char *text, size_t length, tc_json_escaping escaping, char *out);
