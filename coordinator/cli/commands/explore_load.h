/* Loads files into tables that are sorted by series and time, on which a zoom is cheap. */
#pragma once
#include "coordinator/cli/options.h"
#include "session/session.h"

/* The operands go into options->database. Shows its progress, and says what it made. *units
 * lists those that the files give, in `arena`. */
TC_MUST_CHECK tc_status tc_explore_load(const tc_options *options, tc_arena *arena,
                                        const tc_column_unit **units, tc_error *err);
