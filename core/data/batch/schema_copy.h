/* Schemas that outlive the tables and plans that they came from. */
#pragma once
#include "data/batch.h"

/* Allocated in `arena`, names and all. NULL on failure. */
const tc_schema *tc_schema_copy(const tc_schema *schema, tc_arena *arena, tc_error *err);
/* The same, followed by `last` unless that is NULL. */
const tc_schema *tc_schema_copy_with(const tc_schema *schema, const tc_field *last, tc_arena *arena,
                                     tc_error *err);
