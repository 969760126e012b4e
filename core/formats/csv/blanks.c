#include "formats/csv/blanks.h"

#include "base/text/byte_order_mark.h"

size_t tc_blanks_collapse(tc_blanks_state *state, const char *text, size_t length, char *out)
{
    size_t written = 0;
    for (size_t at = state->line_bytes ? 0 : tc_byte_order_mark(text, length); at < length; at++) {
        const char byte = text[at];
        if (byte == '\n' || byte == '\r') {
            *state = (tc_blanks_state){0};
        } else if ((byte == ' ' || byte == '\t') && !state->is_quoted) {
            /* The mark of a comment is no cell. */
            state->is_in_run = state->line_bytes > 0 && !state->follows_mark;
            continue;
        } else {
            if (state->is_in_run)
                out[written++] = ' ';
            state->is_quoted ^= byte == '"' && (state->is_quoted || state->is_in_run ||
                                                state->line_bytes == 0 || state->follows_quote);
            state->follows_quote = byte == '"';
            state->follows_mark = state->line_bytes == 0 && byte && strchr(TC_COMMENT_MARKS, byte);
            state->is_in_run = false;
            state->line_bytes++;
        }
        out[written++] = byte;
    }
    return written;
}
