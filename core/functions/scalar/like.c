/* LIKE and ILIKE. */
#include <utf8proc.h>

#include "functions/rowwise.h"

#define RETRIES_BETWEEN_CHECKS 4096

typedef struct {
    const char *at, *end;
} reader;

static inline int32_t next_character(reader *in, bool folds)
{
    utf8proc_int32_t character = (unsigned char)*in->at;
    utf8proc_ssize_t size = 1;
    if (character >= 0x80)
        size = utf8proc_iterate((const uint8_t *)in->at, in->end - in->at, &character);
    in->at += TC_MAX(size, 1);
    return folds ? utf8proc_tolower(character) : character;
}

/* Takes one character from each. */
static inline bool match_one(reader *text, reader *pattern, bool folds)
{
    const bool is_wildcard = *pattern->at == '_';
    pattern->at += *pattern->at == '\\';
    const int32_t wanted = next_character(pattern, folds);
    return next_character(text, folds) == wanted || is_wildcard;
}

static bool ends_in_escape(tc_string_view pattern)
{
    size_t escapes = 0;
    while (escapes < pattern.length && pattern.bytes[pattern.length - 1 - escapes] == '\\')
        escapes++;
    return escapes % 2;
}

/* Only the latest % ever has to take more, so there is no recursion. */
TC_ROWWISE(match)
{
    const tc_string_view value = tc_text_argument(call, 0, row),
                         shape = tc_text_argument(call, 1, row);
    if (ends_in_escape(shape))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ESCAPE_SEQUENCE,
                          "a LIKE pattern cannot end with a lone backslash");
    reader text = {value.bytes, value.bytes + value.length}, retry_text = text;
    reader pattern = {shape.bytes, shape.bytes + shape.length};
    const char *retry_pattern = NULL;
    for (size_t retries = 0;;) {
        if (pattern.at < pattern.end && *pattern.at == '%') {
            retry_pattern = ++pattern.at;
            retry_text = text;
        } else if (text.at == text.end || retry_pattern == pattern.end) {
            TC_RESULT(call, uint8_t, row) = pattern.at == pattern.end;
            return TC_OK;
        } else if (pattern.at == pattern.end || !match_one(&text, &pattern, call->variant)) {
            if (!retry_pattern) {
                TC_RESULT(call, uint8_t, row) = false;
                return TC_OK;
            }
            if (++retries % RETRIES_BETWEEN_CHECKS == 0)
                TC_TRY(tc_context_check(call->context, err));
            next_character(&retry_text, false);
            text = retry_text;
            pattern.at = retry_pattern;
        }
    }
}

static bool is_literal(tc_string_view text)
{
    return !memchr(text.bytes, '%', text.length) && !memchr(text.bytes, '_', text.length) &&
           !memchr(text.bytes, '\\', text.length);
}

/* The usual constant patterns, with % at most at their ends, are plain searches. */
static tc_status like(const tc_call *call, tc_error *err)
{
    tc_string_view part = tc_text_argument(call, 1, 0);
    const bool opens = part.length > 0 && part.bytes[0] == '%';
    part = (tc_string_view){part.bytes + opens, part.length - opens};
    const bool closes = part.length > 0 && part.bytes[part.length - 1] == '%';
    part.length -= closes;
    if (call->operands[1].row_mask || !(opens || closes) || !is_literal(part))
        return match(call, err);
    for (size_t row = 0; row < call->rows; row++) {
        const tc_string_view text = tc_text_argument(call, 0, row);
        TC_RESULT(call, uint8_t, row) =
            text.length >= part.length &&
            (opens && closes ? memmem(text.bytes, text.length, part.bytes, part.length) != NULL
                             : !memcmp(text.bytes + (opens ? text.length - part.length : 0),
                                       part.bytes, part.length));
    }
    return TC_OK;
}

static bool is_whole_pattern(const tc_expr *const *arguments)
{
    if (arguments[1]->kind != TC_EXPR_CONSTANT)
        return false;
    const tc_string *pattern = &arguments[1]->constant->as.string;
    return !ends_in_escape((tc_string_view){tc_string_bytes(pattern), tc_string_length(pattern)});
}

/* Rewrites a pattern that has another escape character, or none, to use the backslash. */
TC_ROWWISE(change_escape)
{
    const tc_string_view pattern = tc_text_argument(call, 0, row),
                         escape = tc_text_argument(call, 1, row);
    reader in = {escape.bytes, escape.bytes + escape.length};
    const int32_t wanted = escape.length ? next_character(&in, false) : -1;
    if (in.at < in.end)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_ESCAPE_SEQUENCE,
                          "ESCAPE takes one character, or none");
    tc_buffer text = {.memory = call->strings->memory};
    bool is_escaped = false;
    for (in = (reader){pattern.bytes, pattern.bytes + pattern.length}; in.at < in.end;) {
        const char *start = in.at;
        const int32_t character = next_character(&in, false);
        const bool escapes = character == wanted && !is_escaped;
        tc_buffer_add(&text, escapes || (character == '\\' && !is_escaped) ? "\\" : "");
        tc_buffer_append(&text, start, escapes ? 0 : (size_t)(in.at - start));
        is_escaped = escapes;
    }
    const tc_status status =
        tc_type_keep(TC_TYPE(STRING), &text, call->strings, tc_cell_result(call, row), err);
    tc_buffer_release(&text);
    return status;
}

#define TEXT TC_TYPE_STRING

const tc_function tc_pattern_functions[] = {
    {"LIKE", TC_TYPE_BOOLEAN, {TEXT, TEXT}, TC_CAN_FAIL, like, false, .is_safe = is_whole_pattern},
    {"ILIKE", TC_TYPE_BOOLEAN, {TEXT, TEXT}, TC_CAN_FAIL, match, true, .is_safe = is_whole_pattern},
    {"ESCAPE", TEXT, {TEXT, TEXT}, TC_CAN_FAIL, .kernel = change_escape},
    {0},
};
