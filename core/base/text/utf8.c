#include "base/text/utf8.h"

#include <stdint.h>
#include <string.h>

/* Of the character at `text`, whose first byte is not ASCII; 0 if it is malformed. */
static size_t character_length(const char *text, size_t length)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t code = (uint8_t)text[0];
    const int following = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
    if (following == 0 || (size_t)following >= length)
        return 0;
    code &= 0x7fU >> following;
    for (int i = 1; i <= following; i++) {
        if (!tc_utf8_continues(text[i]))
            return 0;
        code = code << 6 | ((uint8_t)text[i] & 0x3fU);
    }
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code < least[following] || code > 0x10ffff || is_surrogate ? 0 : (size_t)following + 1;
}

/* Of the ASCII that the text starts with, in whole blocks. */
static size_t ascii_length(const char *text, size_t length)
{
    uint64_t words[4];
    size_t at = 0;
    for (; length - at >= sizeof words; at += sizeof words) {
        memcpy(words, text + at, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & UINT64_C(0x8080808080808080))
            break;
    }
    return at;
}

size_t tc_utf8_valid_length(const char *text, size_t length)
{
    size_t at = ascii_length(text, length);
    while (at < length) {
        const size_t size = (uint8_t)text[at] < 0x80 ? 1 : character_length(text + at, length - at);
        if (size == 0)
            break;
        at += size;
    }
    return at;
}
