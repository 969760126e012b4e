/* Casts that lose nothing. */
#pragma once
#include "data/type_modifier.h"
#include "data/value.h"

/* Gives a value that is not NULL the type, or fails with TC_ERR_DATA. A number may become another
 * number, a TIMESTAMP_NS another timestamp, and text anything that prints as that text again. What
 * the result borrows lies in `arena`. */
TC_MUST_CHECK tc_status tc_cast_exactly(tc_value *value, tc_type type, tc_type_modifier modifier,
                                        tc_arena *arena, tc_error *err);
