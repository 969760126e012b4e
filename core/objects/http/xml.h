/* Text in the store's answers, whose elements have neither attributes nor prefixes. */
#pragma once
#include "base/buffer.h"

/* Replaces `out` with the text of the first such element in `xml`, which may be NULL. Returns what
 * follows the element, or NULL if there is none. Check `out` for a failure. */
const char *tc_xml_find(const char *xml, const char *element, tc_buffer *out);
