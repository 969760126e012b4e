/* Schemas and constants inside protobuf messages. Results are allocated in `arena`, and borrow
 * names and bytes from what they were made of. */
#pragma once
#include "data/value.h"
#include "proto/schema.pb-c.h"

TC_MUST_CHECK tc_status tc_schema_to_message(const tc_schema *schema, tc_arena *arena,
                                             Tercet__Field ***out, tc_error *err);
TC_MUST_CHECK tc_status tc_schema_from_message(Tercet__Field *const *fields, size_t count,
                                               tc_arena *arena, tc_schema *out, tc_error *err);

TC_MUST_CHECK tc_status tc_value_to_message(const tc_value *value, tc_arena *arena,
                                            Tercet__Value **out, tc_error *err);
TC_MUST_CHECK tc_status tc_value_from_message(const Tercet__Value *message, tc_value *out,
                                              tc_error *err);
