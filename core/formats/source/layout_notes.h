/* Tells the user what was guessed and passed over in the files of a table. */
#pragma once
#include "formats/source/input.h"

void tc_layouts_announce(const tc_context *context, const tc_read_options *options,
                         const tc_input *inputs, size_t count);
