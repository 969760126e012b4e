#include "formats/csv/syntax.h"

#include <string.h>

/* Where quotes are common, the last few decide the state, and the rest need not be looked at. */
#define TAIL_BYTES 512

static const tc_csv_state after_quote[TC_CSV_STATES] = {
    [TC_CSV_START] = TC_CSV_QUOTED,
    [TC_CSV_PLAIN] = TC_CSV_PLAIN,
    [TC_CSV_QUOTED] = TC_CSV_CLOSED,
    [TC_CSV_CLOSED] = TC_CSV_QUOTED,
};

static tc_csv_state step(tc_dialect dialect, tc_csv_state state, char byte)
{
    if (byte == '"')
        return after_quote[state];
    if (state == TC_CSV_QUOTED)
        return state;
    if (tc_csv_is_delimiter(dialect, byte) || (byte == ' ' && state == TC_CSV_START))
        return TC_CSV_START;
    return TC_CSV_PLAIN;
}

size_t tc_csv_cell_end(tc_dialect dialect, const char *text, size_t length)
{
    tc_csv_state state = TC_CSV_START;
    size_t at = 0;
    /* Any other first byte makes the cell plain, so that only a delimiter matters. */
    if (length > 0 && text[0] != '"' && text[0] != ' ') {
        while (at < length && !tc_csv_is_delimiter(dialect, text[at]))
            at++;
        return at;
    }
    for (; at < length && (state == TC_CSV_QUOTED || !tc_csv_is_delimiter(dialect, text[at])); at++)
        state = step(dialect, state, text[at]);
    return at;
}

size_t tc_csv_record_end(tc_dialect dialect, const char *text, size_t length, tc_csv_state *state)
{
    size_t at = 0;
    /* In a line without quotes, the state follows from the last byte that is not a space. */
    const char *end =
        *state != TC_CSV_QUOTED && length > 0 ? memchr(text, dialect.newline, length) : NULL;
    if (end && end > text && !memchr(text, '"', (size_t)(end - text)))
        for (at = (size_t)(end - text) - 1; at > 0 && text[at] == ' ';)
            at--;
    for (; at < length && (*state == TC_CSV_QUOTED || text[at] != dialect.newline); at++)
        *state = step(dialect, *state, text[at]);
    return at;
}

/* Over bytes that hold no quote, only the last one that is not a space matters. */
static void pass_unquoted(tc_dialect dialect, const char *text, size_t length,
                          tc_csv_transition *transition)
{
    size_t last = length - 1;
    while (last > 0 && text[last] == ' ' && dialect.separator != ' ')
        last--;
    const bool has_newline = memchr(text, dialect.newline, length) != NULL;
    for (size_t i = 0; i < TC_CSV_STATES; i++) {
        transition->ends_record[i] |= has_newline && transition->after[i] != TC_CSV_QUOTED;
        transition->after[i] = step(dialect, transition->after[i], text[last]);
    }
}

static tc_csv_transition pass_all(tc_dialect dialect, const char *text, size_t length)
{
    tc_csv_transition transition = {
        .after = {TC_CSV_START, TC_CSV_PLAIN, TC_CSV_QUOTED, TC_CSV_CLOSED}};
    for (size_t at = 0; at < length;) {
        const char *quote = memchr(text + at, '"', length - at);
        const size_t stop = quote ? (size_t)(quote - text) : length;
        if (stop > at)
            pass_unquoted(dialect, text + at, stop - at, &transition);
        for (size_t i = 0; quote && i < TC_CSV_STATES; i++)
            transition.after[i] = after_quote[transition.after[i]];
        at = stop + 1;
    }
    return transition;
}

tc_csv_transition tc_csv_pass(tc_dialect dialect, const char *text, size_t length)
{
    tc_csv_transition transition = pass_all(dialect, text, 0);
    tc_csv_state state;
    for (size_t size = TAIL_BYTES; length > 0 && !tc_csv_converges(&transition, false, &state);
         size *= 8) {
        size = TC_MIN(size, length);
        length -= size;
        const tc_csv_transition earlier = pass_all(dialect, text + length, size);
        transition = tc_csv_join(&earlier, &transition);
    }
    return transition;
}

tc_csv_transition tc_csv_join(const tc_csv_transition *first, const tc_csv_transition *second)
{
    tc_csv_transition both;
    for (size_t i = 0; i < TC_CSV_STATES; i++) {
        both.after[i] = second->after[first->after[i]];
        both.ends_record[i] = first->ends_record[i] || second->ends_record[first->after[i]];
    }
    return both;
}

bool tc_csv_converges(const tc_csv_transition *transition, bool must_end_record, tc_csv_state *out)
{
    bool is_first = true;
    *out = transition->after[0];
    for (size_t i = 0; i < TC_CSV_STATES; i++) {
        if (must_end_record && !transition->ends_record[i])
            continue;
        if (!is_first && transition->after[i] != *out)
            return false;
        *out = transition->after[i];
        is_first = false;
    }
    return true;
}
