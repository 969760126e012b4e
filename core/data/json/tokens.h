/* Where the tokens of a JSON text begin. Nothing is converted, so numbers keep every digit. */
#pragma once
#include "base/memory.h"

/* Start with {.memory = budget}. It may be used for one text after another. */
typedef struct {
    tc_memory *memory;
    const char *text;
    const uint32_t *starts; /* of the tokens, and then the text's length */
    uint32_t count;
    bool has_escapes;

    struct tc_json_tokenizer *tokenizer;
    size_t capacity;
} tc_json_tokens;

/* Borrows the text, which must be followed by a NUL or a line feed. Fails with TC_ERR_DATA unless
 * it is UTF-8, and its strings end and hold no control characters. data/json/grammar.h checks the
 * rest. */
TC_MUST_CHECK tc_status tc_json_tokenize(tc_json_tokens *tokens, const char *text, size_t length,
                                         tc_error *err);
void tc_json_tokens_release(tc_json_tokens *tokens);
