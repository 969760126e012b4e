/* A backslash escapes the next byte, also outside strings. So whether a quote counts does not
 * depend on the state, and one pass follows a run that begins in a string and one that does not. */
#include "formats/json/syntax.h"

#include <string.h>

static const int8_t depth_changes[UINT8_MAX + 1] = {['{'] = 1, ['['] = 1, ['}'] = -1, [']'] = -1};

size_t tc_json_record_end(tc_json_form form, const char *text, size_t length, tc_json_state *state)
{
    if (form == TC_JSON_LINES) {
        const char *end = memchr(text, '\n', length);
        return end ? (size_t)(end - text) : length;
    }
    const char separator = tc_json_form_is_array(form) ? ',' : '\n';
    for (size_t at = 0; at < length; at++) {
        const char byte = text[at];
        if (state->is_escaped || byte == '\\') {
            state->is_escaped = !state->is_escaped;
        } else if (byte == '"') {
            state->is_in_string = !state->is_in_string;
        } else if (!state->is_in_string) {
            if (byte == separator && state->depth == 0 && !state->has_ended)
                return at;
            state->depth += depth_changes[(uint8_t)byte];
            state->has_ended |= state->depth < 0;
        }
    }
    return length;
}

static tc_json_transition pass(const char *text, size_t length)
{
    tc_json_transition out = {.text = text, .length = length};
    unsigned quotes = 0;
    size_t at = 0;
    for (; at < length; at++) {
        const uint8_t byte = (uint8_t)text[at];
        quotes ^= byte == '"';
        /* Brackets, braces and the backslash, and a few bytes that change nothing. */
        if ((uint8_t)((byte | 0x20) - '{') > 2)
            continue;
        at += byte == '\\';
        out.depth[quotes] += depth_changes[byte];
        out.least_depth[quotes] = TC_MIN(out.least_depth[quotes], out.depth[quotes]);
    }
    out.has_odd_quotes = quotes;
    out.ends_escaped = at > length;
    return out;
}

tc_json_transition tc_json_pass(tc_json_form form, const char *text, size_t length)
{
    return pass(text, form == TC_JSON_LINES ? 0 : length);
}

tc_json_state tc_json_after(const tc_json_transition *transition, tc_json_state state)
{
    if (transition->length == 0)
        return state;
    const tc_json_transition run =
        state.is_escaped ? pass(transition->text + 1, transition->length - 1) : *transition;
    return (tc_json_state){.depth = state.depth + run.depth[state.is_in_string],
                           .is_in_string = state.is_in_string != run.has_odd_quotes,
                           .is_escaped = run.ends_escaped,
                           .has_ended = state.has_ended ||
                                        state.depth + run.least_depth[state.is_in_string] < 0};
}
