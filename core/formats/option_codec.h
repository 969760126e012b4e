/* The readers' options inside protobuf messages. Results are allocated in `arena`, and borrow
 * names and bytes from what they were made of. */
#pragma once
#include "data/value.h"
#include "proto/files.pb-c.h"

TC_MUST_CHECK tc_status tc_options_to_message(const tc_option *options, size_t count,
                                              tc_arena *arena, Tercet__FileOption ***out,
                                              tc_error *err);
TC_MUST_CHECK tc_status tc_options_from_message(Tercet__FileOption *const *messages, size_t count,
                                                tc_arena *arena, const tc_option **out,
                                                tc_error *err);
