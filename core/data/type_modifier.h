/* The n of VARCHAR(n) and CHAR(n), and the p of TIMESTAMP(p). A modifier is no part of a value's
 * type. It acts only where a value is cast or stored. */
#pragma once
#include "data/type.h"

/* The numbers are stored: append only. */
typedef enum {
    TC_MODIFIER_NONE,
    TC_MODIFIER_VARCHAR,   /* at most `limit` characters */
    TC_MODIFIER_CHAR,      /* the same, and without spaces at the end */
    TC_MODIFIER_PRECISION, /* `limit` digits of a second's fraction */
} tc_modifier_kind;

typedef struct {
    tc_modifier_kind kind;
    uint32_t limit;
} tc_type_modifier;

/* As tc_type_find, which refuses a name that has a modifier. */
TC_MUST_CHECK tc_status tc_type_find_modified(const char *name, tc_type *out,
                                              tc_type_modifier *modifier, tc_error *err);
bool tc_modifier_suits(tc_type_modifier modifier, tc_type type);
/* Appends the name, as in VARCHAR(25). */
void tc_modifier_print(tc_type_modifier modifier, tc_type type, tc_buffer *out);

/* Makes a cell fit. A time is rounded. Text loses spaces at its end, and is refused if it is still
 * too long. */
TC_MUST_CHECK tc_status tc_modifier_apply(tc_type_modifier modifier, tc_type type, void *cell,
                                          tc_error *err);
