#include "objects/http/xml.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Stores write only ASCII characters as references. Returns the length, or 0 for none. */
static size_t read_reference(const char *text, char *out)
{
    static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < TC_COUNT(names); i++)
        if (strncmp(text, names[i], strlen(names[i])) == 0) {
            *out = "&<>\"'"[i];
            return strlen(names[i]);
        }
    if (text[1] != '#')
        return 0;
    char *end;
    const long code = text[2] == 'x' ? strtol(text + 3, &end, 16) : strtol(text + 2, &end, 10);
    if (*end != ';' || code <= 0 || code > 127)
        return 0;
    *out = (char)code;
    return (size_t)(end + 1 - text);
}

const char *tc_xml_find(const char *xml, const char *element, tc_buffer *out)
{
    char tag[64];
    snprintf(tag, sizeof tag, "<%s>", element);
    tc_buffer_clear(out);
    tc_buffer_add(out, "");
    const char *at = xml ? strstr(xml, tag) : NULL;
    if (!at)
        return NULL;
    for (at += strlen(tag); *at && *at != '<';) {
        char byte = *at;
        const size_t length = byte == '&' ? read_reference(at, &byte) : 0;
        tc_buffer_append(out, &byte, 1);
        at += TC_MAX(length, 1);
    }
    return at;
}
