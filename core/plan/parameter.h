/* The value of $1, $2 and so on. */
#pragma once
#include "data/type.h"

typedef struct {
    /* NULL lets its place decide, as for a string literal. A DECIMAL takes the digits that the text
     * has. */
    tc_type type;
    const char *text; /* in SQL's spelling, and UTF-8; NULL for NULL */
} tc_parameter;
