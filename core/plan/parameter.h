/* The value of $1, $2 and so on. */
#pragma once
#include "data/type.h"

typedef struct {
    /* With the NULL type, the parameter's use decides, as for a string literal. A DECIMAL takes its
     * digits from the text. */
    tc_type type;
    const char *text; /* in SQL's spelling, and UTF-8; NULL for NULL */
} tc_parameter;
