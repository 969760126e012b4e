/* Opening inputs, and the temporary files that hold the text of those that need staging.
 * There is one file for each thread, however many inputs there are. */
#pragma once
#include "formats/source/input.h"

typedef struct tc_staging tc_staging;

/* Completes inputs that have only a path: stamps and stages them, and finds their layouts, on all
 * threads. *out holds their spools and names; the caller owns it, also after a failure. */
TC_MUST_CHECK tc_status tc_inputs_open(tc_context *context, const tc_read_options *options,
                                       tc_file_format format, tc_input *inputs, size_t count,
                                       tc_staging **out, tc_error *err);
/* Stages the inputs that another process staged when it opened them. *out as above. */
TC_MUST_CHECK tc_status tc_inputs_restage(tc_context *context, const tc_read_options *options,
                                          tc_input *inputs, size_t count, tc_staging **out,
                                          tc_error *err);
/* Accepts NULL. */
void tc_staging_destroy(tc_staging *staging);
