/* The first stage of simdjson, which picks its instruction set at run time. Its second stage is not
 * used: the DOM rounds numbers, and On Demand does not check the values that it passes over. */
#include <cstring>
#include <simdjson.h>

extern "C" {
#include "data/json/tokens.h"
}

struct tc_json_tokenizer {
    simdjson::dom::parser parser;
};

namespace
{

/* Each byte may be a token. */
size_t charge_for(size_t capacity)
{
    return capacity * sizeof(uint32_t);
}

tc_status reserve(tc_json_tokens *tokens, size_t length, tc_error *err)
{
    if (length < tokens->capacity)
        return TC_OK;
    if (length >= simdjson::SIMDJSON_MAXSIZE_BYTES / 2)
        return tc_fail(err, TC_ERR_LIMIT, "a JSON text is longer than the limit of 2 GiB");
    tc_json_tokens_release(tokens);
    /* The slack is for the next block, which may be a little longer. */
    const size_t capacity = length + length / 16 + 64;
    TC_TRY(tc_memory_charge(tokens->memory, charge_for(capacity), err));
    tokens->capacity = capacity;
    tokens->tokenizer = new (std::nothrow) tc_json_tokenizer;
    if (tokens->tokenizer && !tokens->tokenizer->parser.allocate(capacity, 1))
        return TC_OK;
    tc_json_tokens_release(tokens);
    return tc_fail(err, TC_ERR_MEMORY, "out of memory while reading JSON");
}

} // namespace

tc_status tc_json_tokenize(tc_json_tokens *tokens, const char *text, size_t length, tc_error *err)
{
    TC_TRY(reserve(tokens, length, err));
    auto &stage = *tokens->tokenizer->parser.implementation;
    const simdjson::error_code flaw = stage.stage1(reinterpret_cast<const uint8_t *>(text), length,
                                                   simdjson::stage1_mode::regular);
    if (flaw == simdjson::UTF8_ERROR)
        return tc_fail(err, TC_ERR_DATA, "the text is not UTF-8");
    if (flaw && flaw != simdjson::EMPTY)
        return tc_fail(err, TC_ERR_DATA, "a string is not closed, or holds a control character");
    tokens->text = text;
    tokens->count = flaw ? 0 : stage.n_structural_indexes;
    stage.structural_indexes[tokens->count] = static_cast<uint32_t>(length);
    tokens->starts = stage.structural_indexes.get();
    tokens->has_escapes = std::memchr(text, '\\', length) != nullptr;
    return TC_OK;
}

void tc_json_tokens_release(tc_json_tokens *tokens)
{
    delete tokens->tokenizer;
    tc_memory_refund(tokens->memory, charge_for(tokens->capacity));
    tokens->tokenizer = nullptr;
    tokens->capacity = 0;
}
