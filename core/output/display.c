#include "output/display.h"

#include <stdio.h>
#include <utf8proc.h>

/* How one character is shown. */
typedef struct {
    size_t bytes, width;
    char escape[12]; /* empty if it stands for itself */
} glyph;

static bool is_harmless(utf8proc_int32_t code)
{
    const utf8proc_property_t *property = utf8proc_get_property(code);
    const bool sets_direction =
        (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool is_noncharacter = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return !sets_direction && !is_noncharacter && property->category != UTF8PROC_CATEGORY_CC &&
           property->category != UTF8PROC_CATEGORY_ZL && property->category != UTF8PROC_CATEGORY_ZP;
}

static glyph glyph_at(const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    glyph shown = {.bytes = 1, .width = 1};
    if (*bytes >= ' ' && *bytes < 0x7f)
        return shown;

    utf8proc_int32_t code;
    const utf8proc_ssize_t size = utf8proc_iterate(bytes, (utf8proc_ssize_t)length, &code);
    int width;
    if (size > 1) {
        shown.bytes = (size_t)size;
        width = is_harmless(code) ? utf8proc_charwidth(code)
                                  : snprintf(shown.escape, sizeof shown.escape, "\\u%04x", code);
    } else if (*text == '\n' || *text == '\r' || *text == '\t') {
        width = snprintf(shown.escape, sizeof shown.escape, "\\%c",
                         *text == '\n' ? 'n' : (*text == '\r' ? 'r' : 't'));
    } else {
        width = snprintf(shown.escape, sizeof shown.escape, "\\x%02x", *bytes);
    }
    shown.width = (size_t)width;
    return shown;
}

/* Takes characters while they fit in `limit`; returns their width. */
static size_t display_prefix(const char *text, size_t length, size_t limit, tc_buffer *out)
{
    size_t width = 0, written = 0, i = 0;
    while (i < length) {
        const glyph shown = glyph_at(text + i, length - i);
        if (shown.width > limit - width)
            break;
        if (out && shown.escape[0]) {
            tc_buffer_append(out, text + written, i - written);
            tc_buffer_add(out, shown.escape);
            written = i + shown.bytes;
        }
        width += shown.width;
        i += shown.bytes;
    }
    if (out)
        tc_buffer_append(out, text + written, i - written);
    return width;
}

size_t tc_display(const char *text, size_t length, tc_buffer *out)
{
    return display_prefix(text, length, SIZE_MAX, out);
}

void tc_display_within(const char *text, size_t length, size_t limit, tc_buffer *out)
{
    const bool fits = tc_display(text, length, NULL) <= limit;
    display_prefix(text, length, fits ? limit : limit - 1, out);
    tc_buffer_add(out, fits ? "" : "…");
}
