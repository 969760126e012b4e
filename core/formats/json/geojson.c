#include "formats/json/geojson.h"

#include <strings.h>

#include "base/buffer.h"
#include "data/geometry/crs.h"
#include "data/types/jsonb.h"
#include "formats/json/syntax.h"

bool tc_feature_find(const tc_json_tokens *tokens, const tc_json_member *members, size_t count,
                     tc_feature *out)
{
    bool has_type = false;
    for (size_t i = 0; i < count; i++)
        has_type |= tc_json_token_is(tokens, members[i].key, "\"type\"") &&
                    tc_json_token_is(tokens, members[i].key + 2, "\"Feature\"");
    if (!has_type)
        return false;
    *out = (tc_feature){0};
    for (const tc_json_member *member = members; member < members + count; member++) {
        if (tc_json_token_is(tokens, member->key, "\"id\""))
            out->id = *member;
        else if (tc_json_token_is(tokens, member->key, "\"properties\""))
            out->properties = *member;
        else if (tc_json_token_is(tokens, member->key, "\"geometry\""))
            out->geometry = *member;
        else if (tc_json_token_is(tokens, member->key, "\"crs\""))
            out->crs = *member;
    }
    return out->geometry.key != 0;
}

static tc_string value_of(const tc_json_tokens *tokens, tc_json_member member)
{
    const uint32_t start = tokens->starts[member.key + 2];
    return tc_string_borrow(tokens->text + start,
                            tc_json_token_end(tokens, member.end - 1) - start);
}

/* The property "id". Its key is 0 if there is none. */
static tc_json_member find_other_id(const tc_json_tokens *tokens, const tc_feature *feature)
{
    tc_json_walk walk = {.tokens = tokens, .at = feature->properties.key + 2, .takes_nan = true};
    if (!feature->properties.key || tc_json_sign(tokens, walk.at) != '{')
        return (tc_json_member){0};
    while (walk.at + 2 < feature->properties.end) {
        const uint32_t key = walk.at + 1;
        walk.at += 3;
        if (tc_json_skip_value(&walk) && tc_json_token_is(tokens, key, "\"id\""))
            return (tc_json_member){key, walk.at};
    }
    return (tc_json_member){0};
}

static bool needs_own_id(const tc_json_tokens *tokens, const tc_feature *feature)
{
    const tc_json_member other = find_other_id(tokens, feature);
    if (!other.key)
        return true;
    const tc_string a = value_of(tokens, feature->id), b = value_of(tokens, other);
    return !tc_string_equal(&a, &b);
}

size_t tc_feature_flatten(const tc_json_tokens *tokens, const tc_feature *feature,
                          tc_json_member *out, size_t most)
{
    size_t count = 0, properties = 0;
    if (feature->id.key && needs_own_id(tokens, feature))
        out[count++] = feature->id;
    tc_json_walk walk = {.tokens = tokens, .at = feature->properties.key + 2, .takes_nan = true};
    if (feature->properties.key)
        (void)tc_json_list_members(&walk, out + count, most, &properties);
    out[count + TC_MIN(properties, most)] = feature->geometry;
    return count + properties + 1;
}

const char *tc_feature_rename(const tc_json_tokens *tokens, const tc_feature *feature, uint32_t key)
{
    if (key == feature->id.key)
        return find_other_id(tokens, feature).key ? "feature.id" : NULL;
    const bool clashes = key != feature->geometry.key &&
                         !strncasecmp(tokens->text + tokens->starts[key], "\"geometry\"", 10);
    return clashes ? "properties.geometry" : NULL;
}

tc_status tc_feature_check_crs(const tc_json_tokens *tokens, tc_json_member crs, tc_error *err)
{
    const tc_string text = value_of(tokens, crs);
    tc_arena arena = {.memory = tokens->memory};
    tc_string jsonb;
    tc_status status = tc_jsonb_read(TC_TYPE(JSONB), tc_string_bytes(&text),
                                     tc_string_length(&text), NULL, &arena, &jsonb, err);
    if (status == TC_OK)
        status = tc_crs_check(&jsonb, err);
    tc_arena_release(&arena);
    return status;
}

/* Moves past a key, a colon and a value, if they are there. */
static bool take_member(tc_json_walk *walk, tc_json_member *out)
{
    const uint32_t key = walk->at;
    if (tc_json_sign(walk->tokens, key) != '"' || tc_json_sign(walk->tokens, key + 1) != ':')
        return false;
    walk->at += 2;
    const bool is_valid = tc_json_skip_value(walk);
    *out = (tc_json_member){key, walk->at};
    return is_valid;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && tc_json_is_blank(*at))
        at++;
    return at;
}

/* What follows the word and the blanks before it, or NULL. Accepts NULL. */
static const char *take(const char *at, const char *end, const char *word)
{
    if (!at)
        return NULL;
    at = skip_blanks(at, end);
    return (size_t)(end - at) >= strlen(word) && !memcmp(at, word, strlen(word)) ? at + strlen(word)
                                                                                 : NULL;
}

/* Checks the members before the features, which end at `length`. */
static tc_status check_start(tc_json_tokens *tokens, tc_buffer *copy, const char *text,
                             size_t length, tc_error *err)
{
    tc_buffer_append(copy, text, length);
    tc_buffer_add(copy, "]}");
    TC_TRY(tc_buffer_check(copy, err));
    TC_TRY(tc_json_tokenize(tokens, copy->data, copy->length, err));
    tc_json_walk walk = {.tokens = tokens, .takes_nan = true};
    if (!tc_json_skip_value(&walk))
        return tc_json_fail(&walk, err);
    tc_json_member member;
    for (walk.at = 1; take_member(&walk, &member); walk.at++)
        if (tc_json_token_is(tokens, member.key, "\"crs\""))
            TC_TRY(tc_feature_check_crs(tokens, member, err));
    return TC_OK;
}

tc_status tc_features_find_start(tc_memory *memory, const char *text, size_t length, size_t *offset,
                                 tc_error *err)
{
    const char *const end = text + length, *at = take(text, end, "{"), *features = NULL;
    bool has_type = false;
    *offset = 0;
    while (at && !(features = take(take(take(at, end, "\"features\""), end, ":"), end, "["))) {
        has_type |=
            take(take(take(at, end, "\"type\""), end, ":"), end, "\"FeatureCollection\"") != NULL;
        tc_json_state state = {0};
        at += tc_json_record_end(TC_JSON_ONE_ARRAY, at, (size_t)(end - at), &state);
        at = take(at, end, ",");
    }
    /* Members come in any order, so the features' own look has to do where the type is last. */
    if (!features ||
        !(has_type || (take(features, end, "{") &&
                       memmem(features, (size_t)(end - features), "\"coordinates\"", 13))))
        return TC_OK;
    *offset = (size_t)(features - 1 - text);
    tc_json_tokens tokens = {.memory = memory};
    tc_buffer copy = {.memory = memory};
    const tc_status status = check_start(&tokens, &copy, text, *offset + 1, err);
    tc_json_tokens_release(&tokens);
    tc_buffer_release(&copy);
    return status;
}

tc_status tc_features_check_end(tc_json_walk *walk, tc_error *err)
{
    const tc_json_tokens *tokens = walk->tokens;
    bool is_valid = true;
    while (is_valid && tc_json_sign(tokens, walk->at) == ',') {
        tc_json_member member;
        walk->at++;
        is_valid = take_member(walk, &member);
        if (is_valid && tc_json_token_is(tokens, member.key, "\"crs\""))
            TC_TRY(tc_feature_check_crs(tokens, member, err));
    }
    if (is_valid && tc_json_sign(tokens, walk->at) == '}' && walk->at + 1 == tokens->count)
        return TC_OK;
    return tc_fail(err, TC_ERR_DATA, "expected the end of the FeatureCollection");
}
