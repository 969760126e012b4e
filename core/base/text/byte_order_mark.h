/* The mark that some editors put at the start of UTF-8 text. */
#pragma once
#include <string.h>

/* Its length if the text starts with it, else 0. */
static inline size_t tc_byte_order_mark(const char *text, size_t length)
{
    return length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
}
