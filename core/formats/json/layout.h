/* Finds a JSON file's form and its keys, which are its columns in the order that they first appear.
 * At first only its start is read. A scan that meets another key fails with TC_RETRY_TYPES, as it
 * does for a cell of another type, and then all keys are found. */
#pragma once
#include "formats/source/input.h"

/* Whether a text that starts so is JSON. */
bool tc_starts_as_json(const char *start);

/* Sets the input's form and layout, from its start. Names are allocated in `arena`. */
TC_MUST_CHECK tc_status tc_json_layout_find(tc_context *context, const tc_read_options *options,
                                            tc_arena *arena, tc_input *input, tc_error *err);
/* For an input that lacks keys: reads all of it, on all threads. */
TC_MUST_CHECK tc_status tc_json_layout_complete(tc_context *context, const tc_read_options *options,
                                                tc_arena *arena, tc_input *input, tc_error *err);
